"""Where the rows of a file hold their labels: a span or a statement in each row, lists of them, or tagged tokens."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from medlabel.errors import UserError
from medlabel.formats import columns, conll, credit, labels, offsets
from medlabel.formats.records import Record
from medlabel.formats.tables import cell_text
from medlabel.text.spans import MODEL, Span

Cells = Mapping[str, Any]

_LISTS = ("label", "labels", "entities", "spans")
_CLASSES = ("label", "class", "tag", "entity_type", "type", "category", "entity")
_EDGES = (
    *(("start", "end"), ("begin", "end"), ("start_offset", "end_offset"), ("start_char", "end_char")),
    *(("span_start", "span_end"), ("char_start", "char_end"), ("start_index", "end_index"), ("start_pos", "end_pos")),
)
_QUOTES = ("words", "extraction", "span", "span_text", "mention", "quote", "entity_text", "phrase", "surface")
_CODES = ("code", "meddra_code", "meddra_id", "pt_code", "llt_code", "concept_id", "cui", "snomed_code")
_CONCEPTS = ("concept", "meddra_term", "meddra_pt", "concept_name", "preferred_term", "pt_name")
_TAGS = ("ner_tags", "tags", "labels", "label", "ner", "bio_tags", "ner_labels")
# Our own keys, which say who made the labels and what they cover.
_ABOUT = frozenset(
    {"annotator", "adjudicated", "origin", "origins", "covers", "concepts", "guessed_codes", "statements", "checks"}
)
_OF_A_STATEMENT = ("kind", "drug", "drug_start", "drug_end", "who", "overall", "stopped", "confidence", "checked")
_BLANKS = ("", "-", "na", "n/a", "nan", "none", "null")
_REWRITTEN = re.compile(r"[\d\W]+|\d+-[A-Za-z]{3}(-\d+)?|[A-Za-z]{3}-\d+|[\d:]+ [AP]M|TRUE|FALSE|#NAME\?")
_LOOKS_LIKE_LABELS = re.compile(
    r"(^|[_.])(labels?|tags?|annotations?|entities|spans?|cats|ner|relations|decision|ad[re]s?\d*|"
    r"start_char|start_offset|char_start|offsets)$|^(class|accept|side_effect)$"
)


class LabelColumns:
    def __init__(self, file: str, names: Sequence[str], head: Sequence[Cells], mapped: Mapping[str, str]) -> None:
        self._mapped = mapped
        self.edges = next((edges for edges in _EDGES if set(edges) <= set(names)), ())
        # A treatment has a start, an end and a type too, but those are no offsets.
        counted = self.edges and any(re.fullmatch(r"\d{1,3}(\.0)?", cell_text(row.get(self.edges[0]))) for row in head)
        self.of_statements = (
            bool(counted or "drug_start" in names) and {"kind", "drug"} <= set(names) and "label" not in names
        )
        self.quote = _among(_QUOTES, names) or (_quoting(names, head, self.edges) if counted else "")
        if not self.edges and not any(_is_in_another_cell(self.quote, row) for row in head):
            self.quote = ""
        classes = _CLASSES if counted or self.quote else _CLASSES[:3] if self.edges else ()
        self.span_class = "" if self.of_statements else _among(classes, names)
        self.code, self.concept = _among(_CODES, names), _among(_CONCEPTS, names)
        self.tokens = next((name for name in ("tokens", "words") if _lists(name, head, str)), "")
        self.tags = next((name for name in _TAGS if self.tokens and _lists(name, head, str | int)), "")
        self.span_list = ""
        self._categories = {name for name in _LISTS if _lists_categories(name, head)}
        self.used = set(_ABOUT)
        if self.tags:
            self.span_class = ""
            self.used |= {self.tokens, self.tags}
        elif self.span_class or self.of_statements:
            self.used |= {*self.edges, self.span_class, self.quote, self.code, self.concept, "guessed_code"}
            self.used |= {*_OF_A_STATEMENT} if self.of_statements else set()
        else:
            self.span_list = next((n for n in _LISTS if any(self._is_usual_list(n, row) for row in head)), "")
            self.span_list = self.span_list or next((n for n in names if any(self._holds(n, row) for row in head)), "")
            self.used |= {self.span_list}
            _refuse_a_token_in_each_row(file, names, head)
        self.used.discard("")
        # Whether offsets count in the text, which then cannot be joined to a title.
        self.present = bool(self.span_list or self.span_class or self.of_statements or "statements" in names)

    def _holds(self, name: str, cells: Cells) -> bool:
        return name not in _ABOUT and "." not in name and labels.holds_spans(cells.get(name))

    def _is_usual_list(self, name: str, cells: Cells) -> bool:
        return name in _LISTS and name not in self._categories and labels.is_list(cells.get(name))

    def takes(self, name: str, cells: Cells) -> bool:
        """Tell whether a column that the first rows lacked, or left blank, is the list of spans."""
        if self.span_list or self.span_class or self.of_statements or self.tags:
            return name in self.used
        if self._holds(name, cells) or self._is_usual_list(name, cells):
            self.span_list = name
            self.used.add(name)
        return name in self.used

    def has_offsets(self, cells: Cells) -> bool:
        return bool(cells.get(self.span_list) or cells.get("statements") or cells.get("checks"))

    def read(self, record: Record, cells: Cells) -> None:
        origin = labels.origin_of(cells.get("origin"))
        record.by_model = origin == MODEL
        if self.tags:
            self._read_tags(record, cells, origin)
        elif self.span_class:
            self._read_span(record, cells, origin)
        elif self.of_statements:
            self._read_statement(record, cells, origin)
        elif cells.get(self.span_list) not in (None, ""):
            record.spans = labels.parse_spans(record, labels.as_list(cells[self.span_list]), origin)
            if cells.get("concepts"):
                record.spans, record.names = labels.with_concepts(record.spans, labels.as_list(cells["concepts"]))
        if cells.get("statements") not in (None, ""):
            if not labels.is_list(cells["statements"]):
                raise UserError("Write statements as a list, which is empty if the post has none.")
            record.statements = [labels.parse_statement(each, origin) for each in labels.as_list(cells["statements"])]
        if isinstance(cells.get("checks"), list):
            record.checks = list(map(labels.parse_check, cells["checks"]))
        if record.spans is not None or record.statements is not None:
            credit.read(record, cells)

    def _offsets(self, cells: Cells) -> tuple[str, str]:
        start, end = (cell_text(cells.get(edge)).strip() for edge in self.edges or ("", ""))
        return ("", "") if start.casefold() in _BLANKS and end.casefold() in _BLANKS else (start, end)

    def _words(self, record: Record, cells: Cells, start: int, end: int) -> str:
        """Return the row's quote, unless it is a number or a date, which a spreadsheet may have rewritten."""
        words = cell_text(cells.get(self.quote)).strip()
        there = record.text[max(start, 0) : max(end, 0)]
        return "" if _REWRITTEN.fullmatch(words) and there and not there.isalpha() else words

    def _read_span(self, record: Record, cells: Cells, origin: str) -> None:
        label, code = (cell_text(cells.get(key)).strip() for key in (self.span_class, self.code))
        code = "" if labels.flag(cells, "guessed_code") or code.casefold() in _BLANKS else code
        start, end = self._offsets(cells)
        quoted = cell_text(cells.get(self.quote)).strip().casefold() not in _BLANKS
        if start or end or quoted or label.casefold() not in (*_BLANKS, "o", "noade", "no_adr"):
            edges = (labels.offset(start), labels.offset(end)) if start or end or not quoted else (-1, -1)
            span = Span(*edges, label, origin, code)
            record.spans = [offsets.on_quote(record, span, self._words(record, cells, *edges))]
            record.names = {code: cell_text(cells.get(self.concept)).strip()} if code else {}
        elif _is_finished(cells):
            record.spans = []

    def _read_statement(self, record: Record, cells: Cells, origin: str) -> None:
        if any(self._offsets(cells)) or cell_text(cells.get("kind")).strip():
            start, end = self._offsets(cells)
            ours = {"start": start, "end": end, "code": cells.get(self.code), "name": cells.get(self.concept)}
            each = labels.parse_statement({**cells, **ours}, origin)
            record.statements = [offsets.on_quote(record, each, self._words(record, cells, each.start, each.end))]
        elif _is_finished(cells):
            record.statements = []

    def _read_tags(self, record: Record, cells: Cells, origin: str) -> None:
        tokens = [cell_text(token) for token in labels.as_list(cells.get(self.tokens))]
        record.text, places = conll.placed(tokens, record.text)
        if cells.get(self.tags) in (None, ""):
            return
        tags = [self._tag(tag) for tag in labels.as_list(cells[self.tags])]
        if len(tags) != len(tokens):
            raise UserError(f"It has {len(tokens)} tokens but {len(tags)} tags.")
        record.spans = conll.spans_of(places, tags, origin)

    def _tag(self, tag: Any) -> str:
        typed = cell_text(tag)
        if typed.isdigit() and typed != "0" and typed not in self._mapped:
            raise UserError(
                f"The tag {typed} is a number, and the file does not name it. Map each, such as 1=B-SD 2=I-SD."
            )
        return self._mapped.get(typed, "O") if typed.isdigit() else typed


