"""Write CSV: a row for each span, and one for a post that is done and empty."""

from collections.abc import Iterable, Iterator
from typing import Any

from medlabel.formats.records import Record
from medlabel.formats.tables import csv_chunks
from medlabel.text.spans import MODEL

HEADER = (
    *("id", "start", "end", "label", "words", "annotator", "origin", "code", "concept", "guessed_code"),
    *("adjudicated", "covers", "drug", "date", "source", "side_effect", "text"),
)


def write(records: Iterable[Record]) -> Iterator[bytes]:
    return csv_chunks(HEADER, (row for record in records for row in _rows(record)))


def _rows(record: Record) -> Iterator[tuple[Any, ...]]:
    flag = "" if record.side_effect is None else int(record.side_effect)
    post = (
        1 if record.adjudicated else "",
        " ".join(record.covers),
        record.drug,
        record.date,
        record.source,
        flag,
        record.text,
    )
    if record.spans == []:
        yield record.id, "", "", "", "", record.annotator, MODEL if record.by_model else "", "", "", "", *post
    for index, span in enumerate(record.spans or ()):
        concept = (span.code, record.names.get(span.code, ""), 1 if index in record.guessed else "")
        words = record.text[span.start : span.end]
        yield record.id, *span.mark, words, record.annotator, span.origin, *concept, *post
