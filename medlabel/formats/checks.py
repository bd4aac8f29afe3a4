"""Turning what the files say into what may be stored: repaired, masked, and with our classes."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from medlabel.errors import UserError
from medlabel.formats import dates, limits, offsets, sites
from medlabel.formats.account import EMPTY, Account, FileAccount, Item, Notice, Problem, Skipped
from medlabel.formats.class_map import ClassMap, likely_class
from medlabel.formats.masking import mask, masked_value
from medlabel.formats.options import ReadOptions
from medlabel.formats.records import Record
from medlabel.formats.repair import repaired
from medlabel.text.classes import OUTSIDE, SpanClass
from medlabel.text.drugs import drug_of
from medlabel.text.spans import IMPORTED, MODEL, P, Span, trimmed
from medlabel.text.statements import HARMS, KINDS, Check, Statement, checked_statements

UNNAMED = "imported"
DRUG, SIDE_EFFECT = "D", "SD"

_QUOTE = re.compile("“[^“”]*”")
_SITE = re.compile(r"(?:://(?:[^/\s]*@)?|^(?=[\w.-]+\.[a-z]{2,}/))([\w.-]*)")
_REMOVED = "Removed or deleted posts skipped"
_SECONDHAND = "Retweets and bots' posts, which the findings do not count"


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
                self._problem(item)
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

    def _problem(self, problem: Problem) -> None:
        """Mask the message, since it may quote a cell and the import's report is stored."""
        if self.options.mask:
            problem = replace(problem, message=_QUOTE.sub(lambda quote: masked_value(quote[0]), problem.message))
        self.account.problem(problem)

    def _passes(self, record: Record, text_only: bool) -> bool:
        if text_only:
            record.spans, record.statements, record.relations, record.checks = None, None, None, ()
            if not dates.is_plain(record.date):  # it is handed on as typed
                record.extra, record.date = {**record.extra, "date": record.date}, ""
        # Where posts have no ids, their order links them to the answers.
        holds_place = text_only and bool(record.id or record.extra or record.file.lower().endswith(".jsonl"))
        if not (record.text.strip() or record.spans or record.statements or holds_place):
            self.account.notice(Skipped(record.file, record.row, _REMOVED if record.originals else EMPTY))
            return False
        try:
            _check_lengths(record)
            if record.spans is not None or record.statements is not None:
                self._check_labels(record)
            if record.checks:
                self._check_checks(record)
            _repair(record)
            if record.date:
                self._check_date(record)
        except UserError as error:
            self._problem(Problem(record.file, record.row, str(error)))
            return False
        if record.by_model:
            record.side_effect = None  # a filter's guess must not become what a filter learns from
        record.secondhand = record.secondhand or sites.secondhand(record.text, record.author)
        if record.secondhand:
            record.note(_SECONDHAND)
        for message in record.notes:
            self.account.notice(Notice(record.file, record.row, message))
        if self.options.mask:
            self._mask(record)
        return True

    def _check_labels(self, record: Record) -> None:
        for span in record.spans or ():
            self.account.classes[span.label[:100]] += 1
            if span.label and not self.classes.own_class(span.label):
                self.account.foreign_classes[span.label[:100]] += 1
        record.by_model |= self.options.by_model
        chosen = self.options.annotator.strip()
        if chosen and record.annotator not in ("", chosen):
            record.note("Rows kept under the annotator that the file names")
        record.annotator = record.annotator or chosen or UNNAMED
        if linked := list(self._linked(record)):
            record.statements = [*(record.statements or ()), *linked]
        if record.statements is not None:
            record.statements = checked_statements(record.text, self._statements(record, record.statements))
        if record.spans is not None:
            record.spans = list(self._spans(record, record.spans))
            # Another project's export covers its own classes even where it has no span of them.
            covers = {label: self.classes.find(label) for label in record.covers}
            for label in (label for label, ours in covers.items() if not ours):
                record.note(f"Rows that also cover “{label[:40]}”, which is not a class here and marks nothing in them")
            record.covers = tuple(ours or OUTSIDE for ours in covers.values())

    def _check_checks(self, record: Record) -> None:
        unnamed = self.options.annotator.strip() or UNNAMED
        record.checks = [replace(each, by=each.by[: limits.MAX_ANNOTATOR_LENGTH] or unnamed) for each in record.checks]
        for signed in record.checks:
            for statement in filter(None, (signed.check.seen, signed.check.right)):
                _check_code(statement.code)
        _change_checks(record, lambda each: checked_statements(record.text, [each])[0])

    def _spans(self, record: Record, spans: list[Span]) -> Iterator[Span]:
        for span in spans:
            _check_code(span.code)
            label = self.classes.label(span.label[:100])
            if label == OUTSIDE:
                record.note("Spans left out, as their class is mapped to O")
            elif label == SIDE_EFFECT and span.mark in record.negated:
                record.note("Side effects left out, as their file marks them as negated")
            else:
                origin = MODEL if record.by_model else span.origin
                yield trimmed(record.text, Span(span.start, span.end, label, origin, span.code))

    def _linked(self, record: Record) -> Iterator[Statement]:
        """Give a statement for each relation between a drug and something else whose type is one of our kinds."""
        for relation in record.relations or ():
            kind = self.classes.kind(relation.type)
            if not self.classes.own_kind(relation.type):
                self.account.foreign_kinds[relation.type[:100]] += 1
            drug, effect = sorted((relation.first, relation.second), key=lambda end: not self._is_drug(end))
            if kind in ("", OUTSIDE):
                record.note("Relations left out, as their type is not mapped to a kind of statement")
            elif not self._is_drug(drug) or self._is_drug(effect):
                record.note("Relations left out, as they do not link one drug to something else")
            elif drug.mark in record.negated or (effect.mark in record.negated and kind in HARMS):
                record.note("Relations left out, as they are negated")
            else:
                name = drug_of(repaired(record.text[drug.start : drug.end]), respell=False)
                code = next((span.code for span in record.spans or () if span.start == effect.start and span.code), "")
                yield Statement(
                    *effect.edges, name, kind, *drug.edges, code=code, name=record.names.get(code, ""), origin=IMPORTED
                )

    def _is_drug(self, span: Span) -> bool:
        return self.classes.label(span.label[:100]) == DRUG or likely_class(span.label) == DRUG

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
                record.note("Statements left out, as their kind is mapped to O")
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
        if record.names:
            record.names = masked_value(dict(record.names))
        if record.statements:
            record.statements = list(map(_masked_statement, record.statements))
        if record.checks:
            _change_checks(record, _masked_statement)
        if record.extra:
            record.extra = masked_value(record.extra)
        if "/" in record.source and (link := _SITE.search(record.source)):  # the rest of the link finds the writer
            record.source = link[1].lower()


