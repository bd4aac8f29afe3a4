"""Undoing an import of posts. A post stays if another import holds it, or if someone has worked on it."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Exists, Min, OuterRef, Q, QuerySet

from annotate.gold import announce, changing_labels
from annotate.imports.importer import UndoPlan
from annotate.imports.posts.checks import remove_checks
from annotate.imports.posts.details import remove_source
from annotate.imports.posts.labels import held_alone, remove_annotations, remove_suggestions
from annotate.imports.vocabularies import remove_concepts
from annotate.jobs.kinds import Queue
from annotate.jobs.queue import cancel_job
from annotate.jobs.work import Commit
from annotate.locks import lock_project, lock_rows
from annotate.models import (
    Annotation,
    Flag,
    Import,
    ImportedPost,
    Job,
    ListedPost,
    Post,
    ProposedTerm,
    StatementCheck,
    Status,
    Version,
)
from annotate.signals import seeking_frames, seeking_work

_BATCH = 2000


def _shared(record: Import) -> Q:
    return Q(Exists(ImportedPost.objects.filter(post=OuterRef("pk")).exclude(cause=record)))


def _worked_on(record: Import) -> Q:
    """Match the posts that hold a person's decision."""
    imported = Version.objects.filter(post=OuterRef("post"), annotator=OuterRef("annotator"))
    work: list[QuerySet] = [
        Annotation.objects.filter(Q(draft__isnull=False) | ~Q(status=Status.DONE) | ~Exists(imported)),
        Version.objects.filter(imported=None),
        StatementCheck.objects.filter(Q(imported=None) | ~Q(undone_by="")),
        Flag.objects.all(),
        ProposedTerm.objects.all(),
        ListedPost.objects.all(),
    ]
    found = [Q(Exists(rows.filter(post=OuterRef("pk")))) for rows in work]
    found += [Q(pk__in=ids) for _, ids in seeking_work.send(Import, project_id=record.project_id)]
    return Q(*found, _connector=Q.OR)


def _in_frames(record: Import, posts: QuerySet[Post]) -> set[int]:
    """Return those of the posts that a sample was drawn from."""
    answers: list[tuple[Any, Any]] = seeking_frames.send(Import, project_id=record.project_id)
    framed = set[int]().union(*(ids for _, ids in answers))
    return framed.intersection(posts.values_list("pk", flat=True)) if framed else framed


def plan_undo(record: Import) -> UndoPlan:
    posts = Post.objects.filter(imported__cause=record)
    alone = posts.filter(~_shared(record))
    kept = alone.filter(_worked_on(record)).count()
    framed = len(_in_frames(record, alone.exclude(_worked_on(record))))
    being_corrected = Annotation.objects.filter(post=OuterRef("post"), draft__isnull=False).filter(
        Q(annotator=OuterRef("annotator")) | Q(adjudicated=True), adjudicated=OuterRef("adjudicated")
    )
    versions = Version.objects.filter(held_alone(record, "version"))
    annotations = versions.exclude(Exists(being_corrected), kind=Version.Kind.IMPORTED).count()
    checks = StatementCheck.objects.filter(held_alone(record, "statement_check"), undone_by="").count()
    goes = {
        "Posts": alone.count() - kept - framed,
        "Imported annotations": annotations,
        "Imported checks": checks,
        "Posts' imported suggestions": record.labels.filter(suggestion__isnull=False).count(),
    }
    stays = {
        "Posts that came another way too": posts.filter(_shared(record)).count(),
        "Posts that someone has worked on, with that work": kept,
        "Other posts that an audit drew its sample from (to remove them, withdraw the audit first)": framed,
        "Annotations that another import holds, or that someone is correcting": (
            record.labels.filter(version__isnull=False).count() - annotations
        ),
    }
    return UndoPlan(goes, stays, worked_on=kept + framed)


def remove(record: Import, commit: Commit) -> Iterator[float]:
    """Go a batch at a time, so that people can keep saving."""
    others = Job.objects.filter(project=record.project_id, status=Job.Status.RUNNING).exclude(queue=Queue.FILES)
    for job in others.exclude(queue=Queue.EXPERIMENTS):  # it would write about posts that are gone
        cancel_job(job)
    total, done = record.posts.count(), 0
    try:
        while ids := list(record.posts.order_by("-pk").values_list("post", flat=True)[:_BATCH]):
            with commit():
                _remove_batch(record, ids)
            done += len(ids)
            yield done / total
        with commit():
            remove_concepts(record.project, record.concept_rows.all())
    finally:
        announce(record.project_id)


def _remove_batch(record: Import, ids: list[int]) -> None:
    lock_project(record.project_id)
    posts = Post.objects.filter(pk__in=ids)
    # Saves of these texts, and then the findings, must be out of the way before rows may no longer refer to the posts.
    lock_rows(Post.objects.filter(project=record.project_id, digest__in=posts.values("digest")))
    changing_labels.send(Post, post_ids=ids)
    list(posts.select_for_update().order_by("pk").values_list("pk"))
    held = posts.filter(_shared(record) | _worked_on(record)).values_list("pk", flat=True)
    staying = sorted(_in_frames(record, posts).union(held))
    _delete(record.project_id, posts.exclude(pk__in=staying))
    remove_annotations(record, staying)
    remove_suggestions(record, staying)
    remove_checks(record, staying)
    record.labels.filter(post__in=staying).delete()
    remove_source(record, staying)


def _delete(project_id: int, posts: QuerySet[Post]) -> None:
    """Where the first post with some text goes, the next with that text takes its place."""
    digests = list(posts.filter(duplicate=False).values_list("digest", flat=True))
    posts.only("pk").delete()
    copies = Post.objects.filter(project=project_id, digest__in=digests).values("digest")
    firsts = copies.annotate(first=Min("pk")).values_list("first", flat=True)
    Post.objects.filter(pk__in=list(firsts)).update(duplicate=False)
