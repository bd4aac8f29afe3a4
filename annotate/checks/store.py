"""Reading checks, and telling the other apps of new ones."""

from collections import defaultdict
from collections.abc import Iterable

from django.dispatch import Signal

from annotate.checks.models import StatementCheck
from medlabel.text.statements import Check

# Sent with `project_id` and `post_ids` once a check, or its undoing, is committed.
checks_changed = Signal()


def checks_of(project_id: int, post_ids: Iterable[int] | None = None) -> dict[int, list[Check]]:
    """Return the checks of statements that stand, by post and oldest first."""
    rows = StatementCheck.objects.filter(project=project_id, undone_by="", of_dose=False).order_by("pk")
    if post_ids is not None:
        rows = rows.filter(post__in=post_ids)
    found = defaultdict(list)
    for post_id, seen, right in rows.values_list("post", "seen", "right"):
        found[post_id].append(Check(seen, right))
    return dict(found)
