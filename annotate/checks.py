"""Reading checks, and telling the other apps of new ones."""

from collections import defaultdict
from collections.abc import Iterable

from django.dispatch import Signal

from annotate.models import Post, StatementCheck
from medlabel.text.drugs import drugs_listed
from medlabel.text.statements import Check

# Sent with `project_id` and `post_ids` once a check, or its undoing, is committed.
checks_changed = Signal()

Subject = tuple[int, tuple[str, ...], str]


def subject_of(post: Post) -> Subject:
    """Posts with the same text, drug column and parent say the same, so they share gold statements and checks."""
    return post.digest, drugs_listed(post.drug), post.parent


def checks_of(project_id: int, post_ids: Iterable[int] | None = None) -> dict[int, list[Check]]:
    """Return the checks that hold for these posts, or for all that were checked, by post and oldest first."""
    own = Post.objects.filter(project=project_id)
    rows = StatementCheck.objects.filter(project=project_id, undone_by="", of_dose=False).order_by("pk")
    posts = own.filter(pk__in=rows.values("post")) if post_ids is None else own.filter(pk__in=post_ids)
    if post_ids is not None:
        rows = rows.filter(post__in=own.filter(digest__in=posts.values("digest")))
    found = defaultdict(list)
    for row in rows.select_related("post").only("seen", "right", "post__digest", "post__drug", "post__parent"):
        found[subject_of(row.post)].append(row.decision)
    subjects = ((post.pk, subject_of(post)) for post in (posts.only("digest", "drug", "parent") if found else ()))
    return {pk: found[subject] for pk, subject in subjects if subject in found}
