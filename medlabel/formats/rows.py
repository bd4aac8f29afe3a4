"""Posts from rows: of a table, of JSONL or of a JSON list."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from medlabel.errors import UserError
from medlabel.formats import columns, credit, labels, offsets
from medlabel.formats.account import KEPT, Column, FileAccount, Item, Notice, Problem, Skipped
from medlabel.formats.checks import EMPTY
from medlabel.formats.records import FIELDS, Record
from medlabel.formats.tables import HEAD, Row, cell_text
from medlabel.text.spans import MODEL, Span

UNSURE = "Posts without spans read as unlabelled, as the file does not say whether anyone finished them"

RowReader = Callable[[int, Mapping[str, Any]], Iterable[Item]]

_LISTS = ("label", "labels", "entities", "spans")
_CLASSES = ("label", "class", "tag", "entity_type", "type", "category", "entity")
_EDGES = (("start", "end"), ("begin", "end"), ("start_offset", "end_offset"), ("start_char", "end_char"))
_NOBODY = frozenset({"[deleted]", "[removed]", "anonymous", "anon", "guest", "unknown", "n/a", "na", "nan", "null"})
_ABOUT_LABELS = (
    "start end words annotator adjudicated origin origins covers concepts code concept guessed_code guessed_codes "
    "side_effect stamp"
)
_NOT_KEPT = frozenset({*FIELDS, *_ABOUT_LABELS.split(), *columns.KNOWN["author"], "label"})
# Columns that name a person are never kept, even beside the one that is read as the author.
_PERSONAL = re.compile(
    r"(^|_)(author|user|username|email|e_mail|phone|address|(full|first|last|sur)_?name)(_|$)|^name$"
)


class Layout:
    """How the rows of one file are read."""

    def __init__(self, file: str, head: Sequence[Mapping[str, Any]], wanted: Mapping[str, str]) -> None:
        self.file = file
        self.names = list({name: None for cells in head for name in cells})
        if "annotation_id" in self.names:  # Label Studio's short exports add their own row number and day
            own = {"id": "post_id"} if "post_id" in self.names else {}
            wanted = {**own, "date": "date" if "date" in self.names else "", **wanted}
        self.chosen = columns.choose(file, self.names, head, wanted)
        self.keys = [self.chosen.get(field, field) for field in FIELDS]
        self.edges = next((edges for edges in _EDGES if set(edges) <= set(self.names)), ())
        # A treatment has a start, an end and a type too, but those are no offsets.
        counted = self.edges and any(re.fullmatch(r"\d{1,3}(\.0)?", cell_text(row.get(self.edges[0]))) for row in head)
        classes = _CLASSES if counted else _CLASSES[:3] if self.edges else ()
        self.span_class = next((name for name in classes if name in self.names), "")
        lists = (name for name in _LISTS if any(_is_list(cells.get(name)) for cells in head))
        plain = any(isinstance(cell := cells.get("label"), str) and cell.strip() for cells in head)
        self.span_list = "" if self.span_class else next(lists, "" if plain else "label")
        self.used = _NOT_KEPT | {*self.chosen.values(), self.span_class, self.span_list}
        if self.span_class:
            self.used |= {*self.edges}

    def record(self, number: int, cells: Mapping[str, Any]) -> Record:
        if self.keys[0] not in cells:
            raise UserError(f"It has no “{self.keys[0]}”.")
        text, key, drug, date, source, author, parent = [
            cell if type(cell := cells.get(column, "")) is str else _plain(column, cell) for column in self.keys
        ]
        record = Record(key.strip(), text, parent=parent.strip(), file=self.file, row=number)
        record.drug, record.date, record.source = drug.strip(), date.strip(), source.strip()
        if author and author.strip().casefold() not in _NOBODY:  # the findings would count them all as one person
            record.author = author.strip()
        span_list = self.span_list
        if not self.used.issuperset(cells):
            if not self.span_class and not cells.get(span_list):  # the first rows may not show the spans' key
                span_list = next((key for key in _LISTS if _holds_spans(cells.get(key))), span_list)
            kept = (key for key in cells if key != span_list and self._keeps(key))
            record.extra = {key: cells[key] for key in kept if cells[key] not in (None, "")}
        if "side_effect" in cells:
            record.side_effect = labels.flag(cells, "side_effect")
        if "origin" in cells:
            record.by_model = labels.origin_of(cells["origin"]) == MODEL
        if self.span_class:
            self._read_span(record, cells)
        elif cells.get(span_list) not in (None, ""):
            _read_list(record, cells, span_list)
        if record.spans is not None:
            credit.read(record, cells)
        return record

    def _keeps(self, column: str) -> bool:
        return column not in self.used and not _PERSONAL.search(column)

    def _read_span(self, record: Record, cells: Mapping[str, Any]) -> None:
        start, end, label, code = (cell_text(cells.get(k)).strip() for k in (*self.edges, self.span_class, "code"))
        code = "" if labels.flag(cells, "guessed_code") else code
        if start or end or label:
            span = Span(labels.offset(start), labels.offset(end), label, labels.origin_of(cells.get("origin")), code)
            words = cell_text(cells.get("words"))
            # A spreadsheet that saves the file again may have rewritten a number or a date among the words.
            record.spans = [offsets.on_quote(record.text, span, words) if words.replace(" ", "").isalpha() else span]
            record.names = {code: cell_text(cells.get("concept")).strip()} if code else {}
        elif "annotator" not in cells or any(cells.get(key) for key in ("annotator", "origin", "covers")):
            record.spans = []


def _read_list(record: Record, cells: Mapping[str, Any], key: str) -> None:
    spans = labels.parse_spans(record.text, labels.as_list(cells[key]), labels.origin_of(cells.get("origin")))
    if cells.get("concepts"):
        spans, record.names = labels.with_concepts(spans, labels.as_list(cells["concepts"]))
    record.spans = spans


def _holds_spans(cell: Any) -> bool:
    if isinstance(cell, str):
        return bool(re.match(r"\s*\[\s*[\[({]", cell))
    return isinstance(cell, list) and bool(cell) and isinstance(cell[0], list | dict)


def _plain(column: str, cell: Any) -> str:
    if isinstance(cell, dict) and column in columns.KNOWN["author"]:  # as Twitter's files give a user
        cell = cell.get("id", cell.get("name"))
    if isinstance(cell, list | dict):
        raise UserError(f"Its “{column}” holds several values. Give one, or choose another column.")
    return cell_text(cell)


def _is_list(cell: Any) -> bool:
    return isinstance(cell, list) or (isinstance(cell, str) and cell.lstrip().startswith("["))


def peek(rows: Iterable[Row]) -> tuple[list[Row], Iterator[Row]]:
    """Return the first rows that hold something, and all the rows."""
    rows = iter(rows)
    head = list(islice(rows, HEAD))
    return [row for row in head if row.cells], chain(head, rows)


def read(layout: Layout, rows: Iterable[Row], items: RowReader | None = None) -> Iterator[Item]:
    """Turn rows into records. A tool's format passes `items`, its own way of reading one row."""
    file = layout.file
    uses = {name: field for field, name in layout.chosen.items()}
    listed = [Column(name, uses.get(name, KEPT)) for name in layout.names]
    yield FileAccount(file, columns=listed, chosen=layout.chosen)
    if layout.names and not layout.chosen.get("text"):
        raise UserError(f"No column of {file} looks like posts. Choose the text among: {columns.listed(layout.names)}.")
    if "label" in layout.names and not (layout.span_class or layout.span_list):
        yield Notice(file, 0, "Files whose label column was left out, as it holds no spans")
    for number, cells, problem in rows:
        if problem:
            yield Problem(file, number, problem)
        elif not cells:
            yield Skipped(file, number, EMPTY)
        else:
            try:
                yield from items(number, cells) if items else (layout.record(number, cells),)
            except UserError as error:
                yield Problem(file, number, str(error))
