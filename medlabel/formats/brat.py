"""Read brat's standoff files: a .txt for each post, and an .ann beside it or in a sibling folder."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from medlabel.errors import UserError
from medlabel.formats import credit, encoding, labels, rows
from medlabel.formats.account import FileAccount, Item, Notice, Problem
from medlabel.formats.limits import MAX_ROW_LENGTH
from medlabel.formats.options import ReadOptions
from medlabel.formats.records import DETAILS, Record, Source
from medlabel.formats.standoff import joined, pieces_of, read_standoff
from medlabel.formats.tables import cell_text, read_rows

_SPANS, _CODES, _NAMED_CODES, _UNKNOWN = "spans", "codes", "named codes", "unknown"
# CADEC's files of concepts: "TT1<tab>10037844 6 10<tab>rash", or with "271807003 | Rash |" for the code.
_CODE_LINE = re.compile(r"T+\d+\s+(\S.*?)[\s|]\s*(\d{1,9} \d{1,9}(?:;\d{1,9} \d{1,9})*)(?:\t.*| {2}.*| \D.*|)")
_MISSING = "Its .txt file is missing. brat's files come in pairs."
_CODE = re.compile(r"C?\d{5,}")


def _path(source: Source) -> PurePosixPath:
    return PurePosixPath(source.container, source.name)


def read(
    documents: Sequence[Source], standoffs: Sequence[Source], indexes: Iterable[Source], options: ReadOptions
) -> Iterator[Item]:
    """Read each text with its .ann files, if it has any."""
    account = FileAccount((documents or standoffs)[0].container or (documents or standoffs)[0].name, "brat")
    yield account
    reader = _Reader(options, account)
    known: dict[PurePosixPath, Mapping[str, Any]] = {}
    for index in indexes:
        try:
            with index.open() as file:
                entries = read_rows(file, index.name, ())
                known |= {_path(index).parent / cell_text(row.cells.get("file")): row.cells for row in entries}
        except UserError as error:
            yield Problem(index.container, 0, str(error))
    yield from reader.pair(documents, standoffs)
    for text in documents:
        try:
            yield from reader.records(text, known.get(_path(text), {}))
        except UserError as error:
            yield Problem(text.container, reader.last.name, str(error))


class _Reader:
    def __init__(self, options: ReadOptions, account: FileAccount) -> None:
        self.options, self.account = options, account
        self.spans: dict[Source, list[Source]] = defaultdict(list)  # each text's files
        self.codes: dict[Source, Source] = {}
        self.namesakes: dict[str, list[Source]] = defaultdict(list)
        self.last: Source  # the file that a problem is in

    def pair(self, documents: Sequence[Source], standoffs: Sequence[Source]) -> Iterator[Item]:
        """Find each .ann file's text: beside it, or else in a folder beside its own."""
        for text in documents:
            self.namesakes[_path(text).stem].append(text)
        beside = {_path(text).with_suffix(""): text for text in documents}
        apart: dict[PurePosixPath, list[tuple[Source, Source]]] = defaultdict(list)
        for standoff in standoffs:
            path = _path(standoff)
            if own := beside.get(path.with_suffix("")):
                self.spans[own].append(standoff)
                continue
            every = self.namesakes[path.stem]
            near = [text for text in every if _path(text).parent.parent == path.parent.parent] or every
            if len(near) == 1:
                apart[path.parent].append((near[0], standoff))
            else:
                yield Problem(standoff.container, standoff.name, _MISSING)
        contents = {folder: self._contents(pairs) for folder, pairs in apart.items()}
        coded = _CODES if _CODES in contents.values() else _NAMED_CODES
        for folder, pairs in apart.items():
            if contents[folder] == _SPANS:
                for text, standoff in pairs:
                    self.spans[text].append(standoff)
            elif contents[folder] == coded and not any(text in self.codes for text, _ in pairs):
                self.codes.update(pairs)
            elif contents[folder] == _UNKNOWN:
                yield Notice(str(folder), 0, "Folders left out, as their .ann files are not in brat's format")
            else:
                yield Notice(str(folder), 0, "Folders of concepts left out, as a span takes its code from one folder")

    def _contents(self, pairs: list[tuple[Source, Source]]) -> str:
        """Say what a folder's .ann files hold, from the first line that is no note."""
        try:
            lines = (line.strip() for _, file in pairs for line in self._text(file).splitlines())
            first = next((line for line in lines if line and not line.startswith("#")), "")
        except UserError:
            return _UNKNOWN
        if (match := _CODE_LINE.fullmatch(first[:1000])) and (first.startswith("TT") or _CODE.match(match[1])):
            return _NAMED_CODES if "|" in first else _CODES
        return _SPANS if not first or re.match(r"[TREAMN*]\d*\s+\S+ ", first) else _UNKNOWN

    def _text(self, source: Source) -> str:
        self.last = source
        with source.open() as file:
            chosen = self.options.encoding or encoding.detect(file, source.name)
            if chosen != "utf-8" or not self.account.encoding:
                self.account.encoding = chosen
            with encoding.opened(file, source.name, chosen) as text:
                return text.read(MAX_ROW_LENGTH).replace("\0", "\ufffd")  # far more than the longest post needs

    def records(self, source: Source, about: Mapping[str, Any]) -> list[Record]:
        text, standoffs = self._text(source), self.spans.get(source, [])
        post = Record(cell_text(about.get("id", _path(source).stem)), text, file=source.container, row=source.name)
        for name in DETAILS:
            setattr(post, name, cell_text(about.get(name)))
        post.side_effect = labels.flag(about, "side_effect")
        namesakes = self.namesakes[_path(source).stem]
        copies = [other for other in namesakes[:20] if other != source and other in self.spans] if standoffs else []
        several = len(standoffs) > 1 or any(self._text(other) == text for other in copies)
        records = []
        for standoff in standoffs:
            record = replace(post, annotator=_path(standoff).parent.name if several else "")
            read_standoff(record, self._text(standoff))
            if source in self.codes:
                _add_codes(record, self._text(self.codes[source]))
            if about.get("has_statements") and record.statements is None:
                record.statements = []
            if not credit.restore(record, about) and not record.spans:
                record.spans = None
                record.statements = record.statements or None
                record.note(rows.UNSURE, not about and not record.statements)
            records.append(record)
        return records or [post]


def _add_codes(record: Record, content: str) -> None:
    """Give each span the first code that is listed for its offsets."""
    codes: dict[tuple[int, int], str] = {}
    names = {}
    for line in filter(str.strip, content.splitlines()):
        match = _CODE_LINE.fullmatch(line.strip()[:1000])
        if not match:
            record.note("Lines of concepts left out, as they cannot be read", not line.startswith("#"))
        elif code := _CODE.match(match[1]):
            names[code[0]] = "".join(match[1].split("|")[1:2]).strip()
            for piece in joined(record.text, pieces_of(match[2])):
                codes.setdefault(piece.edges, code[0])
    record.spans = [replace(span, code=span.code or codes.get(span.edges, "")) for span in record.spans or ()]
    record.names = {**names, **record.names}
