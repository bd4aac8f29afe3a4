"""Turning what the files say into what may be stored. The preview and the import share it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from annotate.imports.report import Report
from medlabel.errors import UserError
from medlabel.formats import dates, readers
from medlabel.formats.limits import MAX_POST_LENGTH
from medlabel.formats.masking import mask
from medlabel.formats.records import Columns, Notice, Problem, Record, Source
from medlabel.formats.rows import EMPTY
from medlabel.text.classes import OUTSIDE, parse_label
from medlabel.text.spans import MODEL, Span, trimmed

UNNAMED = "imported"
_LENGTHS = {"id": 255, "drug": 255, "source": 255, "annotator": 150}
_MAX_CODE = 64
_HOST = re.compile(r"https?://(?:[^/@]*@)?([^/?#]*)")


@dataclass(frozen=True)
class Options:
    format: str = ""  # guessed if blank
    columns: dict[str, str] = field(default_factory=dict)  # by field; blank for none, and guessed if left out
    classes: dict[str, str] = field(default_factory=dict)  # a file's class to ours, or to O to leave it out
    annotator: str = ""  # for labels that name nobody
    dates: str = ""  # one of dates.ORDERS, for a file that does not show which
    by_model: bool = False
    mask: bool = True
    skip_bad_rows: bool = False

    def __post_init__(self) -> None:
        readers.import_format(self.format)
        for label in self.classes.values():
            our_class(label)
        if self.dates not in ("", *dates.ORDERS):
            raise UserError(f"“{self.dates}” is not an order of dates. Use {' or '.join(dates.ORDERS)}.")
        if len(self.annotator) > _LENGTHS["annotator"]:
            raise UserError(f"An annotator's name can have up to {_LENGTHS['annotator']} characters.")


def our_class(typed: str) -> str:
    return OUTSIDE if typed.strip().casefold() in ("o", "other") else parse_label(typed)


def foreign_classes(counts: dict[str, int]) -> dict[str, int]:
    return {name: count for name, count in counts.items() if name and not _is_ours(name)}


def _is_ours(name: str) -> bool:
    try:
        our_class(name)
    except UserError:
        return False
    return True


class Checker:
    """Streams the good records of some files, masked and with our classes, and reports on the rest."""

    def __init__(self, options: Options, report: Report) -> None:
        self.options, self.report = options, report
        self.columns: list[Columns] = []
        self._classes = {theirs.strip().casefold(): our_class(ours) for theirs, ours in options.classes.items()}
        self._orders: dict[str, set[str]] = {}  # by file: those under which each of its dates so far is one
        self._ambiguous: dict[str, Problem] = {}
        self._found: Counter[str] = Counter()
        self._masked: set[int] = set()
        self.finished = False

    def records(self, sources: Iterable[Source], limit: int | None = None) -> Iterator[Record]:
        items = readers.read(sources, self.options.format, self.options.columns)
        for item in islice(items, limit):
            if isinstance(item, Record):
                if self._passes(item):
                    yield item
            elif isinstance(item, Problem):
                self.report.problem(item)
            elif isinstance(item, Notice):
                self.report.notice(item)
            else:
                self.columns.append(item)
        self.finished = next(items, None) is None

    def day_first(self) -> dict[str, bool]:
        """Say for each file, once it is read, whether its dates start with the day. Refuse to guess."""
        for file, problem in self._ambiguous.items():
            if len(self._orders[file]) > 1:
                raise UserError(str(problem))
        return {file: dates.DAY_FIRST in orders for file, orders in self._orders.items()}

    def _passes(self, record: Record) -> bool:
        if not record.spans and (not record.text or record.text.isspace()):
            self.report.notice(Notice(record.file, record.row, EMPTY))
            return False
        try:
            self._check_lengths(record)
            if record.spans is not None:
                self._check_labels(record, record.spans)
            if record.date:
                self._check_date(record)
        except UserError as error:
            self.report.problem(Problem(record.file, record.row, str(error)))
            return False
        if record.by_model:
            record.side_effect = None  # a filter's guess must not become what a filter learns from
        if self.options.mask:
            self._mask(record)
        return True

    def _check_lengths(self, record: Record) -> None:
        if len(record.text) > MAX_POST_LENGTH:
            raise UserError(f"The post is longer than the limit of {MAX_POST_LENGTH:,} characters. Split it.")
        if len(record.id) + len(record.drug) + len(record.source) + len(record.annotator) > _LENGTHS["annotator"]:
            for name, limit in _LENGTHS.items():
                if len(getattr(record, name)) > limit:
                    raise UserError(f"Its {name} is longer than {limit} characters. Is the right column chosen?")

    def _check_labels(self, record: Record, spans: list[Span]) -> None:
        self.report.classes.update(span.label[:100] for span in spans)
        record.by_model |= self.options.by_model
        chosen = self.options.annotator.strip()
        if chosen and record.annotator not in ("", chosen):
            self.report.notice(Notice(record.file, record.row, "Rows kept under the annotator that the file names"))
        record.annotator = record.annotator or chosen or UNNAMED
        record.covers = tuple(self._class(label) for label in record.covers)
        record.spans = []
        for span in spans:
            label = self._class(span.label)
            if len(span.code) > _MAX_CODE:
                raise UserError(f"A concept's code is longer than {_MAX_CODE} characters.")
            if label == OUTSIDE:
                self.report.notice(Notice(record.file, record.row, "Spans left out, as their class is mapped to O"))
            else:
                origin = MODEL if record.by_model else span.origin
                record.spans.append(trimmed(record.text, Span(span.start, span.end, label, origin, span.code)))

    def _class(self, theirs: str) -> str:
        key = theirs.strip().casefold()
        if not key:
            raise UserError("A span has no class.")
        if key not in self._classes:
            try:
                self._classes[key] = our_class(theirs[:100])
            except UserError as error:
                raise UserError(f"{error} Map it to one of them, or to O to leave it out.") from error
        return self._classes[key]

    def _check_date(self, record: Record) -> None:
        day_first, month_first = found = dates.readings(record.date)
        if day_first == month_first:
            return
        orders = self._orders.setdefault(record.file, {self.options.dates} if self.options.dates else {*dates.ORDERS})
        fitting = orders & {order for order, day in zip(dates.ORDERS, found, strict=True) if day}
        if not fitting:
            raise UserError(f"The date “{record.date}” is not {min(orders)}, as this file's dates are.")
        self._orders[record.file] = fitting
        message = f"The date “{record.date}” is {day_first} or {month_first}. Choose day-first or month-first dates."
        self._ambiguous.setdefault(record.file, Problem(record.file, record.row, message))

    def _mask(self, record: Record) -> None:
        record.text = mask(record.text, self._found)
        if self._found:
            if (post := hash((record.id, record.text))) not in self._masked:  # a post may have many rows
                self._masked.add(post)
                self.report.masked += self._found
            self._found.clear()
        if record.extra:
            record.extra = _masked(record.extra)
        if link := _HOST.match(record.source):  # the site is the source; the rest of the link finds the writer
            record.source = link[1]


def _masked(value: Any, depth: int = 0) -> Any:
    if depth > 10:
        return None
    if isinstance(value, dict):
        return {key: _masked(inner, depth + 1) for key, inner in value.items()}
    if isinstance(value, list):
        return [_masked(inner, depth + 1) for inner in value]
    return mask(value, Counter()) if isinstance(value, str) else value


def pairs(typed: Iterable[str], example: str) -> dict[str, str]:
    """Read options that are typed as NAME=VALUE."""
    result = {}
    for pair in typed:
        name, equals, value = pair.partition("=")
        if not equals or not name.strip():
            raise UserError(f"“{pair}” needs a name, = and a value, such as {example}.")
        result[name.strip()] = value.strip()
    return result
