"""Saving an annotation: the one way in which a person's labels reach the database."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from django.db.models import F, Max, QuerySet
from django.utils import timezone

from annotate.blind import can_see_others
from annotate.bulk import insert_rows
from annotate.gold import announce, refresh_gold
from annotate.labelling.changes import are_alike, changes_of, in_words, lacking
from annotate.labelling.editor_payload import find_annotation, labelling_payload, latest_labels
from annotate.locks import lock_post, write_transaction
from annotate.models import Annotation, Member, Post, Project, State, Status, Version
from annotate.project_history import has_had_class
from annotate.sql import execute
from annotate.suggestions import suggest_ahead
from medlabel.errors import Conflict, UserError
from medlabel.text.classes import in_order
from medlabel.text.drugs import drug_of
from medlabel.text.gold import Labelled
from medlabel.text.layers import layered_labels
from medlabel.text.spans import ACCEPTED, DRAWN, MODEL, Span, checked
from medlabel.text.statements import Statement, checked_statements

UNSTATED = ""  # the origin of a label whose sender did not say where it came from
KEPT = "Yours is kept in the post’s history."

L = TypeVar("L", Span, Statement)


class Stale(Conflict):
    """A save that was based on labels which have changed since. `version` and `basis` are the current ones."""

    def __init__(self, message: str, by: str, version: int, basis: int) -> None:
        super().__init__(message)
        self.by, self.version, self.basis = by, version, basis


def save_annotation(
    member: Member,
    post: Post,
    version: int | None,
    status: str,
    spans: Iterable[Span] | None,
    adjudicated: bool = False,
    *,
    statements: Iterable[Statement] | None = None,
    classes: Collection[str] | None = None,
    editor_session: str = "",
    step: int = 0,
    basis: int | None = None,
    settled: Sequence[str] = (),
) -> Annotation:
    """Save the member's labels, or the post's adjudication, on top of `version` (0 for the first; None for any).

    Spans or statements that are None stay as they were. `classes` are those that the person could choose from.

    The saves of one `editor_session` build on each other whatever their version, and one whose `step` has been
    passed is a repeat and does nothing. So an editor can send its work again when it never heard the answer.

    An adjudication also names its `basis`, the annotators' labels that it saw, and the differences it has `settled`.
    """
    with write_transaction():
        lock_post(post.pk)
        annotation = find_annotation(member, post, adjudicated)
        annotation = annotation or Annotation(project=member.project, post=post, adjudicated=adjudicated)
        continued = bool(editor_session) and editor_session == annotation.editor_session
        if continued and step <= annotation.step:
            return annotation
        work = _sent_labels(member, post, annotation, spans, statements, classes)
        if work is not None:  # whatever it does not cover, such as a class that is switched off, keeps its labels
            work = layered_labels(work, annotation.labels if status == Status.DONE else latest_labels(annotation))

        current_basis = basis_of(post) if adjudicated else 0
        same_basis = basis in (None, current_basis) or (continued and annotation.basis == current_basis)
        if same_basis and (continued or version in (None, annotation.version)):
            if work is not None:
                if not continued:
                    _keep_replaced_draft(annotation, work)
                annotation.basis, annotation.settled = current_basis, list(settled)
            annotation.editor_session, annotation.step = editor_session, step
            _apply(member, post, annotation, status, work)
            return annotation

        known = work is None or _holds(annotation, status, work)
        if known and same_basis and editor_session:  # another tab did the very same
            return annotation
        stale = _refusal(post, annotation, None if known else work, basis, current_basis)
        if work is not None and not known:
            _keep_refused(member, annotation, work)
    raise stale


def annotators_versions(post: Post) -> QuerySet[Version]:
    return post.versions.filter(adjudicated=False, kind__in=(Version.Kind.LABELLED, Version.Kind.IMPORTED))


def basis_of(post: Post) -> int:
    """Return a number that changes whenever an annotator's finished labels on the post do."""
    return annotators_versions(post).aggregate(last=Max("pk", default=0))["last"]


# What was sent