def looks_like_labels(name: str, head: Sequence[Cells]) -> bool:
    cells = [cell for row in head if (cell := row.get(name)) not in (None, "", [], {})]
    offsets_alone = any(isinstance(cell, list) and isinstance(cell[0], list) for cell in cells)
    return bool(cells) and bool(_LOOKS_LIKE_LABELS.search(name) or offsets_alone or any(map(labels.holds_spans, cells)))


def _is_finished(cells: Cells) -> bool:
    return "annotator" not in cells or any(cells.get(key) for key in ("annotator", "origin", "covers"))


def _among(wanted: Sequence[str], names: Sequence[str]) -> str:
    return next(iter(columns.usual(wanted, names)), "")


def _lists(name: str, head: Sequence[Cells], kind: Any) -> bool:
    """Tell whether a column holds lists of plain values."""
    for cell in (row.get(name) for row in head):
        try:
            if labels.is_list(cell) and (values := labels.as_list(cell)):
                return all(isinstance(value, kind) for value in values)
        except UserError:
            return False
    return False


def _lists_categories(name: str, head: Sequence[Cells]) -> bool:
    """Tell whether a column classes whole posts, as ["ADE"] does."""
    return _lists(name, head, str) and not any(labels.holds_spans(row.get(name)) for row in head)


