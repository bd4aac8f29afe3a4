"""What the editor shows of a post: the member's own work so far, or suggestions."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from django.http import Http404

from annotate.blind import is_hidden
from annotate.checks import checks_of
from annotate.dictionaries.store import dictionary_spans
from annotate.models import Annotation, Member, Post, Project, State, Status, Suggestion
from annotate.posts.parents import parent_texts
from annotate.sql import first_row, rows
from annotate.suggestions import refresh_suggestions
from medlabel.text.classes import BY_CODE, OUTSIDE, SpanClass
from medlabel.text.drugs import drug_of, drugs_listed
from medlabel.text.gold import Labelled
from medlabel.text.layers import layered_labels, layered_spans, layered_statements
from medlabel.text.spans import ACCEPTED, MODEL, Span
from medlabel.text.statements import KINDS, Statement
from medlabel.text.tokens import tokenise

# A model that has seen few posts misses more than the dictionaries get wrong. Until the project has this much gold,
# the dictionaries also mark, as doubtful, the words that the model leaves free. So they do beside a language model,
# whose spans nothing has scored.
YOUNG_MODEL_POSTS = 300
DRUG = "D"

BLIND = "Two people label this text without seeing each other’s work, so it has no suggestions."
HELD_OUT = "This post is held out to score the model, so the model suggests nothing here."
LISTED = (
    "This post is in a random sample, so no statement is suggested. Read all of it, and add each one that it makes."
)
SECOND_OPINION = "Someone has labelled this post. Yours is a second opinion, so it starts empty."
OVERRULED = "A curator has settled this post, so a change here leaves its gold as it is."


@dataclass(frozen=True)
class Payload:
    project: Project
    post: Post
    labels: Labelled  # it covers the classes, and the statements, that the person is asked for
    annotation: Annotation | None
    notice: str = ""
    awaiting: bool = False  # the model's statements would be shown, but it has not read the post yet

    def as_json(self, cuts: Iterable[Span] = ()) -> dict[str, Any]:
        """Return it as the API does. The edges of `cuts` are made edges of tokens too."""
        post, annotation, statements = self.post, self.annotation, self.labels.statements
        parent = parent_texts(post.project_id, [post.parent]).get(post.parent)
        return {
            "id": post.pk,
            "key": post.key,
            "text": post.text,
            "parent": parent,
            "version": annotation.version if annotation else 0,
            "status": annotation.status if annotation else "untouched",
            "changed": bool(annotation and annotation.status == Status.DONE and annotation.draft is not None),
            "spans": [span.as_json() for span in self.labels.spans],
            "tokens": tokenise(post.text, [*self.labels.spans, *cuts]),
            "classes": self.labels.covers,
            "statements": None if statements is None else [each.as_json() for each in statements],
            "drugs": [] if statements is None else list(self._drugs(parent or "")),
            "awaiting": self.awaiting,
            "notice": self.notice,
        }

    def _drugs(self, parent: str) -> Iterator[dict[str, Any]]:
        """Yield the drugs that a statement can be about. Where drugs are being labelled, those are the marked ones."""
        text = self.post.text
        marked = self.labels.spans if DRUG in self.labels.covers else dictionary_spans(self.project, text, [DRUG])
        for span in marked:
            if span.label == DRUG:
                yield {
                    "drug": drug_of(text[span.start : span.end]),
                    "found_in": "text",
                    "start": span.start,
                    "end": span.end,
                }
        yield from ({"drug": drug, "found_in": "column"} for drug in drugs_listed(self.post.drug))
        in_parent = dictionary_spans(self.project, parent, [DRUG]) if parent else []
        for drug in dict.fromkeys(drug_of(parent[span.start : span.end]) for span in in_parent):
            yield {"drug": drug, "found_in": "parent"}


def palette(project: Project, codes: Collection[str] | None = None) -> list[SpanClass]:
    """Return the classes as the editor lists them, with O last: by default, the active ones."""
    wanted = project.classes if codes is None else codes
    return [*(entry for code, entry in project.span_classes.items() if code in wanted), BY_CODE[OUTSIDE]]


def editor_data(project: Project, text: str, spans: Iterable[Span]) -> dict[str, Any]:
    """Return what `SpanEditor` needs to edit any text."""
    shown = [span for span in spans if span.label in project.classes]
    return {
        "text": text,
        "tokens": tokenise(text, shown),
        "spans": [span.as_json() for span in shown],
        "classes": [asdict(entry) for entry in palette(project)],
    }


def find_post(member: Member, pk: int) -> Post:
    if post := first_row(Post, "id = %(id)s AND project_id = %(project)s", id=pk, project=member.project.pk):
        return post
    raise Http404("No such post.")


def find_annotation(member: Member, post: Post, adjudicated: bool = False) -> Annotation | None:
    """Return the member's own annotation of the post, or its adjudication."""
    whose = "adjudicated" if adjudicated else "NOT adjudicated AND annotator = %(name)s"
    return first_row(Annotation, f"post_id = %(post)s AND {whose}", post=post.pk, name=member.name)


def is_listed(post: Post) -> bool:
    return bool(rows("SELECT 1 FROM annotate_listedpost WHERE post_id = %(post)s LIMIT 1", post=post.pk))


