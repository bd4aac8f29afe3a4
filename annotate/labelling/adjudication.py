"""Adjudication: a curator settles what a post's annotators differ on, or corrects its gold."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet

from annotate.blind import is_hidden
from annotate.labelling.editor_payload import Payload, find_annotation, with_suggestions, work_so_far
from annotate.labelling.save import save_annotation
from annotate.models import Annotation, Member, Post, State, Status
from medlabel.errors import UserError
from medlabel.text.gold import Labelled, agreed
from medlabel.text.spans import Span, overlaps


def require_sight(member: Member, post: Post) -> None:
    if is_hidden(member, post):
        raise PermissionDenied("Two people label this post blind. You see their labels once you or both have finished.")


def disputed_posts(member: Member) -> QuerySet[Post]:
    return Post.objects.filter(project=member.project, state=State.DISPUTED)


def next_dispute(member: Member, besides: Collection[int] = ()) -> Post | None:
    return disputed_posts(member).exclude(pk__in=besides).order_by("digest").first()


def adjudication_data(member: Member, post: Post) -> dict[str, Any]:
    """Return the post with the agreed spans merged, each annotator's version, and their differences."""
    require_sight(member, post)
    project = member.project
    finished = list(post.annotations.filter(status=Status.DONE, adjudicated=False).order_by("annotator"))
    versions = [
        Labelled([span for span in entry.spans if span.label in project.classes], entry.covers) for entry in finished
    ]
    merged, differences = aligned(versions)
    every_span = [span for version in versions for span in version.spans]
    annotation = find_annotation(member, post, adjudicated=True)
    spans, covers = work_so_far(annotation, project)
    if not covers:
        spans, covers = merged, {label for version in versions for label in version.covers}
    # Suggestions for the classes that nobody covered must not fill the gaps that the differences leave.
    taken = {*spans, *every_span}
    suggested = set(with_suggestions(project, post, list(taken), covers)) - taken
    payload = Payload(post, project.classes, sorted([*spans, *suggested]), annotation)
    return payload.data(cuts=every_span) | {
        "annotators": [entry.annotator for entry in finished],
        "differences": [
            {"start": start, "end": end, "readings": [[span.as_json() for span in spans] for spans in readings]}
            for start, end, readings in differences
        ],
    }


def take_version(member: Member, post: Post, annotator: str) -> Annotation:
    """Settle the post by making one annotator's version its gold."""
    require_sight(member, post)
    taken = post.annotations.filter(annotator=annotator, status=Status.DONE, adjudicated=False).first()
    if taken is None:
        raise UserError(f"“{annotator}” has not finished this post.")
    return replace_labels(member, post, Labelled(taken.spans, taken.covers), adjudicated=True)


def replace_labels(member: Member, post: Post, labels: Labelled, adjudicated: bool) -> Annotation:
    """Finish the member's annotation, or the adjudication, with these labels, whatever version it is at."""
    current = find_annotation(member, post, adjudicated)
    version = current.version if current else 0
    return save_annotation(member, post, version, Status.DONE, labels.spans, adjudicated, classes=labels.covers)


class Difference(NamedTuple):
    start: int
    end: int
    readings: list[list[Span]]  # what each version marks here


def aligned(versions: Sequence[Labelled]) -> tuple[list[Span], list[Difference]]:
    """Cut the post into stretches of overlapping spans, and judge each as gold judges a whole post."""
    merged: list[Span] = []
    differences = []
    for stretch in _stretches(versions):
        readings = [[span for own, span in stretch if own == index] for index in range(len(versions))]
        common = agreed([Labelled(spans, version.covers) for spans, version in zip(readings, versions, strict=True)])
        if common:
            merged += common.spans
        else:
            differences.append(Difference(stretch[0][1].start, max(span.end for _, span in stretch), readings))
    return merged, differences


def _stretches(versions: Sequence[Labelled]) -> list[list[tuple[int, Span]]]:
    stretches: list[list[tuple[int, Span]]] = []
    longest: Span | None = None
    for span, index in sorted((span, index) for index, version in enumerate(versions) for span in version.spans):
        if longest is None or not overlaps(longest, span):
            stretches.append([])
        stretches[-1].append((index, span))
        longest = span if longest is None or span.end > longest.end else longest
    return stretches
