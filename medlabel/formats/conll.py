"""CoNLL: a token and its tag on each line. Reads IOB1, IOB2, BIOES and bare classes, and writes IOB2."""

import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import IO

from medlabel.formats.account import Item, Problem
from medlabel.formats.encoding import lines
from medlabel.formats.records import Record
from medlabel.text.classes import OUTSIDE
from medlabel.text.spans import IMPORTED, MODEL
from medlabel.text.tokens import bio_tags, sentences, spans_from_tags, tokenise

_DOCUMENT = "-DOCSTART-"
# CoNLL has no place for an origin, so a model's output opens with a line that most readers skip as a document's start.
_BY_MODEL = f"{_DOCUMENT}MODEL"
_TAG = re.compile(r"O|[BIESLU]-\S+")
_BARE = re.compile(r"[A-Z_]+")

Sentence = list[tuple[int, list[str]]]  # each line's number and columns


def looks_like(head: Sequence[str]) -> bool:
    rows = [line.split() for line in head if line.strip() and not line.startswith("#")]
    return bool(rows) and all(len(row) > 1 and _TAG.fullmatch(row[-1]) for row in rows)


def read(file: IO[bytes], name: str) -> Iterator[Item]:
    """Each document is a post. In a file that is not parted into documents, each sentence is."""
    marks = Counter(line.split()[0] for line in lines(file, name) if line.startswith(_DOCUMENT))
    parted = marks[_DOCUMENT] > 1
    seen: Counter[int] = Counter()
    for post in _posts(lines(file, name), parted):
        item = _record(name, post, MODEL if marks[_BY_MODEL] else IMPORTED)
        if isinstance(item, Record):  # without an id of its own, a repeated sentence would join the first
            digest = zlib.crc32(item.text.encode())
            seen[digest] += 1
            item.id = f"{digest:08x}-{seen[digest]}" if seen[digest] > 1 else ""
        yield item


def _posts(source: Iterable[str], parted: bool) -> Iterator[list[Sentence]]:
    post: list[Sentence] = [[]]
    for number, line in enumerate(source, 1):
        cells = line.split()
        if cells and not cells[0].startswith(_DOCUMENT):
            if not (cells[0].startswith("#") and len(cells) > 2 and not _TAG.fullmatch(cells[-1])):  # a comment
                post[-1].append((number, cells))
        elif (cells or not parted) and post[0]:
            yield post
            post = [[]]
        elif post[-1]:
            post.append([])
    if post[0]:
        yield post


def _record(name: str, post: list[Sentence], origin: str) -> Record | Problem:
    tokens, tags, position = [], [], 0
    for sentence in post:
        closed = True
        for number, cells in sentence:
            tag = cells[-1]
            if len(cells) < 2 or not (_TAG.fullmatch(tag) or _BARE.fullmatch(tag)):
                return Problem(name, number, "A CoNLL line needs a token and then its tag, such as “rash B-SD”.")
            prefix, label = (tag[0], tag[2:]) if tag[1:2] == "-" else ("I", tag)
            tags.append(OUTSIDE if tag == OUTSIDE else ("B-" if closed or prefix in "BSU" else "I-") + label)
            closed = prefix in "ELSU"
            tokens.append((position, position + len(cells[0])))
            position += len(cells[0]) + 1
    text = "\n".join(" ".join(cells[0] for _, cells in sentence) for sentence in post if sentence)
    return Record(
        "", text, spans_from_tags(tokens, tags, origin), by_model=origin == MODEL, file=name, row=post[0][0][0]
    )


def write(records: Iterable[Record]) -> Iterator[bytes]:
    for index, record in enumerate(record for record in records if record.spans is not None):
        if record.by_model and not index:
            yield f"{_BY_MODEL}\t{OUTSIDE}\n\n".encode()
        text, spans = record.text, record.spans or []
        tokens = tokenise(text, spans)
        tags = bio_tags(tokens, spans)
        rows = [f"{text[start:end]}\t{tag}\n" for (start, end), tag in zip(tokens, tags, strict=True)]
        yield "".join("".join(rows[s.start : s.stop]) + "\n" for s in sentences(text, tokens, spans)).encode()