def _sent_labels(
    member: Member,
    post: Post,
    annotation: Annotation,
    spans: Iterable[Span] | None,
    statements: Iterable[Statement] | None,
    classes: Collection[str] | None,
) -> Labelled | None:
    if spans is None and statements is None:
        return None
    project, sent = member.project, list(spans or ())
    if classes is None:
        classes = project.classes if sent or project.labels_spans else ()
    else:
        classes = _without_deleted(project, classes, sent)
    covers = in_order(classes if spans is not None else ())
    stated = None
    if statements is not None:
        stated = checked_statements(post.text, (_with_drug(post.text, each) for each in statements))
    labels = Labelled(checked(post.text, sent, in_order([*covers, *annotation.covers])), covers, stated)
    return _with_origins(member, post, annotation, labels)


def _without_deleted(project: Project, classes: Collection[str], spans: Sequence[Span]) -> list[str]:
    """A class may have been deleted while the person had the post open. That must not cost her the other labels."""
    known = project.span_classes
    for code in (code for code in classes if code not in known):
        if not has_had_class(project, code):
            raise UserError(f"“{code}” is not a class of this project. Use one of {', '.join(known)}.")
        if any(span.label == code for span in spans):
            raise UserError(f"The class {code} has been deleted. Remove its spans, or have a manager add it again.")
    return [code for code in classes if code in known]


def _with_drug(text: str, statement: Statement) -> Statement:
    """Name a drug that was given only by its words."""
    if statement.drug or statement.drug_start is None:
        return statement
    return replace(statement, drug=drug_of(text[statement.drug_start : statement.drug_end]))


def _with_origins(member: Member, post: Post, annotation: Annotation, sent: Labelled) -> Labelled:
    """Give each label its true origin, whatever the sender left out or claimed."""
    offered = {span.mark for span in post.offered or ()} if post.claimed_by == member.name else set()
    shown = latest_labels(annotation)
    unstated_spans = any(span.origin == UNSTATED for span in sent.spans) and not offered
    if not annotation.adjudicated and (unstated_spans or any(s.origin == UNSTATED for s in sent.statements or ())):
        shown = layered_labels(shown, labelling_payload(member, post).labels)
    spans, claims = {span.mark: span for span in shown.spans}, {each.claim: each for each in shown.statements or ()}

    def span_with_origin(span: Span) -> Span:
        if span.origin == UNSTATED and span.mark in spans:
            return replace(spans[span.mark], code=span.code or spans[span.mark].code)
        if span.origin in (UNSTATED, DRAWN):
            return replace(span, origin=ACCEPTED if span.mark in offered else DRAWN)
        return span

    def statement_with_origin(statement: Statement) -> Statement:
        known = claims.get(statement.claim)
        return replace(statement, origin=statement.origin or (known.origin if known else DRAWN))

    statements = None if sent.statements is None else [statement_with_origin(each) for each in sent.statements]
    return Labelled([span_with_origin(span) for span in sent.spans], sent.covers, statements)


# Storing it


def _apply(member: Member, post: Post, annotation: Annotation, status: str, work: Labelled | None) -> None:
    annotation.draft_skipped = status == Status.SKIPPED
    annotation.updated, annotation.version = timezone.now(), annotation.version + 1
    if status == Status.DONE:
        _finish(member, post, annotation, work or annotation.labels)
    else:
        if annotation.status != Status.DONE:
            annotation.status, annotation.annotator = status, member.name
        if work is not None:  # the finished version, if there is one, goes on counting
            undone = annotation.status == Status.DONE and are_alike(work, annotation.labels)
            _set_draft(annotation, None if undone else work, member.name)
        annotation.save()
    if status != Status.DRAFT and post.claimed_by == member.name:
        release = "UPDATE annotate_post SET claimed_until = NULL, offered = NULL WHERE id = %(id)s"
        execute(f"{release} AND claimed_by = %(name)s", id=post.pk, name=member.name)
    if status == Status.SKIPPED:
        suggest_ahead(post.project_id)


def _set_draft(annotation: Annotation, draft: Labelled | None, name: str) -> None:
    annotation.draft, annotation.draft_covers = (draft.spans, draft.covers) if draft else (None, [])
    annotation.draft_statements, annotation.draft_by = (draft.statements, name) if draft else (None, "")


def _confirmed(labels: Iterable[L]) -> list[L]:
    return [replace(each, origin=ACCEPTED if each.origin == MODEL else each.origin, confidence=1.0) for each in labels]


