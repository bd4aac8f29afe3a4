"""CoNLL: a token and its tag on each line. Reads IOB1, IOB2, BIOES and bare classes, and writes IOB2."""

import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, islice

from medlabel.errors import UserError
from medlabel.formats.account import Item, Problem
from medlabel.formats.records import Record
from medlabel.formats.sources import OpenFile
from medlabel.text.classes import OUTSIDE
from medlabel.text.spans import IMPORTED, MODEL, Span
from medlabel.text.tokens import Token, bio_tags, sentences, spans_from_tags, tokenise

UNNAMED_CLASS = "ENTITY"  # of tags that are only B and I

_DOCUMENT = "-DOCSTART-"
# CoNLL has no place for an origin, so a model's output opens with a line that most readers skip as a document's start.
_BY_MODEL = f"{_DOCUMENT}MODEL"
_TAG = re.compile(r"O|[BIESLU]-\S+")
_BARE = re.compile(r"[A-Z][A-Za-z0-9_]*")
_HEADER = re.compile(r"(token|word)s?\s(.*\s)?(\w*_)?(tag|label|ner|bio)s?", re.IGNORECASE)

Sentence = list[tuple[int, list[str]]]  # each line's number and columns


def are_tags(cells: Sequence[str], bare: bool = True) -> bool:
    """Tell whether these are tags. Bare ones, such as B or SD, look like words, so most must then be O."""
    if not bare:
        return all(map(_TAG.fullmatch, cells)) and len(set(cells)) > 1
    if all(map(_TAG.fullmatch, cells)):
        return bool(cells)
    return all(_TAG.fullmatch(cell) or _BARE.fullmatch(cell) for cell in cells) and 4 * cells.count("O") >= len(cells)


def tag_column(head: Iterable[str]) -> int | None:
    """Return the column of tags, counted from the end, or None if the lines are not CoNLL."""
    lines = [line.strip() for line in head if line.strip() and not line.startswith(("#", _DOCUMENT))]
    rows = [line.split() for line in lines if not _HEADER.fullmatch(line)]
    columns = range(-1, -min(map(len, rows), default=0), -1)
    prefixed = (at for at in columns if are_tags([row[at] for row in rows], bare=False))
    if columns and are_tags([row[-1] for row in rows]) and any(row[-1] == OUTSIDE or "-" in row[-1] for row in rows):
        return -1
    return next(prefixed, None)


def placed(tokens: Sequence[str], text: str = "") -> tuple[str, list[Token]]:
    """Return a text with the tokens' offsets in it: the given one if it holds them in order, or else them joined."""
    places: list[Token] = []
    for token in tokens if text else ():
        if (start := text.find(token, places[-1][1] if places else 0)) < 0:
            break
        places.append((start, start + len(token)))
    if len(places) == len(tokens):
        return text, places
    ends = accumulate(len(token) + 1 for token in tokens)
    return " ".join(tokens), [(end - 1 - len(token), end - 1) for token, end in zip(tokens, ends, strict=True)]


def spans_of(tokens: Sequence[Token], tags: Iterable[str], origin: str) -> list[Span]:
    """Return the spans of one sentence, whichever scheme its tags are in."""
    plain, closed = [], True
    for tag in tags:
        if not (_TAG.fullmatch(tag) or _BARE.fullmatch(tag)):
            raise UserError(f"“{tag[:30]}” is not a tag, such as O, B-SD or I-SD.")
        prefix, label = (tag[0], tag[2:] or UNNAMED_CLASS) if re.match(r"[BIESLU](-|$)", tag) else ("I", tag)
        plain.append(OUTSIDE if tag == OUTSIDE else ("B-" if closed or prefix in "BSU" else "I-") + label)
        closed = prefix in "ELSU"
    return spans_from_tags(tokens, plain, origin)


def read(file: OpenFile) -> Iterator[Item]:
    """Each document is a post. In a file that is not parted into documents, each sentence is."""
    column = tag_column(islice(file.lines(), 50)) or -1
    marks = Counter(line.split()[0] for line in file.lines() if line.startswith(_DOCUMENT))
    seen: Counter[int] = Counter()
    for post in _posts(file.lines(), parted=marks[_DOCUMENT] > 1):
        item = _record(file.name, post, column, MODEL if marks[_BY_MODEL] else IMPORTED)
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
            is_comment = cells[0].startswith("#") and len(cells) > 2 and not any(map(_TAG.fullmatch, cells[-2:]))
            if not is_comment and not (number == 1 and _HEADER.fullmatch(line.strip())):
                post[-1].append((number, cells))
        elif (cells or not parted) and post[0]:
            yield post
            post = [[]]
        elif post[-1]:
            post.append([])
    if post[0]:
        yield post


def _record(name: str, post: list[Sentence], column: int, origin: str) -> Record | Problem:
    lines: list[str] = []
    spans, position = [], 0
    for sentence in filter(None, post):
        for number, cells in sentence:
            if len(cells) <= -column or not (_TAG.fullmatch(cells[column]) or _BARE.fullmatch(cells[column])):
                return Problem(name, number, "A CoNLL line needs a token and then its tag, such as “rash B-SD”.")
        line, tokens = placed([cells[0] for _, cells in sentence])
        tokens = [(start + position, end + position) for start, end in tokens]
        spans += spans_of(tokens, (cells[column] for _, cells in sentence), origin)
        lines.append(line)
        position += len(line) + 1
    return Record("", "\n".join(lines), spans, by_model=origin == MODEL, file=name, row=post[0][0][0])


def write(records: Iterable[Record]) -> Iterator[bytes]:
    for index, record in enumerate(record for record in records if record.spans is not None):
        if record.by_model and not index:
            yield f"{_BY_MODEL}\t{OUTSIDE}\n\n".encode()
        text, spans = record.text, record.spans or []
        tokens = tokenise(text, spans)
        tags = bio_tags(tokens, spans)
        rows = [f"{text[start:end]}\t{tag}\n" for (start, end), tag in zip(tokens, tags, strict=True)]
        yield "".join("".join(rows[s.start : s.stop]) + "\n" for s in sentences(text, tokens, spans)).encode()
