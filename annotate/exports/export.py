"""Streaming an export. Nothing is kept, so an erased post is in no old file of ours."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from django.db.models import Q, QuerySet

from annotate.blind import hidden_from
from annotate.checks import checks_of
from annotate.concepts.lookup import with_codes
from annotate.models import Annotation, Member, Post, Project, State, StatementCheck, Status, Suggestion
from annotate.posts.batches import id_batches
from annotate.suggestions import refresh_suggestions
from medlabel.errors import UserError
from medlabel.formats.records import JOINT, Record, SignedCheck
from medlabel.formats.writers import CHECKS, POSTS, SPANS, STATEMENTS, Writer, writer
from medlabel.progress import Progress, silent
from medlabel.text.layers import layered_statements
from medlabel.text.spans import Span
from medlabel.text.statements import Check, Statement

GOLD, ALL, MODEL = "gold", "all", "model"
LABEL_SETS = {GOLD: "Gold", ALL: "Everyone's labels", MODEL: "The model's labels"}

_BATCH, _TAGGED_BATCH = 5000, 1000  # posts; whoever opens a post waits while a batch is tagged
_CHUNK_BYTES = 1 << 18


@dataclass(frozen=True)
class Export:
    name: str
    media_type: str
    lacks: str
    chunks: Iterator[bytes]


@dataclass(frozen=True, slots=True)
class _Labels:
    annotator: str
    spans: list[Span] | None
    covers: list[str] | None
    statements: list[Statement] | None
    adjudicated: bool = False


def export(
    project: Project, format: str, labels: str = GOLD, member: Member | None = None, progress: Progress = silent
) -> Export:
    """Return the file. A member gets no labels of the posts that they may yet label blind; a command gets all."""
    chosen = writer(format)
    if labels not in LABEL_SETS:
        raise UserError(f"“{labels}” is not a set of labels. Use one of {', '.join(LABEL_SETS)}.")
    posts: QuerySet[Post] = Post.objects.filter(project=project)
    if chosen.holds == (CHECKS,):
        posts, labels = posts.filter(pk__in=_standing_checks(project).values("post")), GOLD
    elif labels != MODEL and POSTS not in chosen.holds:
        posts = labelled(project, labels)
    ids = id_batches(posts, _TAGGED_BATCH if labels == MODEL else _BATCH)
    if labels == MODEL and STATEMENTS not in chosen.holds:  # the starter reads statements before any training
        refresh_suggestions(project, ids[0].tolist() if ids else [], statements=False)
        if not project.suggestions.filter(spans__isnull=False).exists():
            raise UserError("No model has labelled this project's posts yet. Train one first.")
    chunks = chosen.write(_records(project, ids, chosen, labels, member, progress), list(project.span_classes))
    name = f"{project.slug}{'' if chosen.holds == (CHECKS,) else f'-{labels}'}{chosen.suffix}"
    return Export(name, chosen.media_type, chosen.lacks, _joined(chunks))


def labelled(project: Project, labels: str) -> QuerySet[Post]:
    posts = Post.objects.filter(project=project)
    if labels == MODEL:
        return posts  # the model labels each as it is exported
    return posts.gold() if labels == GOLD else posts.exclude(state=State.OPEN)


def _standing_checks(project: Project) -> QuerySet[StatementCheck]:
    return StatementCheck.objects.filter(project=project, undone_by="", of_dose=False)


def _joined(pieces: Iterable[bytes]) -> Iterator[bytes]:
    chunk = bytearray()
    for piece in pieces:
        chunk += piece
        if len(chunk) > _CHUNK_BYTES:
            yield bytes(chunk)
            chunk.clear()
    yield bytes(chunk)


def _records(
    project: Project, ids: "list[array[int]]", chosen: Writer, labels: str, member: Member | None, progress: Progress
) -> Iterator[Record]:
    """Read in batches, so that a slow download holds no cursor or transaction open."""
    for done, batch in enumerate(map(list, ids)):
        progress(done / len(ids))
        if labels == MODEL:
            refresh_suggestions(project, batch, spans=SPANS in chosen.holds, statements=STATEMENTS in chosen.holds)
        # A range is quicker than a list of keys, and the same where no key between is left out.
        is_run = batch[-1] - batch[0] == len(batch) - 1
        posts = Post.objects.filter(Q(pk__range=(batch[0], batch[-1])) if is_run else Q(pk__in=batch))
        found, checks = _READERS[labels](posts), _checks(project, posts) if CHECKS in chosen.holds else {}
        if member and (found or checks):
            for pk in Post.objects.filter(hidden_from(member), pk__in={*found, *checks}).values_list("pk", flat=True):
                found.pop(pk, None)
                checks.pop(pk, None)
        holding = checks_of(project.pk, batch) if labels == MODEL else {}  # with those made on a copy of the post
        records = []
        for pk, post in _posts(posts, flags=labels != MODEL):
            if pk in found:
                versions = [_labelled(post, each, chosen, labels, holding.get(pk, [])) for each in found[pk]]
                records += [own for own in versions if own.spans is not None or own.statements is not None] or [post]
            else:
                records.append(post)
            records[-1].checks = checks.get(pk, ())
        _add_codes(project, [record for record in records if record.spans])
        yield from records


def _posts(posts: QuerySet[Post], flags: bool) -> Iterator[tuple[int, Record]]:
    fields = ("pk", "key", "text", "drug", "date", "source", "author", "parent", "secondhand", "side_effect", "extra")
    rows = posts.order_by("pk").values_list(*fields)
    for pk, key, text, drug, day, source, author, parent, secondhand, flag, extra in rows:
        post = Record(key, text, drug=drug, source=source, author=author, parent=parent, secondhand=secondhand)
        post.date, post.side_effect, post.extra = day.isoformat() if day else "", flag if flags else None, extra or {}
        yield pk, post


def _labelled(post: Record, own: _Labels, chosen: Writer, labels: str, checks: list[Check]) -> Record:
    spans = own.spans if SPANS in chosen.holds and (own.covers or own.spans) else None
    statements = own.statements if STATEMENTS in chosen.holds else None
    if labels == MODEL:
        spans = spans and [replace(span, origin=MODEL) for span in spans]
        if statements is not None:
            read = [replace(each, origin=MODEL) for each in statements if each.counted]
            statements = [each for each in layered_statements(post.text, None, checks, read) if each.counted]
    return replace(
        post, spans=spans, covers=tuple(own.covers or ()) if spans is not None else (), statements=statements,
        annotator=own.annotator, adjudicated=own.adjudicated, by_model=labels == MODEL,
    )  # fmt: skip


def _checks(project: Project, posts: QuerySet[Post]) -> dict[int, list[SignedCheck]]:
    found = defaultdict(list)
    for row in _standing_checks(project).filter(post__in=posts).order_by("pk"):
        found[row.post_id].append(SignedCheck(row.decision, row.by, row.created.isoformat()))
    return found


def _add_codes(project: Project, records: list[Record]) -> None:
    """Give spans without a concept that of their phrase, and say which those are."""
    if records:
        coded, names = with_codes(project, [(record.text, record.spans or []) for record in records])
        for record, spans in zip(records, coded, strict=True):
            record.guessed = tuple(at for at, span in enumerate(record.spans or ()) if span.code != spans[at].code)
            record.spans, record.names = spans, names


def _gold(posts: QuerySet[Post]) -> dict[int, list[_Labels]]:
    own, settled = defaultdict(list), {}
    done = Annotation.objects.filter(post__in=posts, status=Status.DONE).order_by("annotator")
    for pk, annotator, adjudicated in done.values_list("post", "annotator", "adjudicated"):
        if adjudicated:
            settled[pk] = annotator
        else:
            own[pk].append(annotator)
    rows = posts.filter(gold__isnull=False).values_list("pk", "gold", "gold_covers", "gold_statements")
    return {
        pk: [_Labels(settled.get(pk) or _together(own[pk]), spans, covers, statements, pk in settled)]
        for pk, spans, covers, statements in rows
    }


def _together(names: list[str]) -> str:
    joint = JOINT.join(names)
    return joint if len(joint) <= 150 else f"{len(names)} annotators"


def _everyone(posts: QuerySet[Post]) -> dict[int, list[_Labels]]:
    found = defaultdict(list)
    done = Annotation.objects.filter(post__in=posts, status=Status.DONE).order_by("adjudicated", "annotator")
    rows = done.values_list("post", "annotator", "spans", "covers", "statements", "adjudicated")
    for pk, annotator, spans, covers, statements, adjudicated in rows:
        found[pk].append(_Labels(annotator, spans, covers, statements, adjudicated))
    return found


def _model(posts: QuerySet[Post]) -> dict[int, list[_Labels]]:
    rows = Suggestion.objects.filter(post__in=posts).values_list("post", "model", "spans", "covers", "statements")
    return {pk: [_Labels(model, spans, covers, statements)] for pk, model, spans, covers, statements in rows}


_READERS = {GOLD: _gold, ALL: _everyone, MODEL: _model}
