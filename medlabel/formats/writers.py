"""The formats that we write, and what each cannot hold."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from medlabel.errors import UserError
from medlabel.formats import brat, conll, docbin, doccano, jsonl, label_studio, span_table
from medlabel.formats.options import format_name
from medlabel.formats.records import Record


@dataclass(frozen=True)
class Writer:
    title: str
    suffix: str
    media_type: str
    write: Callable[[Iterable[Record]], Iterator[bytes]]
    every_post: bool  # or only those with labels
    lacks: str


WRITERS = {
    "csv": Writer(
        "CSV, a row for each span", ".csv", "text/csv; charset=utf-8", span_table.write, False,
        "unlabelled posts, authors or a file's other columns",
    ),
    "jsonl": Writer(
        "JSONL, a line for each post", ".jsonl", "application/x-ndjson", jsonl.write, True,
        "drafts, skips or earlier versions, which only a backup holds",
    ),
    "conll": Writer(
        "CoNLL, in IOB2", ".conll", "text/plain; charset=utf-8", conll.write, False,
        "unlabelled posts, ids, the bounds of posts, white space, annotators, origins, concepts or which classes "
        "were covered",
    ),
    "brat": Writer(
        "brat, as a zip", ".zip", "application/zip", brat.write, True,
        f"a file's other columns; ids, annotators and origins are only in the zip's {brat.INDEX}",
    ),
    "doccano": Writer(
        "doccano's JSONL", ".doccano.jsonl", "application/x-ndjson", doccano.write, True,
        "two annotations of one post, so such a post comes once for each",
    ),
    "label-studio": Writer(
        "Label Studio's JSON", ".json", "application/json", label_studio.write, True,
        "a file's other columns; annotators and origins are only in each task's meta",
    ),
    "spacy": Writer(
        "spaCy's DocBin", ".spacy", "application/octet-stream", docbin.write, False,
        "unlabelled posts, a post's drug, date and source, concepts' names or which classes were covered",
    ),
}  # fmt: skip


def writer(typed: str) -> Writer:
    if format_name(typed) not in WRITERS:
        raise UserError(f"“{typed}” is not an export format. Use one of {', '.join(WRITERS)}.")
    return WRITERS[format_name(typed)]
