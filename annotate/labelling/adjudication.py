"""Adjudication: a curator settles what a post's annotators differ on, or corrects its gold."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet

from annotate.blind import hidden_from, is_hidden
from annotate.labelling.differences import Difference, span_differences, statement_differences
from annotate.labelling.editor_payload import Payload, Suggest, find_annotation, is_listed, work_so_far
from annotate.labelling.save import basis_of, save_annotation
from annotate.models import Annotation, Member, Post, State, Status
from medlabel.errors import UserError
from medlabel.text.classes import in_order
from medlabel.text.gold import Labelled, substance
from medlabel.text.layers import layered_labels
from medlabel.text.spans import Span, filled, overlaps

REOPENED = "The annotators have changed their labels since this was last saved, so what they changed is open again."
STILL_DOUBLE = "This post still goes to a second annotator, blind. What you make gold here stands whatever they mark."


def require_sight(member: Member, post: Post) -> None:
    if is_hidden(member, post):
        raise PermissionDenied("Two people label this text blind. You see their labels once you or both have finished.")


def posts_to_settle(member: Member) -> QuerySet[Post]:
    """Return the posts in dispute, and those whose gold the member began to correct and did not finish."""
    project = member.project
    begun = Annotation.objects.filter(
        project=project, draft_by=member.name, draft__isnull=False, adjudicated=True, draft_skipped=False
    )
    disputed = Post.objects.filter(project=project, state=State.DISPUTED)
    return Post.objects.filter(Q(pk__in=disputed) | Q(pk__in=begun.values("post"))).exclude(hidden_from(member))


def next_dispute(member: Member, besides: Collection[int] = ()) -> Post | None:
    return posts_to_settle(member).exclude(pk__in=besides).order_by("digest").first()


def adjudication_data(member: Member, post: Post) -> dict[str, Any]:
    """Return the post with the agreed labels merged, and the annotators' differences."""
    require_sight(member, post)
    project, listed = member.project, is_listed(post)
    basis = basis_of(post)  # read first: a save that comes between the two queries then makes this one stale
    finished = list(post.annotations.filter(status=Status.DONE, adjudicated=False).order_by("annotator"))
    versions = [entry.labels.within(project.classes) for entry in finished]
    spans, on_spans = span_differences(versions)
    statements, on_statements = statement_differences(versions)
    common = Labelled(spans, in_order(label for version in versions for label in version.covers), statements)
    differences = [*on_spans, *on_statements]
    # A layer that the project no longer labels is still shown if the annotators differ on it.
    classes = project.classes if project.labels_spans or on_spans else []
    asks_statements = project.labels_statements or listed or bool(on_statements)

    annotation = find_annotation(member, post, adjudicated=True)
    work, settled, notice = work_so_far(annotation, classes), [], STILL_DOUBLE if post.state == State.HALF else ""
    if annotation and annotation.status == Status.DONE:
        settled = [place.id for place in differences if place.is_covered_by(annotation.labels)]
    elif annotation and annotation.draft is not None:
        settled = [place.id for place in differences if place.id in annotation.settled]
        if annotation.basis != basis:
            work, notice = _carried_over(work, common, [each for each in differences if each.id in settled]), REOPENED
    work = layered_labels(work, common.within(classes))

    labels, _ = Suggest(project, post, classes, asks_statements and not listed).around(work, refresh=True)
    # Suggestions for the classes that nobody covered must not fill the gaps that the differences leave.
    free = [span for span in labels.spans if span in work.spans or not any(overlaps(span, at) for at in on_spans)]
    shown = Labelled(free, classes, (labels.statements or []) if asks_statements else None)
    every_span: list[Span] = [span for version in versions for span in version.spans]
    data = Payload(project, post, shown, annotation, notice).as_json(cuts=every_span)
    disputed = post.state == State.DISPUTED
    return data | {
        "changed": data["changed"] or bool(annotation and annotation.draft is not None and not disputed),
        "disputed": disputed,
        "basis": basis,
        "settled": settled,
        "annotators": [entry.annotator for entry in finished],
        "differences": [place.as_json() for place in on_spans],
        "statement_differences": [place.as_json() for place in on_statements],
        "agreed_statements": [each.as_json() for each in statements or ()],
    }


def _carried_over(draft: Labelled, common: Labelled, kept: Sequence[Difference]) -> Labelled:
    """Return what the annotators now agree on, with a stale draft's decisions on the differences that are unchanged."""
    spans = [span for span in draft.spans if any(at.on_spans and overlaps(span, at) for at in kept)]
    labels = replace(common, spans=filled(common.spans, (), spans))
    if common.statements is None:
        return labels
    agreed = {substance(each) for each in common.statements}
    decided = [each for each in draft.statements or () if any(not at.on_spans and overlaps(each, at) for at in kept)]
    return replace(labels, statements=[*common.statements, *(s for s in decided if substance(s) not in agreed)])


def take_version(
    member: Member, post: Post, annotator: str, version: int | None = None, basis: int | None = None
) -> Annotation:
    """Settle the post by making one annotator's version its gold."""
    require_sight(member, post)
    taken = post.annotations.filter(annotator=annotator, status=Status.DONE, adjudicated=False).first()
    if taken is None:
        raise UserError(f"“{annotator}” has not finished this post.")
    return replace_labels(member, post, taken.labels, True, version, basis)


def replace_labels(
    member: Member, post: Post, labels: Labelled, adjudicated: bool, version: int | None, basis: int | None = None
) -> Annotation:
    """Finish the member's annotation, or the adjudication, with these labels."""
    known = labels.within(member.project.span_classes)
    layers: dict[str, Any] = {"classes": known.covers, "statements": known.statements}
    return save_annotation(member, post, version, Status.DONE, known.spans, adjudicated, basis=basis, **layers)
