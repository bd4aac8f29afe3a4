"""Erasing a post or a project for good."""

from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet

from annotate.access import project_slug
from annotate.concepts.phrases import announce_codes
from annotate.dictionaries.changes import publish
from annotate.gold import announce
from annotate.jobs.queue import cancel_job
from annotate.locks import lock_project, lock_rows
from annotate.models import Blob, Erasure, Import, Job, Member, Post, Project
from annotate.project_history import changing
from annotate.projects.remains import Remains, find_remains
from annotate.signals import erasing_phrases, erasing_post
from annotate.traces import remove_traces
from medlabel.errors import UserError
from medlabel.text.dictionary import normalise

BATCH = 5000


def erase_post(manager: Member, post: Post) -> Remains:
    """Erase the post, its copies and whatever else holds words that only they have. Return what was found."""
    project, remains = manager.project, find_remains(post)
    uploads = {blob.pk for blob in remains.uploads}
    # An undo goes on, and so does an import of other files. One from a command's own disk may hold the post.
    unrelated = [
        record.job_id or 0
        for record in project.imports.filter(job__status__in=Job.ACTIVE)
        if record.kind != Import.Kind.POSTS or (record.uploads and uploads.isdisjoint(record.uploads))
    ]
    undoing = project.imports.exclude(undo_job=None).values("undo_job")
    with transaction.atomic():
        _begin(manager, project.jobs.exclude(pk__in=unrelated).exclude(pk__in=undoing))
        copies = [copy.pk for copy in remains.copies]
        lock_rows(Post.objects.filter(pk__in=copies))
        _blank_problems(project, copies)
        for copy in Post.objects.filter(pk__in=copies):
            erasing_post.send(Post, project=project, post=copy)
            copy.delete()
        Blob.objects.filter(pk__in=uploads).delete()
        _forget(project, remains.phrases)
        if remains.quotes:
            _erase_quotes(manager, remains.quotes)
        announce(project.pk)
    remove_traces()
    return remains


def _blank_problems(project: Project, post_ids: list[int]) -> None:
    """An error's message, or the problem with another row of the same post, can quote it."""
    project.jobs.filter(status=Job.Status.FAILED).update(message="")
    for record in project.imports.filter(Q(stored=None) | Q(posts__post__in=post_ids), report__isnull=False).distinct():
        record.report = {**(record.report or {}), "problems": []} if record.stored else None
        record.save(update_fields=["report"])
        Job.objects.filter(pk=record.job_id or 0, result__isnull=False).update(result=record.report)


def _erase_quotes(manager: Member, quotes: set[str]) -> None:
    """The current texts lose them too: a quote that a manager edited out later would pass into the history."""

    def without(value: Any) -> Any:
        if isinstance(value, dict) and "definition" in value:
            return {**value, "definition": without(value["definition"])}
        for quote in sorted(quotes, key=len, reverse=True) if isinstance(value, str) else ():
            value = value.replace(quote, "[erased]")
        return value

    project = manager.project
    with changing(project, manager.name, None):
        project.guidelines, project.own_classes = without(project.guidelines), list(map(without, project.own_classes))
    for change in project.changes.all():
        change.before, change.after = without(change.before), without(change.after)
        change.save(update_fields=["before", "after"])


def _forget(project: Project, phrases: set[str]) -> None:
    if not phrases:
        return
    project.terms.filter(cause=None, text__in=phrases).delete()
    project.term_changes.filter(text__in=phrases).delete()
    project.codings.filter(phrase__in=phrases).delete()
    project.phrase_changes.filter(phrase__in=phrases).delete()
    # The first release named a code that came with no name after the words of its span.
    for concept in project.concepts.filter(source=""):
        if normalise(concept.name) in phrases:
            project.concepts.filter(pk=concept.pk).update(name=concept.code, named=False)
            project.phrase_changes.filter(code=concept.code).update(name="")
    erasing_phrases.send(Post, project=project, phrases=phrases)
    publish(project)
    announce_codes(project.pk, sorted(phrases))


def erase_project(manager: Member, confirmation: str) -> None:
    project: Project = manager.project
    if project_slug(confirmation) not in (project_slug(project.name), project.slug):
        raise UserError(f"To erase this project, confirm with its name: {project.name}")
    with transaction.atomic():
        _begin(manager, project.jobs.all())
        lock_rows(project.posts.all())
        # In batches, because Django holds all that one delete covers in memory.
        while batch := list(project.posts.values_list("pk", flat=True)[:BATCH]):
            Post.objects.filter(pk__in=batch).only("pk").delete()
        project.delete()
    remove_traces()


def _begin(manager: Member, jobs: QuerySet[Job]) -> None:
    # A job may have the text in hand. Once cancelled, it can write nothing more.
    for job in jobs.filter(status__in=Job.ACTIVE):
        cancel_job(job)
    Erasure.objects.create(project_id=manager.project.pk, by=manager.name)
    lock_project(manager.project.pk)
