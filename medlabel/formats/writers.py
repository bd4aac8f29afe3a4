"""The formats that we write, and what each cannot hold."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from medlabel.errors import UserError
from medlabel.formats import conll, csv_tables, docbin, doccano, jsonl, label_studio, standoff
from medlabel.formats.options import format_name
from medlabel.formats.records import Record
from medlabel.text.classes import LABELS

POSTS, SPANS, STATEMENTS, CHECKS = "posts", "spans", "statements", "checks"

_CSV = "text/csv; charset=utf-8"


@dataclass(frozen=True)
class Writer:
    title: str
    suffix: str
    media_type: str
    writes: Callable[[Iterable[Record]], Iterator[bytes]]
    holds: tuple[str, ...]  # with POSTS it holds every post, and not only those with labels
    lacks: str

    def write(self, records: Iterable[Record], classes: Sequence[str] = LABELS) -> Iterator[bytes]:
        """Stream the file. `classes` are the project's, which only the brat format lists."""
        return standoff.write(records, classes) if self.writes is standoff.write else self.writes(records)


WRITERS = {
    "csv": Writer(
        "CSV, a row for each span", ".csv", _CSV, csv_tables.write_spans, (SPANS,),
        "statements, unlabelled posts, authors or a file's other columns",
    ),
    "statements": Writer(
        "CSV, a row for each statement", ".statements.csv", _CSV, csv_tables.write_statements, (STATEMENTS,),
        "spans, unlabelled posts, authors or a file's other columns",
    ),
    "checks": Writer(
        "CSV, a row for each check", ".checks.csv", _CSV, csv_tables.write_checks, (CHECKS,),
        "spans, statements that nobody has checked, or checks that were undone",
    ),
    "jsonl": Writer(
        "JSONL, a line for each post", ".jsonl", "application/x-ndjson", jsonl.write,
        (POSTS, SPANS, STATEMENTS, CHECKS), "drafts, skips or earlier versions, which only a backup holds",
    ),
    "conll": Writer(
        "CoNLL, in IOB2", ".conll", "text/plain; charset=utf-8", conll.write, (SPANS,),
        "statements, unlabelled posts, ids, the bounds of posts, white space, annotators, origins, concepts or which "
        "classes were covered",
    ),
    "brat": Writer(
        "brat, as a zip", ".zip", "application/zip", standoff.write, (POSTS, SPANS, STATEMENTS),
        f"a file's other columns; ids, annotators and origins are only in the zip's {standoff.INDEX}",
    ),
    "doccano": Writer(
        "doccano's JSONL", ".doccano.jsonl", "application/x-ndjson", doccano.write, (POSTS, SPANS),
        "statements, or two annotations of one post, so such a post comes once for each",
    ),
    "label-studio": Writer(
        "Label Studio's JSON", ".json", "application/json", label_studio.write, (POSTS, SPANS),
        "statements or a file's other columns; annotators and origins are only in each task's meta",
    ),
    "spacy": Writer(
        "spaCy's DocBin", ".spacy", "application/octet-stream", docbin.write, (SPANS,),
        "statements, unlabelled posts, a post's drug, date and source, or concepts' names",
    ),
}  # fmt: skip


def writer(typed: str) -> Writer:
    if format_name(typed) not in WRITERS:
        raise UserError(f"“{typed}” is not an export format. Use one of {', '.join(WRITERS)}.")
    return WRITERS[format_name(typed)]
