"""brat's standoff files: a .txt for each post, and an .ann beside it."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from tempfile import TemporaryFile
from typing import Any
from urllib.parse import quote, unquote

from medlabel.errors import UserError
from medlabel.formats import credit, rows
from medlabel.formats.account import Item, Notice, Problem
from medlabel.formats.encoding import opened
from medlabel.formats.jsonl import dumped
from medlabel.formats.limits import MAX_ROW_LENGTH
from medlabel.formats.records import Record, Source, details
from medlabel.formats.tables import read_rows
from medlabel.text.classes import LABELS
from medlabel.text.spans import IMPORTED, Span

# What brat's files cannot say about each post that we export: its exact id, who labelled it, whether it is done.
INDEX = "medlabel.jsonl"

_SPAN = re.compile(r"(T\S*)\t(\S+) (\d{1,9} \d{1,9}(?:;\d{1,9} \d{1,9})*)(?:\t(.*))?")
_CODE = re.compile(r"N\S*\t\S+ (T\S*) [^:\s]*:(\S+)(?:\t(.*))?")
_LINE = re.compile(r"\S(?:[^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]*\S)?")


def read(documents: Sequence[tuple[Source, Source | None]], indexes: Iterable[Source]) -> Iterator[Item]:
    """Read each text with its .ann file, if it has one."""
    known: dict[str, Mapping[str, Any]] = {}
    for index in indexes:
        with index.open() as file:
            folder = PurePosixPath(index.name).parent
            known |= {str(folder / str(r.cells.get("file"))): r.cells for r in read_rows(file, index.name, ())}
    for text, standoff in documents:
        try:
            yield from _document(text, standoff, known.get(text.name, {}))
        except UserError as error:
            yield Problem(text.container, (standoff or text).name, str(error))


def _content(source: Source) -> str:
    with source.open() as file, opened(file, source.name) as text:
        return text.read(MAX_ROW_LENGTH).replace("\0", "\ufffd")  # far more than the longest post needs


def _document(source: Source, standoff: Source | None, about: Mapping[str, Any]) -> Iterator[Item]:
    text, file = _content(source), source.container
    cells = {"id": PurePosixPath(source.name).stem, **about, "text": text, "file": None, "origin": None}
    record = rows.Layout(file, [{"id": "", "text": ""}], {}).record(0, cells)
    record.row = source.name
    entries = re.split(r"\r\n?|\n", _content(standoff)) if standoff else []
    try:
        record.spans, record.names, split = _spans(text, entries)
    except UserError:
        if "\r\n" not in text:
            raise
        record.text = text.replace("\r\n", "\n")  # Windows rewrote the line ends after the spans were drawn
        record.spans, record.names, split = _spans(record.text, entries)
    yield from [Notice(file, source.name, "Discontinuous spans split into their pieces")] * split
    if any(entry[:1] in ("R", "E", "A", "M", "*", "#") for entry in entries):
        yield Notice(file, source.name, "Posts whose relations, events, attributes or notes were left out")
    if not credit.restore(record, about) and not record.spans:
        record.spans = None
        if standoff and not about:
            yield Notice(file, source.name, rows.UNSURE)
    yield record


def _spans(text: str, entries: list[str]) -> tuple[list[Span], dict[str, str], int]:
    """Return the spans, their concepts' names, and how many spans were discontinuous."""
    concepts = [match for entry in entries if (match := _CODE.fullmatch(entry))]
    codes = {match[1]: unquote(match[2]) for match in reversed(concepts)}
    spans, split = [], 0
    for number, entry in enumerate(entries, 1):
        if match := _SPAN.fullmatch(entry.strip()):
            edges = sorted(tuple(map(int, piece.split())) for piece in match[3].split(";"))
            pieces = [Span(start, end, match[2], IMPORTED, codes.get(match[1], "")) for start, end in edges]
            found = "".join(text[piece.start : piece.end] for piece in pieces)
            if match[4] and "".join(found.split()) != "".join(match[4].split()):
                raise UserError(
                    f"The span on line {number} does not hold the words quoted for it. Was the text edited?"
                )
            joined = _joined(text, pieces)
            spans += joined
            split += len(joined) > 1
        elif entry.strip() and not re.match(r"[REAMN#*]\S*\t", entry):
            raise UserError(f"Line {number} is not a brat annotation, such as “T1<tab>SD 0 4<tab>rash”.")
    return spans, {unquote(match[2]): match[3] or "" for match in concepts}, split


def _joined(text: str, pieces: list[Span]) -> list[Span]:
    """Join pieces that only white space parts: that is how brat writes a span across a line break."""
    result = pieces[:1]
    for piece in pieces[1:]:
        if text[result[-1].end : piece.start].strip():
            result.append(piece)
        else:
            result[-1] = replace(result[-1], end=piece.end)
    return result


class _Pipe(io.RawIOBase):
    """Holds what zipfile has written until it is sent."""

    def __init__(self) -> None:
        self.chunks: list[bytes] = []

    def write(self, data: Any) -> int:
        self.chunks.append(bytes(data))
        return len(data)

    def drain(self) -> bytes:
        data, self.chunks = b"".join(self.chunks), []
        return data


def write(records: Iterable[Record]) -> Iterator[bytes]:
    pipe = _Pipe()
    with TemporaryFile() as index, zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("annotation.conf", "\n".join(["[entities]", *LABELS, "[relations]\n[events]\n[attributes]\n"]))
        for number, record in enumerate(records, 1):
            stem = f"{number:06}-{re.sub(r'[^A-Za-z0-9._-]', '_', record.id)[:60]}"
            # The mark that a reader strips must not be the text's own first character.
            archive.writestr(f"{stem}.txt", "\ufeff" * record.text.startswith("\ufeff") + record.text)
            archive.writestr(f"{stem}.ann", "".join(_entries(record)))
            about = {"file": f"{stem}.txt", "id": record.id}
            index.write(dumped(about | credit.stamped(record) | details(record)))
            yield pipe.drain()
        index.seek(0)
        with archive.open(INDEX, "w") as entry:
            entry.writelines(index)
    yield pipe.drain()


def _entries(record: Record) -> Iterator[str]:
    for number, span in enumerate(record.spans or (), 1):
        pieces = list(_LINE.finditer(record.text, span.start, span.end))
        edges = ";".join(f"{piece.start()} {piece.end()}" for piece in pieces)
        yield f"T{number}\t{span.label} {edges}\t{' '.join(piece[0] for piece in pieces)}\n"
        if span.code:
            name = " ".join(record.names.get(span.code, "").split())
            yield f"N{number}\tReference T{number} Concept:{quote(span.code, safe=':')}\t{name}\n"
