"""Turning what the files say into what may be stored: repaired, masked, and with our classes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from urllib.parse import urlsplit

from medlabel.errors import UserError
from medlabel.formats import dates, limits
from medlabel.formats.account import Account, FileAccount, Item, Notice, Problem, Skipped
from medlabel.formats.class_map import ClassMap
from medlabel.formats.masking import mask, masked_value
from medlabel.formats.options import ReadOptions
from medlabel.formats.records import Record
from medlabel.text.classes import OUTSIDE, SpanClass
from medlabel.text.spans import MODEL, Span, trimmed
from medlabel.text.statements import KINDS, Statement, checked_statements

UNNAMED = "imported"
EMPTY = "Empty rows skipped"


class Checker:
    """Streams the good records among a reader's items, and accounts for the rest."""

    def __init__(self, options: ReadOptions, classes: Sequence[SpanClass] | None, account: Account) -> None:
        self.options, self.account = options, account
        self.classes = ClassMap(options.classes, classes)
        self._orders: dict[str, set[str]] = {}  # by file: those under which each of its dates so far is one
        self._ambiguous: dict[str, Problem] = {}
        self._found: Counter[str] = Counter()
        self._masked: set[int] = set()

    def records(self, items: Iterable[Item], text_only: bool = False) -> Iterator[Record]:
        last: tuple[str, int | str] | None = None
        for item in items:
            if isinstance(item, Record):
                if self._passes(item, text_only):
                    self.account.rows += last != (item.file, item.row)  # a row may hold several annotations
                    last = item.file, item.row
                    yield item
            elif isinstance(item, Problem):
                self.account.problem(item)
            elif isinstance(item, FileAccount):
                self.account.files.append(item)
            else:
                self.account.notice(item)

    def month_first_files(self) -> list[str]:
        """Return the files, once they are read, whose dates start with the month."""
        return [file for file, orders in self._orders.items() if dates.DAY_FIRST not in orders]

    def ambiguous_date(self) -> Problem | None:
        """Return a date whose order no other date of its file shows."""
        return next((problem for file, problem in self._ambiguous.items() if len(self._orders[file]) > 1), None)

    def _passes(self, record: Record, text_only: bool) -> bool:
        if text_only:
            record.spans, record.statements, record.date = None, None, ""
        # Where posts have no ids, their order links them to the answers.
        holds_place = text_only and bool(record.id or record.extra or record.file.lower().endswith(".jsonl"))
        if not (record.text.strip() or record.spans or record.statements or holds_place):
            self.account.notice(Skipped(record.file, record.row, EMPTY))
            return False
        try:
            _check_lengths(record)
            if record.spans is not None or record.statements is not None:
                self._check_labels(record)
            if record.date:
                self._check_date(record)
        except UserError as error:
            self.account.problem(Problem(record.file, record.row, str(error)))
            return False
        if record.by_model:
            record.side_effect = None  # a filter's guess must not become what a filter learns from
        if self.options.mask:
            self._mask(record)
        return True

    def _note(self, record: Record, message: str) -> None:
        self.account.notice(Notice(record.file, record.row, message))

    def _check_labels(self, record: Record) -> None:
        for span in record.spans or ():
            self.account.classes[span.label[:100]] += 1
            if span.label and not self.classes.own_class(span.label):
                self.account.foreign_classes[span.label[:100]] += 1
        record.by_model |= self.options.by_model
        chosen = self.options.annotator.strip()
        if chosen and record.annotator not in ("", chosen):
            self._note(record, "Rows kept under the annotator that the file names")
        record.annotator = record.annotator or chosen or UNNAMED
        if record.statements is not None:
            record.statements = checked_statements(record.text, self._statements(record, record.statements))
        if record.spans is not None:
            record.covers = tuple(self.classes.label(label) for label in record.covers)
            record.spans = list(self._spans(record, record.spans))

    def _spans(self, record: Record, spans: list[Span]) -> Iterator[Span]:
        for span in spans:
            _check_code(span.code)
            label = self.classes.label(span.label[:100])
            if label == OUTSIDE:
                self._note(record, "Spans left out, as their class is mapped to O")
            else:
                origin = MODEL if record.by_model else span.origin
                yield trimmed(record.text, Span(span.start, span.end, label, origin, span.code))

    def _statements(self, record: Record, statements: list[Statement]) -> Iterator[Statement]:
        for statement in statements:
            _check_code(statement.code)
            if not self.classes.own_kind(statement.kind):
                self.account.foreign_kinds[statement.kind[:100]] += 1
            kind = self.classes.kind(statement.kind)
            if not kind:
                raise UserError(
                    f"“{statement.kind[:100]}” is not a kind of statement. The kinds are {', '.join(KINDS)}. "
                    "Map it to one of them, or to O to leave it out."
                )
            if kind == OUTSIDE:
                self._note(record, "Statements left out, as their kind is mapped to O")
            else:
                yield replace(statement, kind=kind, origin=MODEL if record.by_model else statement.origin)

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
        text = mask(record.text, self._found)
        if self._found:
            record.text, record.originals = text, record.originals or (record.text,)
            if (post := hash((record.id, text))) not in self._masked:  # a post may have many rows
                self._masked.add(post)
                self.account.masked += self._found
            self._found.clear()
        if record.extra:
            record.extra = masked_value(record.extra)
        if record.source.startswith(("http://", "https://")):  # the rest of the link finds the writer
            record.source = urlsplit(record.source.replace("[", "").replace("]", "")).hostname or ""


def _check_lengths(record: Record) -> None:
    if len(record.text) > limits.MAX_POST_LENGTH:
        raise UserError(f"The post is longer than the limit of {limits.MAX_POST_LENGTH:,} characters. Split it.")
    if len(record.annotator) > limits.MAX_ANNOTATOR_LENGTH:
        raise UserError(f"Its annotator is longer than {limits.MAX_ANNOTATOR_LENGTH} characters.")
    if len(record.id) + len(record.drug) + len(record.source) + len(record.parent) > limits.MAX_DETAIL_LENGTH:
        for name in ("id", "drug", "source", "parent"):
            if len(getattr(record, name)) > limits.MAX_DETAIL_LENGTH:
                raise UserError(
                    f"Its {name} is longer than {limits.MAX_DETAIL_LENGTH} characters. Is the right column chosen?"
                )


def _check_code(code: str) -> None:
    if len(code) > limits.MAX_CODE_LENGTH:
        raise UserError(f"A concept's code is longer than {limits.MAX_CODE_LENGTH} characters.")
