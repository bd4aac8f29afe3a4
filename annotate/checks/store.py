"""Reading and writing checks."""

from collections import defaultdict
from collections.abc import Iterable

from annotate.checks.models import StatementCheck
from medlabel.text.statements import Check


def checks_of(project_id: int, post_ids: Iterable[int] | None = None) -> dict[int, list[Check]]:
    """Return the checks that stand, by post and oldest first."""
    rows = StatementCheck.objects.filter(project=project_id, undone_by="").order_by("pk")
    if post_ids is not None:
        rows = rows.filter(post__in=post_ids)
    found = defaultdict(list)
    for post_id, seen, right in rows.values_list("post", "seen", "right"):
        found[post_id].append(Check(seen, right))
    return dict(found)
