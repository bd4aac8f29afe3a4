"""Saving an annotation: the one way in which a person's labels reach the database."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

from django.utils import timezone

from annotate.gold import announce, refresh_gold
from annotate.labelling.editor_payload import find_annotation, labelling_payload
from annotate.labelling.locks import lock_post, write_transaction
from annotate.models import Annotation, Member, Post, Status, Version
from annotate.sql import execute
from medlabel.errors import Conflict
from medlabel.text.classes import LABELS
from medlabel.text.spans import ACCEPTED, DRAWN, MODEL, Span, checked, filled

UNSTATED = ""  # the origin of a span whose sender did not say where it came from


class Stale(Conflict):
    def __init__(self, version: int) -> None:
        super().__init__("This post was saved elsewhere since you opened it. Your version is kept in its history.")
        self.version = version


def save_annotation(
    member: Member,
    post: Post,
    version: int,
    status: str,
    spans: Iterable[Span] | None,
    adjudicated: bool = False,
    *,
    classes: Collection[str] | None = None,
    editor_session: str = "",
    step: int = 0,
) -> Annotation:
    """Save the member's labels, or the post's adjudication, on top of `version` (0 for the first save).

    `classes` are those that the person could choose from: by default, the active ones. The saves of one
    `editor_session` build on each other whatever their version, and one whose `step` has been passed is a repeat
    and does nothing. So an editor can send its work again when it never heard the answer.
    """
    shown = member.project.classes if classes is None else classes
    with write_transaction():
        lock_post(post.pk)
        annotation = find_annotation(member, post, adjudicated)
        annotation = annotation or Annotation(project=member.project, post=post, adjudicated=adjudicated)
        continued = bool(editor_session) and editor_session == annotation.editor_session
        if continued and step <= annotation.step:
            return annotation
        # A class that was switched off keeps its labels.
        covers = [label for label in LABELS if label in shown or label in annotation.covers]
        work = None
        if spans is not None:
            traced = _traced(member, post, annotation, checked(post.text, spans, covers))
            earlier = annotation.spans if status == Status.DONE or annotation.draft is None else annotation.draft
            work = filled(traced, shown, earlier)
        if continued or version == annotation.version:
            annotation.editor_session, annotation.step = editor_session, step
            if status == Status.DONE:
                _finish(annotation, member.name, work or [], covers)
            else:
                _keep_draft(annotation, member.name, status, work)
            if status != Status.DRAFT and post.claimed_by == member.name:
                _release(member, post)
            return annotation
        if work is not None:
            _keep_stale(member, post, work, covers)
    raise Stale(annotation.version)


def _traced(member: Member, post: Post, annotation: Annotation, spans: list[Span]) -> list[Span]:
    """Give each span its true origin, whatever the sender left out or claimed."""
    offered = {span.mark for span in post.offered or ()} if post.claimed_by == member.name else set()
    known: dict[tuple[Any, ...], Span] = {}
    if any(span.origin == UNSTATED for span in spans):
        shown = annotation.draft or annotation.spans
        if not offered and not annotation.adjudicated:
            shown = [*labelling_payload(member, post).spans]
        known = {span.mark: span for span in shown}

    def traced(span: Span) -> Span:
        if span.origin == UNSTATED and span.mark in known:
            return replace(known[span.mark], code=span.code or known[span.mark].code)
        if span.origin in (UNSTATED, DRAWN):
            return replace(span, origin=ACCEPTED if span.mark in offered else DRAWN)
        return span

    return [traced(span) for span in spans]


def _finish(annotation: Annotation, name: str, work: list[Span], covers: list[str]) -> None:
    spans = [replace(span, origin=ACCEPTED if span.origin == MODEL else span.origin, confidence=1.0) for span in work]
    before = (annotation.status, annotation.spans, annotation.covers)
    annotation.status, annotation.spans, annotation.covers, annotation.draft = Status.DONE, spans, covers, None
    _store(annotation, name)
    if before != (Status.DONE, spans, covers):
        kind = Version.Kind.ADJUDICATED if annotation.adjudicated else Version.Kind.LABELLED
        Version.objects.create(post_id=annotation.post_id, annotator=name, kind=kind, spans=spans, covers=covers)
        refresh_gold([annotation.post_id])
        announce(annotation.project_id, [annotation.post_id])


def _keep_draft(annotation: Annotation, name: str, status: str, work: list[Span] | None) -> None:
    """Keep unfinished work beside the finished version, if there is one, which goes on counting."""
    if work is not None:
        annotation.draft = work
    if annotation.status != Status.DONE:
        annotation.status, annotation.annotator = status, name
    _store(annotation, annotation.annotator)


def _store(annotation: Annotation, name: str) -> None:
    annotation.annotator, annotation.updated = name, timezone.now()
    annotation.version += 1
    annotation.save()


def _release(member: Member, post: Post) -> None:
    execute(
        "UPDATE annotate_post SET claimed_until = NULL, offered = NULL WHERE id = %(id)s AND claimed_by = %(name)s",
        id=post.pk,
        name=member.name,
    )


def _keep_stale(member: Member, post: Post, work: list[Span], covers: list[str]) -> None:
    last = post.versions.filter(annotator=member.name, kind=Version.Kind.CONFLICT).order_by("pk").last()
    if last is None or last.spans != work:
        Version.objects.create(post=post, annotator=member.name, kind=Version.Kind.CONFLICT, spans=work, covers=covers)
