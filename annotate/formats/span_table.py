"""Write CSV: a row for each span, and one for a post that is done and empty."""

from collections.abc import Iterable, Iterator
from typing import Any

from annotate.formats.records import Record
from annotate.formats.tables import csv_chunks
from annotate.text.spans import MODEL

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
    for index, (start, end, label, origin, code, _) in enumerate(record.spans or ()):
        concept = (code, record.names.get(code, ""), 1 if index in record.guessed else "")
        yield record.id, start, end, label, record.text[start:end], record.annotator, origin, *concept, *post
