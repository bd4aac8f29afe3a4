"""What the editor shows of a post: the member's own work so far, or suggestions."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from django.shortcuts import get_object_or_404

from annotate.dictionaries.store import dictionary_spans
from annotate.models import Annotation, Member, Post, Project, State, Status, Suggestion
from annotate.sql import rows
from medlabel.text.classes import CLASSES, OUTSIDE
from medlabel.text.spans import MODEL, Span, filled
from medlabel.text.tokens import tokenise

# A model that has seen few posts misses more than the dictionaries get wrong. Until the project has this much gold,
# the dictionaries also mark, as doubtful, the words that the model leaves free.
YOUNG_MODEL_POSTS = 300

BLIND = "Two people label this post without seeing each other’s work, so it has no suggestions."
HELD_OUT = "This post is held out to score the model, so only the dictionaries suggest."
SECOND_OPINION = "Someone has labelled this post. Yours is a second opinion, so it starts empty."
OVERRULED = "A curator has settled this post, so a change here leaves its gold as it is."


@dataclass(frozen=True)
class Payload:
    post: Post
    classes: Sequence[str]
    spans: Sequence[Span]
    annotation: Annotation | None
    notice: str = ""

    def data(self, cuts: Iterable[Span] = ()) -> dict[str, Any]:
        """Return it as the API does. The edges of `cuts` are made edges of tokens too."""
        annotation = self.annotation
        return {
            "id": self.post.pk,
            "key": self.post.key,
            "text": self.post.text,
            "version": annotation.version if annotation else 0,
            "status": annotation.status if annotation else "untouched",
            "changed": bool(annotation and annotation.status == Status.DONE and annotation.draft is not None),
            "spans": [span.as_json() for span in self.spans],
            "tokens": tokenise(self.post.text, [*self.spans, *cuts]),
            "classes": self.classes,
            "notice": self.notice,
        }


def editor_data(project: Project, text: str, spans: Iterable[Span]) -> dict[str, Any]:
    """Return what `SpanEditor` needs to edit any text."""
    shown = [span for span in spans if span.label in project.classes]
    return {
        "text": text,
        "tokens": tokenise(text, shown),
        "spans": [span.as_json() for span in shown],
        "classes": [asdict(entry) for entry in CLASSES if entry.code in (*project.classes, OUTSIDE)],
    }


def find_post(member: Member, pk: int) -> Post:
    return get_object_or_404(Post, pk=pk, project=member.project.pk)


def find_annotation(member: Member, post: Post, adjudicated: bool = False) -> Annotation | None:
    """Return the member's own annotation of the post, or its adjudication."""
    found = Annotation.objects.filter(post=post.pk, adjudicated=adjudicated)
    return next((each for each in found if adjudicated or each.annotator == member.name), None)


def open_post(member: Member, post: Post) -> Payload:
    """Return the payload of a post that the member chose themselves."""
    if not post.claimed_by:  # whoever has seen a post's suggestions keeps it from being set aside as blind
        Post.objects.filter(pk=post.pk, claimed_by="").update(claimed_by=member.name)
    return labelling_payload(member, post)


def labelling_payload(member: Member, post: Post) -> Payload:
    project = member.project
    annotation = find_annotation(member, post)
    done = annotation is not None and annotation.status == Status.DONE
    if post.double:
        notice = BLIND
    elif post.state != State.OPEN and not done:
        notice = SECOND_OPINION  # the model has learnt the first, and agreeing with it would flatter κ
    else:
        notice = HELD_OUT if post.held_out else ""
    spans, covers = work_so_far(annotation, project)
    if notice not in (BLIND, SECOND_OPINION):
        spans = with_suggestions(project, post, spans, covers)
    if done and post.annotations.filter(adjudicated=True, status=Status.DONE).exists():
        notice = OVERRULED
    return Payload(post, project.classes, spans, annotation, notice)


def work_so_far(annotation: Annotation | None, project: Project) -> tuple[list[Span], Collection[str]]:
    """Return the annotation's latest spans in the active classes, and the classes that they speak for."""
    if annotation is None:
        return [], ()
    drafted = annotation.draft is not None
    spans = annotation.spans if annotation.draft is None else annotation.draft
    return [span for span in spans if span.label in project.classes], project.classes if drafted else annotation.covers


def with_suggestions(project: Project, post: Post, spans: list[Span], covers: Collection[str]) -> list[Span]:
    """Fill in the active classes that `spans` do not cover: from the model, and then from the dictionaries."""
    missing = [label for label in project.classes if label not in covers]
    spoken_for: Collection[str] = ()
    suggestion = Suggestion.objects.filter(post=post.pk).first() if missing and not post.held_out else None
    if suggestion and suggestion.spans is not None:
        said = [replace(span, origin=MODEL) for span in suggestion.spans if span.label in missing]
        spans, spoken_for = filled(spans, (), said), suggestion.covers
        trained_here = suggestion.priority > 0  # suggestions from a file have none
        if not (trained_here and _is_young(project)):
            missing = [label for label in missing if label not in spoken_for]
    listed = dictionary_spans(project, post.text, missing) if missing else []
    return filled(spans, (), [replace(span, confidence=0) if span.label in spoken_for else span for span in listed])


def _is_young(project: Project) -> bool:
    sql = "SELECT 1 FROM annotate_post WHERE project_id = %(project)s AND state = 'gold' LIMIT 1 OFFSET %(posts)s"
    return not rows(sql, project=project.pk, posts=YOUNG_MODEL_POSTS)
