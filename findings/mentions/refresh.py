"""Following changes post by post. A save only marks its post, and whoever next reads the findings counts it."""

import time
from collections.abc import Collection

from annotate.locks import among_locked
from annotate.models import Project
from annotate.sql import execute, listed, rows
from findings.mentions.editions import shown_edition
from findings.mentions.jobs import follow_soon
from findings.mentions.models import Reading
from findings.mentions.writer import MentionWriter
from medlabel.batches import batches, first_batch

AT_ONCE = 500  # posts that a request counts itself
_AT_ONCE_CHARACTERS = 300_000


def mark_stale(post_ids: Collection[int]) -> None:
    """Mark the posts, and those with the same text, which share their gold and checks."""
    for batch in batches(post_ids, 5000):
        same = rows(f"""
            SELECT same.id FROM annotate_post post CROSS JOIN annotate_post same
            WHERE post.id IN ({listed(batch)}) AND same.project_id = post.project_id AND same.digest = post.digest""")
        if same:
            _mark(f"post_id IN ({listed(pk for (pk,) in same)})")


def _mark(where: str, **values: int) -> None:
    locked = among_locked(f"SELECT id FROM findings_reading WHERE {where} ORDER BY id")
    execute(
        f"UPDATE findings_reading SET stale = TRUE, changed = %(now)s WHERE id {locked}", now=time.time_ns(), **values
    )


def catch_up(project: Project) -> bool:
    """Count the posts that have changed, the latest first. Return false if a job must do the rest."""
    edition = shown_edition(project.pk)
    stale = Reading.objects.filter(edition=edition.pk if edition else 0, stale=True).order_by("-changed")
    waiting = list(stale.values_list("pk", "post__text")[: AT_ONCE + 1])
    if not waiting:
        return True
    first = first_batch(waiting[:AT_ONCE], lambda row: row[1], _AT_ONCE_CHARACTERS)
    writer = MentionWriter(project)
    writer.write(list(Reading.objects.filter(pk__in=[pk for pk, _ in first])))
    if len(first) < len(waiting) or writer.met_new_phrases:
        follow_soon(project.pk)
    return len(first) == len(waiting)


def recount(project: Project, post_ids: Collection[int] | None) -> None:
    """Count these posts again, or all of them, after a decision that changes what they count for."""
    if post_ids is None:
        _mark("edition_id IN (SELECT id FROM findings_edition WHERE project_id = %(project)s)", project=project.pk)
    else:
        mark_stale(post_ids)
    catch_up(project)
