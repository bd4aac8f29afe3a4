"""Saving an annotation: the one way in which a person's labels reach the database."""

from collections.abc import Iterable

from django.db import transaction
from django.utils import timezone

from annotate.errors import Conflict
from annotate.gold import announce, refresh_gold
from annotate.models import Annotation, Member, Post, Status, Version
from annotate.text.classes import LABELS
from annotate.text.spans import ACCEPTED, MODEL, Span, checked, filled, from_rows


def save_annotation(
    member: Member, post: Post, version: int, status: str, spans: Iterable[Span], adjudicated: bool = False
) -> Annotation:
    """Save the member's labels, or the post's adjudication, on top of `version` (0 for the first save)."""
    active = member.project.classes
    owner = {} if adjudicated else {"annotator": member.name}
    with transaction.atomic():
        Post.objects.filter(pk=post.pk).update(claimed_until=None)  # also locks the post against a second save
        annotation = Annotation.objects.filter(post=post, adjudicated=adjudicated, **owner).first()
        annotation = annotation or Annotation(project=member.project, post=post, adjudicated=adjudicated)
        # A class that was switched off keeps its labels.
        covers = [label for label in LABELS if label in active or label in annotation.covers]
        work = filled(checked(post.text, spans, covers), active, from_rows(annotation.spans))
        stale = version != annotation.version
        if stale:
            Version.objects.create(
                post=post, annotator=member.name, kind=Version.Kind.CONFLICT, spans=work, covers=covers
            )
        elif status == Status.DONE:
            _finish(annotation, member.name, work, covers)
        else:
            annotation.draft = work
            annotation.status = Status.DONE if annotation.status == Status.DONE else status
            _store(annotation, annotation.annotator or member.name)
    if stale:
        raise Conflict("This post was saved elsewhere since you opened it. Your version is kept in its history.")
    return annotation


def _finish(annotation: Annotation, name: str, work: list[Span], covers: list[str]) -> None:
    spans = [span._replace(origin=ACCEPTED if span.origin == MODEL else span.origin, confidence=1.0) for span in work]
    annotation.status, annotation.spans, annotation.covers, annotation.draft = Status.DONE, spans, covers, None
    _store(annotation, name)
    kind = Version.Kind.ADJUDICATED if annotation.adjudicated else Version.Kind.LABELLED
    Version.objects.create(post=annotation.post, annotator=name, kind=kind, spans=spans, covers=covers)
    refresh_gold([annotation.post_id])
    announce(annotation.project_id)


def _store(annotation: Annotation, name: str) -> None:
    annotation.annotator, annotation.updated = name, timezone.now()
    annotation.version += 1
    annotation.save()
