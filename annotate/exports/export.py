"""Streaming an export. Nothing is kept, so an erased post is in no old file of ours."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from django.db.models import Q, QuerySet

from annotate.blind import hidden_from
from annotate.concepts.lookup import with_codes
from annotate.models import Annotation, Member, Post, Project, State, Status, Suggestion
from medlabel.errors import UserError
from medlabel.formats.records import JOINT, Record
from medlabel.formats.writers import writer

GOLD, ALL, MODEL = "gold", "all", "model"
LABEL_SETS = {GOLD: "Gold", ALL: "Everyone's labels", MODEL: "The model's labels"}

_BATCH = 1000
_CHUNK_BYTES = 1 << 18


@dataclass(frozen=True)
class Export:
    name: str
    media_type: str
    lacks: str
    chunks: Iterator[bytes]


def export(project: Project, format: str, labels: str = GOLD, member: Member | None = None) -> Export:
    """Return the file. A member gets no labels of the posts that they may yet label blind; a command gets all."""
    chosen = writer(format)
    if labels not in LABEL_SETS:
        raise UserError(f"“{labels}” is not a set of labels. Use one of {', '.join(LABEL_SETS)}.")
    if labels == MODEL and not labelled(project, MODEL).exists():
        raise UserError("No model has labelled this project's posts yet. Train one first.")
    posts = Post.objects.filter(project=project) if chosen.every_post else labelled(project, labels)
    chunks = _joined(chosen.write(_records(project, posts, labels, member)))
    return Export(f"{project.slug}-{labels}{chosen.suffix}", chosen.media_type, chosen.lacks, chunks)


def labelled(project: Project, labels: str) -> QuerySet[Post]:
    posts = Post.objects.filter(project=project)
    if labels == MODEL:
        return posts.filter(suggestion__spans__isnull=False)
    return posts.gold() if labels == GOLD else posts.exclude(state=State.OPEN)


def count_labelled(project: Project, labels: str) -> int:
    """The model's are counted without the posts' table, which is ten times slower to join."""
    return (project.suggestions.filter(spans__isnull=False) if labels == MODEL else labelled(project, labels)).count()


def _joined(pieces: Iterable[bytes]) -> Iterator[bytes]:
    chunk = bytearray()
    for piece in pieces:
        chunk += piece
        if len(chunk) > _CHUNK_BYTES:
            yield bytes(chunk)
            chunk.clear()
    yield bytes(chunk)


def _records(project: Project, posts: QuerySet[Post], labels: str, member: Member | None) -> Iterator[Record]:
    """Read in batches, so that a slow download holds no cursor or transaction open."""
    ids = array("q", posts.order_by("pk").values_list("pk", flat=True).iterator())
    for start in range(0, len(ids), _BATCH):
        batch = ids[start : start + _BATCH].tolist()
        # A range is quicker than a list of keys, and the same where no key between is left out.
        rows = Post.objects.filter(Q(pk__range=(batch[0], batch[-1])) if _is_run(batch) else Q(pk__in=batch))
        found = _READERS[labels](rows.exclude(hidden_from(member)) if member else rows)
        records = list(_posts_with(rows, found, flags=labels != MODEL))
        _add_codes(project, [record for record in records if record.spans])
        yield from records


def _posts_with(posts: QuerySet[Post], found: dict[int, list[dict[str, Any]]], flags: bool) -> Iterator[Record]:
    fields = ("pk", "key", "text", "drug", "date", "source", "author", "side_effect", "extra")
    for pk, key, text, drug, day, source, author, flag, extra in posts.order_by("pk").values_list(*fields):
        for version in found.get(pk, ({},)):
            record = Record(key, text, drug=drug, source=source, author=author, extra=extra or {}, **version)
            record.date, record.side_effect = day.isoformat() if day else "", flag if flags else None
            yield record


def _add_codes(project: Project, records: list[Record]) -> None:
    """Give spans without a concept that of their phrase, and say which those are."""
    if records:
        coded, names = with_codes(project, [(record.text, record.spans or []) for record in records])
        for record, spans in zip(records, coded, strict=True):
            record.guessed = tuple(at for at, span in enumerate(record.spans or ()) if span.code != spans[at].code)
            record.spans, record.names = spans, names


def _is_run(ids: list[int]) -> bool:
    return ids[-1] - ids[0] == len(ids) - 1


def _gold(posts: QuerySet[Post]) -> dict[int, list[dict[str, Any]]]:
    own, settled = defaultdict(list), {}
    done = Annotation.objects.filter(post__in=posts, status=Status.DONE).order_by("annotator")
    for pk, annotator, adjudicated in done.values_list("post", "annotator", "adjudicated"):
        if adjudicated:
            settled[pk] = annotator
        else:
            own[pk].append(annotator)
    return {
        pk: [{"spans": (spans or []), "covers": covers, "annotator": settled.get(pk) or _together(own[pk])}]
        for pk, spans, covers in posts.filter(gold__isnull=False).values_list("pk", "gold", "gold_covers")
    }


def _together(names: list[str]) -> str:
    joint = JOINT.join(names)
    return joint if len(joint) <= 150 else f"{len(names)} annotators"


def _everyone(posts: QuerySet[Post]) -> dict[int, list[dict[str, Any]]]:
    found = defaultdict(list)
    done = Annotation.objects.filter(post__in=posts, status=Status.DONE).order_by("adjudicated", "annotator")
    for pk, name, adjudicated, spans, covers in done.values_list("post", "annotator", "adjudicated", "spans", "covers"):
        found[pk].append({"spans": spans, "covers": covers, "annotator": name, "adjudicated": adjudicated})
    return found


def _model(posts: QuerySet[Post]) -> dict[int, list[dict[str, Any]]]:
    suggestions = Suggestion.objects.filter(post__in=posts, spans__isnull=False)
    return {
        pk: [
            {
                "spans": [replace(s, origin=MODEL) for s in (spans or [])],
                "covers": covers,
                "annotator": name,
                "by_model": True,
            }
        ]
        for pk, spans, covers, name in suggestions.values_list("post", "spans", "covers", "model")
    }


_READERS = {GOLD: _gold, ALL: _everyone, MODEL: _model}