def open_post(member: Member, post: Post, statements_only: bool = False) -> Payload:
    """Return a post that the member chose, with the newest model's suggestions."""
    if not post.claimed_by:  # whoever has seen a post's suggestions keeps it from being set aside as blind
        Post.objects.filter(pk=post.pk, claimed_by="").update(claimed_by=member.name)
    return labelling_payload(member, post, statements_only, refresh=True)


def labelling_payload(member: Member, post: Post, statements_only: bool = False, refresh: bool = False) -> Payload:
    project, listed = member.project, is_listed(post)
    annotation = find_annotation(member, post)
    done = annotation is not None and annotation.status == Status.DONE
    blind = post.double or is_hidden(member, post)
    second = post.state != State.OPEN and not done
    # Someone who comes to read a sampled post must not put its spans in dispute by leaving them out.
    statements_only = statements_only or (listed and second and not blind)
    classes = project.classes if project.labels_spans and not statements_only else []
    asks_statements = project.labels_statements or listed or statements_only

    # The model has learnt what the first annotator said, so suggesting that layer to a second would flatter κ.
    plain_spans = blind or (second and post.gold_covers != [])
    plain_statements = blind or listed or (second and (post.gold is None or post.gold_statements is not None))
    work = work_so_far(annotation, classes)
    suggest = Suggest(project, post, [] if plain_spans else classes, asks_statements and not plain_statements)
    labels, awaiting = suggest.around(work, refresh)

    if done and post.annotations.filter(adjudicated=True, status=Status.DONE).exists():
        notice = OVERRULED
    elif blind or listed:
        notice = LISTED if listed and not (blind and classes) else BLIND
    elif second and (plain_spans if classes else plain_statements):
        notice = SECOND_OPINION
    else:
        notice = HELD_OUT if post.held_out else ""
    asked = Labelled(labels.spans, classes, (labels.statements or []) if asks_statements else None)
    return Payload(project, post, asked, annotation, notice, awaiting)


def latest_labels(annotation: Annotation) -> Labelled:
    """Return the draft, with the finished labels for whatever the draft does not cover."""
    draft, finished = annotation.draft_labels, annotation.labels
    return finished if draft is None else layered_labels(draft, finished)


def work_so_far(annotation: Annotation | None, classes: Collection[str]) -> Labelled:
    return latest_labels(annotation).within(classes) if annotation else Labelled((), ())


@dataclass(frozen=True)
class Suggest:
    """Which suggestions a post may show."""

    project: Project
    post: Post
    classes: Sequence[str]
    statements: bool

    def around(self, work: Labelled, refresh: bool) -> tuple[Labelled, bool]:
        """Fill in what `work` does not cover. Also return whether the model has yet to read the post's statements."""
        missing = [label for label in self.classes if label not in work.covers]
        reading = self.statements and work.statements is None
        by_model = bool(missing or reading) and not self.post.held_out
        if by_model and refresh:
            refresh_suggestions(self.project, [self.post.pk], bool(missing), reading, required=False)
        suggestion = first_row(Suggestion, "post_id = %(post)s", post=self.post.pk) if by_model else None
        spans = layered_spans([work, *self._spans(suggestion, missing)]) if missing else work.spans
        read = suggestion.statements if suggestion else None
        statements = self._statements(read or ()) if reading else work.statements
        return Labelled(spans, work.covers, statements), reading and by_model and read is None

    def _spans(self, suggestion: Suggestion | None, missing: list[str]) -> Iterator[Labelled]:
        """Yield the model's layer, and then the dictionaries'."""
        spoken_for: Collection[str] = ()
        if suggestion and suggestion.spans is not None:
            yield Labelled([replace(span, origin=MODEL) for span in suggestion.spans if span.label in missing], ())
            spoken_for = suggestion.covers
            # A file's suggestions have no stamp, and a language model's alone have no priority.
            doubted = self._is_young() if suggestion.priority > 0 else bool(suggestion.tagged_with)
            if not doubted:
                missing = [label for label in missing if label not in spoken_for]
        listed = dictionary_spans(self.project, self.post.text, missing) if missing else []
        yield Labelled([replace(span, confidence=0) if span.label in spoken_for else span for span in listed], ())

    def _statements(self, read: Iterable[Statement]) -> list[Statement]:
        """Return the model's counted statements, with what people have checked laid over them."""
        suggested = [replace(each, origin=MODEL) for each in read if each.counted]
        same_text = "SELECT id FROM annotate_post WHERE project_id = %(project)s AND digest = %(digest)s"
        checked = f"SELECT 1 FROM annotate_statementcheck WHERE post_id IN ({same_text}) LIMIT 1"
        if not rows(checked, project=self.project.pk, digest=self.post.digest):
            return suggested
        checks = checks_of(self.project.pk, [self.post.pk]).get(self.post.pk, [])
        return [
            each if each in suggested or each.origin != MODEL else replace(each, origin=ACCEPTED)
            for each in layered_statements(self.post.text, None, checks, suggested)
            if each.kind in KINDS and each.counted
        ]

    def _is_young(self) -> bool:
        sql = "SELECT 1 FROM annotate_post WHERE project_id = %(project)s AND state = 'gold' LIMIT 1 OFFSET %(posts)s"
        return not rows(sql, project=self.project.pk, posts=YOUNG_MODEL_POSTS)