def _repair(record: Record) -> None:
    """Repair a record's text, and move its labels with their words."""
    before = record.text
    bare = before[1:-1] if record.wrapped and len(before) > 2 and before[0] == before[-1] == '"' else before
    record.text = repaired(bare)
    if record.text != before:
        record.note("Posts without the quotation marks that their file puts round each", bare != before)
        record.note("Posts whose HTML entities or garbled letters were repaired", record.text != bare)
        record.originals = (*record.originals, before)
        record.spans = record.spans and _moved(record.spans, before, record.text)
        record.statements = record.statements and _moved(record.statements, before, record.text)
        _change_checks(record, lambda each: _moved([each], before, record.text)[0])
    if record.drug:
        record.drug = repaired(record.drug)
    if record.extra:
        record.extra = {key: repaired(cell) if type(cell) is str else cell for key, cell in record.extra.items()}


def _masked_statement(statement: Statement) -> Statement:
    return replace(statement, name=masked_value(statement.name)) if statement.name else statement


def _change_checks(record: Record, change: Callable[[Statement], Statement]) -> None:
    record.checks = [
        replace(signed, check=Check(*(each and change(each) for each in (signed.check.seen, signed.check.right))))
        for signed in record.checks
    ]


def _moved(labels: list[P], before: str, after: str) -> list[P]:
    """Offsets count in the file's text, unless only the repaired text has them on the edges of words."""
    shifted = offsets.moved(labels, before, after)
    fits = [all(offsets.on_word_edges(after, each) for each in version) for version in (shifted, labels)]
    return [trimmed(after, each) for each in (labels if fits == [False, True] else shifted)]


def _check_lengths(record: Record) -> None:
    limits.check_post(record.text)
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
