"""An import's posts and labels, gathered in a scratch database before anything is stored.

It keeps memory flat, joins rows of one post wherever they lie, and lets the one transaction that follows be short.
SQLite unlinks a nameless database at once, so even a killed import leaves no file.
"""

import hmac
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

import orjson

from annotate.imports.report import Report
from annotate.models.fields import SpansField
from medlabel.formats import dates
from medlabel.formats.labels import flattened
from medlabel.formats.records import Notice, Record
from medlabel.text.classes import LABELS
from medlabel.text.digest import digest, stand_in_id
from medlabel.text.spans import MODEL, Span

DETAILS = ("drug", "date", "source", "author", "side_effect", "extra")
BATCH = 2000

_SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA cache_size = -12000;
CREATE TABLE post (
    n INTEGER PRIMARY KEY, key, digest, text, drug, date, source, author, side_effect, extra, month_first, file, row,
    UNIQUE (digest, key)
);
CREATE TABLE part (digest, key, annotator, adjudicated, spans, covers, file, row);
CREATE TABLE labels (n, annotator, adjudicated, spans, covers);
CREATE INDEX labels_of_post ON labels (n);
CREATE TABLE gold (n INTEGER PRIMARY KEY, state, finished, spans, covers, statements);
CREATE TABLE present (id INTEGER PRIMARY KEY, key, digest);
"""
_FILL_BLANKS = ", ".join(
    f"{name} = coalesce(nullif({name}, ''), excluded.{name})" for name in (*DETAILS, "month_first")
)
_ADD_POST = f"INSERT INTO post VALUES (NULL{', ?' * 12}) ON CONFLICT DO UPDATE SET {_FILL_BLANKS}"
BY_MODEL = ""  # in place of an annotator's name


class Labels(NamedTuple):
    annotator: str
    adjudicated: bool
    spans: list[Span]
    covers: list[str]


class Stage:
    def __init__(self, author_key: str, report: Report) -> None:
        self.db = sqlite3.connect("")
        self.db.executescript(_SCHEMA)
        self.report = report
        self.concepts: dict[str, str] = {}
        self._author_key = author_key.encode()
        self._marked: dict[tuple[str, bool], set[str]] = defaultdict(set)  # the classes in each file

    def close(self) -> None:
        self.db.close()

    def add(self, records: Iterable[Record]) -> None:
        posts, parts = [], []
        for record in records:
            text_digest = digest(record.text)
            key = record.id or stand_in_id(text_digest)
            day_first, month_first = dates.readings(record.date)
            author = record.author and hmac.digest(self._author_key, record.author.encode(), "sha256")[:16].hex()
            extra = orjson.dumps(record.extra) if record.extra else None
            details = (record.drug, day_first or None, record.source, author, record.side_effect, extra)
            posts.append((key, text_digest, record.text, *details, month_first or None, record.file, record.row))
            if record.spans is not None:
                parts += [(text_digest, key, *part) for part in self._parts(record, record.spans)]
        self.db.executemany(_ADD_POST, posts)
        self.db.executemany(f"INSERT INTO part VALUES (?{', ?' * 7})", parts)

    def _parts(self, record: Record, spans: list[Span]) -> Iterator[tuple[Any, ...]]:
        """Part a record's spans into a person's and a model's."""
        own = [span for span in spans if span.origin != MODEL]
        guessed = [replace(span, code="") for span in spans if span.origin == MODEL]
        for span in own:
            if span.code:
                self.concepts.setdefault(span.code, record.names.get(span.code) or record.text[span.start : span.end])
        for annotator, part in ((record.annotator, own), (BY_MODEL, guessed)):
            if part or (not spans and record.by_model == (annotator == BY_MODEL)):
                self._marked[record.file, annotator == BY_MODEL].update(span.label for span in part)
                adjudicated = record.adjudicated and annotator != BY_MODEL
                packed = orjson.dumps(part)
                yield annotator, adjudicated, packed, " ".join(record.covers), record.file, record.row

    def settle(self, day_first: Mapping[str, bool], active: Sequence[str]) -> None:
        """Do what needs the whole of each file: read its dates, and make one annotation of each person's rows."""
        for file in (file for file, first in day_first.items() if not first):
            self.db.execute("UPDATE post SET date = month_first WHERE file = ?", [file])
        parts = self.db.execute(
            "SELECT n, annotator, adjudicated, spans, covers, part.file, part.row"
            " FROM part JOIN post USING (digest, key) ORDER BY n, annotator, adjudicated, part.rowid"
        )
        merged = (self._merged(list(group), active) for _, group in groupby(parts, lambda part: part[:3]))
        self.db.executemany("INSERT INTO labels VALUES (?, ?, ?, ?, ?)", merged)

    def _merged(self, parts: list[tuple[Any, ...]], active: Sequence[str]) -> tuple[Any, ...]:
        n, annotator, adjudicated, _, _, file, row = parts[0]
        given = [span for part in parts for span in SpansField.parse(part[3]) or ()]
        distinct = {span.mark: span for span in sorted(given, key=lambda span: bool(span.code))}
        if len(distinct) < len(given):
            self.report.notice(Notice(file, row, "Repeated spans kept once"), len(given) - len(distinct))
        (text,) = self.db.execute("SELECT text FROM post WHERE n = ?", [n]).fetchone()
        spans, changed = flattened(text, distinct.values())
        if changed:
            self.report.notice(Notice(file, row, "Overlapping spans shortened or dropped for a longer one"), changed)
        covered = {span.label for span in given}
        for _, _, _, _, covers, file, _ in parts:
            # A file in which nothing at all is marked can only mean that there was nothing to mark.
            covered.update(covers.split() or self._marked[file, annotator == BY_MODEL] or active)
        covers = [label for label in LABELS if label in covered]
        return n, annotator, adjudicated, orjson.dumps(spans, default=list), orjson.dumps(covers)

    def count(self) -> int:
        return self.db.execute("SELECT count(*) FROM post").fetchone()[0]

    def batches(self, query: str) -> Iterator[list[tuple[Any, ...]]]:
        cursor = self.db.execute(query)
        while rows := cursor.fetchmany(BATCH):
            yield rows

    def labels(self, n: int) -> list[Labels]:
        rows = self.db.execute("SELECT annotator, adjudicated, spans, covers FROM labels WHERE n = ?", [n])
        return [Labels(name, bool(last), SpansField.parse(s) or [], orjson.loads(c)) for name, last, s, c in rows]
