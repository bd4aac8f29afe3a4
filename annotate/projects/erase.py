"""Erasing a post or a project for good."""

from django.db import transaction
from django.db.models import QuerySet

from annotate.access import project_slug
from annotate.gold import announce
from annotate.jobs.queue import cancel_job
from annotate.models import Job, Member, Post, Project
from annotate.models.erasures import Erasure
from annotate.projects.hooks import erasing_post
from annotate.traces import remove_traces
from medlabel.errors import UserError

BATCH = 5000


def copies(post: Post) -> QuerySet[Post]:
    """The post and its duplicates, which would keep its text."""
    return Post.objects.filter(project=post.project_id, digest=post.digest, text=post.text)


def erase_post(manager: Member, post: Post) -> None:
    project = manager.project
    with transaction.atomic():
        _begin(manager)
        for copy in copies(post):
            erasing_post.send(Post, project=project, post=copy)
            copy.delete()
        project.blobs.filter(upload=True).delete()
        project.jobs.filter(status=Job.Status.FAILED).update(message="")  # an error can quote a post
        announce(project.pk)
    remove_traces()


def erase_project(manager: Member, confirmation: str) -> None:
    project: Project = manager.project
    if project_slug(confirmation) not in (project_slug(project.name), project.slug):
        raise UserError(f"To erase this project, confirm with its name: {project.name}")
    with transaction.atomic():
        _begin(manager)
        # In batches, because Django holds all that one delete covers in memory.
        while batch := list(project.posts.values_list("pk", flat=True)[:BATCH]):
            Post.objects.filter(pk__in=batch).only("pk").delete()
        project.delete()
    remove_traces()


def _begin(manager: Member) -> None:
    # A job may have the text in hand. Once cancelled, it can write nothing more.
    for job in Job.objects.filter(project=manager.project, status__in=Job.ACTIVE):
        cancel_job(job)
    Erasure.objects.create(project_id=manager.project.pk, by=manager.name)
