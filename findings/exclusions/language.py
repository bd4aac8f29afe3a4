"""The search for posts that are not in English."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from annotate.jobs.queue import start_job
from annotate.jobs.work import Work
from annotate.locks import lock_project
from annotate.models import Job, Post, Project
from findings.exclusions.decisions import NOT_ENGLISH, exclude_posts
from findings.mentions.jobs import LANGUAGES
from findings.scope.models import ForeignPost, PostExclusion
from medlabel.text.language import foreign_language

_BATCH = 500


def latest_search(project: Project) -> Job | None:
    return Job.objects.filter(project=project, kind=LANGUAGES.name).order_by("pk").last()


@transaction.atomic
def start_search(project: Project, by: str) -> Job:
    lock_project(project.pk)
    job = latest_search(project)
    return job if job and job.active else start_job(project, LANGUAGES, by=by)


def search(work: Work) -> dict[str, Any]:
    posts = Post.objects.filter(project=work.project).order_by("pk")
    total, done, last = posts.count(), 0, 0
    while batch := list(posts.filter(pk__gt=last).values_list("pk", "text")[:_BATCH]):
        work.progress(done / max(total, done + 1), "Reading the posts")
        found = {pk: language for pk, text in batch if (language := foreign_language(text))}
        if found:
            with work.commit():
                alive = posts.filter(pk__in=found).values_list("pk", flat=True)
                rows = [ForeignPost(post_id=pk, project=work.project, language=found[pk]) for pk in alive]
                ForeignPost.objects.bulk_create(rows, ignore_conflicts=True)
        done, last = done + len(batch), batch[-1][0]
    return {"posts": done, "found": ForeignPost.objects.filter(project=work.project).count()}


def undecided_posts(project: Project) -> QuerySet[ForeignPost]:
    """The posts that were found, less those that a curator has excluded or has taken back in."""
    decided = PostExclusion.objects.filter(project=project).values("post")
    return ForeignPost.objects.filter(project=project).exclude(post__in=decided).select_related("post").order_by("pk")


def exclude_foreign_posts(project: Project, by: str, last: int | None = None) -> int:
    """Exclude the undecided ones, up to the `last` that the person was told of."""
    posts = undecided_posts(project) if last is None else undecided_posts(project).filter(pk__lte=last)
    return exclude_posts(project, posts.values_list("pk", flat=True), NOT_ENGLISH, by, None)
