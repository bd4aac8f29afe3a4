"""Write CSV: a row for each span, for each statement or for each check."""

from collections.abc import Iterable, Iterator
from typing import Any

from medlabel.formats.records import Record
from medlabel.formats.tables import csv_chunks
from medlabel.text.spans import MODEL
from medlabel.text.statements import Statement

_SPAN = ("start", "end", "label", "words", "annotator", "origin", "code", "concept", "guessed_code")
_STATEMENT = (
    *("start", "end", "words", "drug", "drug_start", "drug_end", "kind", "who", "overall", "stopped", "code"),
    *("concept", "confidence", "annotator", "origin"),
)
_CHECKED = ("start", "end", "words", "drug", "kind", "who", "overall", "stopped", "code", "name")

Cells = tuple[Any, ...]


def write_spans(records: Iterable[Record]) -> Iterator[bytes]:
    header = ("id", *_SPAN, "adjudicated", "covers", "drug", "date", "source", "side_effect", "text")
    return csv_chunks(header, (row for record in records for row in _span_rows(record)))


def _span_rows(record: Record) -> Iterator[Cells]:
    """A post that is done and empty has a row too."""
    flag = "" if record.side_effect is None else int(record.side_effect)
    post = (_flag(record.adjudicated), " ".join(record.covers), record.drug, record.date, record.source, flag)
    if record.spans == []:
        yield record.id, "", "", "", "", record.annotator, _origin(record), "", "", "", *post, record.text
    for index, span in enumerate(record.spans or ()):
        concept = (span.code, record.names.get(span.code, ""), _flag(index in record.guessed))
        words = record.text[span.start : span.end]
        yield record.id, *span.mark, words, record.annotator, span.origin, *concept, *post, record.text


def write_statements(records: Iterable[Record]) -> Iterator[bytes]:
    header = ("id", *_STATEMENT, "checked", "adjudicated", "post_drug", "date", "source", "text")
    return csv_chunks(header, (row for record in records for row in _statement_rows(record)))


def _statement_rows(record: Record) -> Iterator[Cells]:
    post = (_flag(record.adjudicated), record.drug, record.date, record.source, record.text)
    if record.statements == []:
        yield record.id, *[""] * (len(_STATEMENT) - 2), record.annotator, _origin(record), "", *post
    for each in record.statements or ():
        yield (
            *(record.id, each.start, each.end, record.text[each.start : each.end], each.drug, each.drug_start),
            *(each.drug_end, each.kind, each.who, int(each.overall), int(each.stopped), each.code, each.name),
            *(each.confidence if record.by_model else "", record.annotator, _origin(record) or each.origin),
            *(_flag(record.by_model and each.origin != MODEL), *post),
        )


def write_checks(records: Iterable[Record]) -> Iterator[bytes]:
    sides = (f"{side}_{key}" for side in ("seen", "right") for key in _CHECKED)
    rows = (
        (
            *(record.id, signed.decision, signed.by, signed.created),
            *(*_checked(record, signed.check.seen), *_checked(record, signed.check.right), record.text),
        )
        for record in records
        for signed in record.checks
    )
    return csv_chunks(("id", "decision", "by", "checked_at", *sides, "text"), rows)


def _checked(record: Record, statement: Statement | None) -> list[Any]:
    cells = {**statement.as_json(), "words": record.text[statement.start : statement.end]} if statement else {}
    return [int(cell) if isinstance(cell := cells.get(key, ""), bool) else cell for key in _CHECKED]


def _flag(holds: bool) -> int | str:
    return 1 if holds else ""


def _origin(record: Record) -> str:
    return MODEL if record.by_model else ""
