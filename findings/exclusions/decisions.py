"""Excluding posts and taking them back in."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import Count, Max, QuerySet
from django.utils import timezone

from annotate.locks import lock_project
from annotate.models import Post, Project
from findings.audits.samples import update_reading_lists
from findings.mentions.refresh import recount
from findings.scope.models import PostExclusion, standing_exclusions
from medlabel.batches import batches
from medlabel.errors import Conflict, UserError, stale_write

MAX_REASON = 200
NOT_ENGLISH = "Not in English"
USUAL_REASONS = (NOT_ENGLISH, "Spam or advertising", "Off topic", "Not a person's experience", "Posted twice")


def latest_version(project: Project) -> int:
    return PostExclusion.objects.filter(project=project).aggregate(latest=Max("pk"))["latest"] or 0


def reasons(project: Project, among: QuerySet | None = None) -> list[tuple[str, int]]:
    """Return each reason and its number of posts, commonest first."""
    rows = standing_exclusions(project.pk)
    counts = (rows if among is None else rows.filter(post__in=among)).values_list("reason").annotate(posts=Count("pk"))
    return list(counts.order_by("-posts", "reason"))


def posts_with_key(project: Project, key: str) -> list[int]:
    found = list(Post.objects.filter(project=project, key=key.strip()).values_list("pk", flat=True))
    if not found:
        raise UserError(f"No post has the id “{key}”.")
    return found


def exclude_posts(project: Project, post_ids: Iterable[int], reason: str, by: str, version: int | None) -> int:
    """Exclude the posts with their copies, and return how many that changes.

    `version` is the id of the latest exclusion that the person had seen, or None to act on whatever stands.
    """
    reason, changed = " ".join(reason.split()), []
    if not 0 < len(reason) <= MAX_REASON or "\0" in reason:
        raise UserError(f"Give a reason of 1 to {MAX_REASON} characters.")
    with transaction.atomic():
        lock_project(project.pk)
        for batch in batches(sorted(_with_copies(project, post_ids)), 500):
            latest = {each.post_id: each for each in PostExclusion.objects.filter(post__in=batch).order_by("pk")}
            new = [pk for pk in batch if pk not in latest or latest[pk].undone or latest[pk].reason != reason]
            for pk in new:
                if version is not None and pk in latest and latest[pk].pk > version:
                    raise _conflict(latest[pk])
            standing_exclusions(project.pk).filter(post__in=new).update(undone_by=by, undone=timezone.now())
            PostExclusion.objects.bulk_create(
                PostExclusion(project=project, post_id=pk, reason=reason, by=by) for pk in new
            )
            changed += new
        update_reading_lists(project)
    recount(project, changed)
    return len(changed)


def undo_exclusion(exclusion: PostExclusion, by: str) -> int:
    """Count the post and its copies again. The exclusion's own id is the version."""
    standing = standing_exclusions(exclusion.project_id)
    if later := standing.filter(post=exclusion.post_id, pk__gt=exclusion.pk).first():
        raise _conflict(later)
    copies = _with_copies(exclusion.project, [exclusion.post_id])
    return _undo(exclusion.project, standing.filter(post__in=copies, reason=exclusion.reason), by)


def undo_reason(project: Project, reason: str, by: str, version: int | None) -> int:
    """Count all the posts again that were excluded for one reason."""
    rows = standing_exclusions(project.pk).filter(reason=reason)
    if version is not None and (unseen := rows.filter(pk__gt=version).first()):
        raise _conflict(unseen)
    return _undo(project, rows if version is None else rows.filter(pk__lte=version), by)


def _undo(project: Project, rows: QuerySet[PostExclusion], by: str) -> int:
    with transaction.atomic():
        lock_project(project.pk)
        posts = list(rows.values_list("post", flat=True))
        rows.update(undone_by=by, undone=timezone.now())
        update_reading_lists(project)
    recount(project, posts)
    return len(posts)


def _conflict(unseen: PostExclusion) -> Conflict:
    undone = f", and {unseen.undone_by} has taken that back" if unseen.undone else ""
    excluded = f"{unseen.by} has excluded the post “{unseen.post.key}” ({unseen.reason})"
    return stale_write(excluded + undone)


def _with_copies(project: Project, post_ids: Iterable[int]) -> set[int]:
    """A copy has the same text, drug column and author. It would be counted in the place of an excluded post."""
    posts, found = Post.objects.filter(project=project).values_list("pk", "digest", "drug", "author"), set()
    for batch in batches(set(post_ids), 500):
        wanted = {row[0]: row[1:] for row in posts.filter(pk__in=batch)}
        if missing := set(batch) - wanted.keys():
            raise UserError(f"The project has no post {min(missing)}.")
        alike = set(wanted.values())
        found |= {row[0] for row in posts.filter(digest__in=[each[0] for each in alike]) if row[1:] in alike}
    return found