def _finish(member: Member, post: Post, annotation: Annotation, work: Labelled) -> None:
    before = annotation.labels if annotation.status == Status.DONE else None
    annotation.status, annotation.annotator = Status.DONE, member.name
    annotation.spans, annotation.covers = _confirmed(work.spans), list(work.covers)
    annotation.statements = None if work.statements is None else _confirmed(work.statements)
    _set_draft(annotation, None, "")
    if before == annotation.labels:
        annotation.save()
        return
    # Asked before the save, since finishing a blind post is what reveals the others' labels.
    saw_others = not annotation.adjudicated and can_see_others(member, post)
    annotation.save()
    kind = Version.Kind.ADJUDICATED if annotation.adjudicated else Version.Kind.LABELLED
    _add_version(annotation, member.name, kind, annotation.labels, saw_others)
    if not annotation.adjudicated and post.state != State.OPEN:
        # A half-done adjudication is stale now, even for a script that names no basis.
        drafts = Annotation.objects.filter(post=post.pk, adjudicated=True, draft__isnull=False)
        drafts.update(version=F("version") + 1)
    refresh_gold([post.pk])
    announce(post.project_id, [post.pk])


def _add_version(annotation: Annotation, name: str, kind: str, labels: Labelled, saw_others: bool = False) -> None:
    version = {
        "post": annotation.post_id,
        "annotator": name,
        "kind": str(kind),
        "spans": labels.spans,
        "covers": labels.covers,
        "statements": labels.statements,
        "adjudicated": annotation.adjudicated,
        "saw_others": saw_others,
    }
    insert_rows(Version, list(version), [list(version.values())])


def _keep_replaced_draft(annotation: Annotation, work: Labelled) -> None:
    draft = annotation.draft_labels
    if draft is not None and not are_alike(draft, work):
        _add_version(annotation, annotation.draft_by or annotation.annotator, Version.Kind.DRAFT, draft)


# Refusing it


def _holds(annotation: Annotation, status: str, work: Labelled) -> bool:
    """Tell whether saving this would change nothing."""
    finished = annotation.status == Status.DONE and annotation.draft is None
    return bool(annotation.pk) and (finished or status != Status.DONE) and are_alike(latest_labels(annotation), work)


def _keep_refused(member: Member, annotation: Annotation, work: Labelled) -> None:
    refused = Version.objects.filter(post=annotation.post_id, annotator=member.name, kind=Version.Kind.CONFLICT)
    last = refused.filter(adjudicated=annotation.adjudicated).order_by("pk").last()
    if last is None or not are_alike(last.labels, work):
        _add_version(annotation, member.name, Version.Kind.CONFLICT, work)


def _refusal(post: Post, annotation: Annotation, work: Labelled | None, basis: int | None, current: int) -> Stale:
    """Say who changed what: the annotators under an adjudication, or else whoever saved last."""
    if basis is None:
        basis = annotation.basis if annotation.draft is not None else current
    if basis != current:
        changes = [each for each in changes_of(annotators_versions(post).order_by("pk")) if each.version.pk > basis]
        by = ", ".join(dict.fromkeys(each.version.annotator for each in changes))
        message = "The annotators’ labels have changed since you opened this post."
        for each in changes[-3:]:
            if words := in_words(post.text, each.added, each.removed):
                message += f" The new version by {each.version.annotator} {words}."
    elif not annotation.pk:
        by, message = "", "The labels that this save builds on are no longer there."
    else:
        by, theirs = annotation.draft_by or annotation.annotator, latest_labels(annotation)
        last = post.versions.exclude(kind__in=Version.UNAPPLIED).filter(annotator=by).order_by("pk").last()
        imported = annotation.draft is None and last is not None and last.kind == Version.Kind.IMPORTED
        when = timezone.localtime(annotation.updated).strftime("%Y-%m-%d %H:%M %Z")
        message = f"This post was saved elsewhere since you opened it, by {'an import for ' * imported}{by} at {when}."
        if work and (words := in_words(post.text, lacking(work, theirs), lacking(theirs, work))):
            message += f" Compared with yours, that version {words}."
    return Stale(f"{message} {KEPT}" if work else message, by, annotation.version, current)
