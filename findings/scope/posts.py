"""Which posts a curator has excluded."""

from collections.abc import Iterable

from django.db.models import QuerySet

from findings.scope.models import PostExclusion


def standing_exclusions(project_id: int) -> QuerySet[PostExclusion]:
    return PostExclusion.objects.filter(project=project_id, undone=None)


def excluded_posts(project_id: int, post_ids: Iterable[int] | None = None) -> set[int]:
    rows = standing_exclusions(project_id)
    return set((rows if post_ids is None else rows.filter(post__in=post_ids)).values_list("post", flat=True))