def _is_in_another_cell(name: str, row: Cells) -> bool:
    words = cell_text(row.get(name)).strip().casefold()
    others = (cell.strip().casefold() for cell in row.values() if isinstance(cell, str))
    return bool(words) and any(words in cell and words != cell for cell in others)


def _quoting(names: Sequence[str], head: Sequence[Cells], edges: Sequence[str]) -> str:
    """Return a column whose cells are mostly as long as their spans, and are found in another cell of their row."""

    def quotes(name: str, row: Cells) -> bool:
        words, (start, end) = row.get(name), (cell_text(row.get(edge)) for edge in edges)
        if not (isinstance(words, str) and start.isdecimal() and end.isdecimal() and len(start + end) < 20):
            return False
        return len(words) == int(end) - int(start) > 2 and _is_in_another_cell(name, row)

    free = [name for name in names if name not in (*columns.usual(columns.KNOWN["drug"], names), *_CONCEPTS)]
    return next((name for name in free if 2 * sum(quotes(name, row) for row in head) > len(head)), "")


def _refuse_a_token_in_each_row(file: str, names: Sequence[str], head: Sequence[Cells]) -> None:
    for name in names:
        if conll.are_tags([cell_text(row.get(name)).strip() for row in head], bare=False):
            raise UserError(
                f"{file} has a token and its tag in each row. Save those two columns as CoNLL, with a tab between "
                "them and a blank line after each sentence."
            )
