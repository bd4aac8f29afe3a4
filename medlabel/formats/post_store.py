"""The posts of some files, gathered in a scratch database.

It keeps memory flat, and joins the rows of one post wherever they lie. SQLite unlinks a nameless database at once,
so even a killed process leaves no file.
"""

import hmac
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, Self, overload

import orjson

from medlabel.formats import dates
from medlabel.formats.account import Account, Notice
from medlabel.formats.labels import flattened
from medlabel.formats.records import JOINT, Record, SignedCheck
from medlabel.text.classes import OUTSIDE, in_order
from medlabel.text.digest import digest, stand_in_id
from medlabel.text.gold import Labelled, agreed
from medlabel.text.spans import MODEL, Span
from medlabel.text.statements import Check, Statement, checked_statements

DETAILS = ("drug", "date", "source", "author", "side_effect", "extra", "parent", "secondhand")
BY_MODEL = ""  # in place of an annotator's name
BATCH = 2000

# `original` holds the texts that a post had in its file, if it was repaired, masked or made of several columns.
# In `labels`, spans, covers and statements are JSON, and statements are NULL where they are not covered.
_SCHEMA = f"""
PRAGMA journal_mode = OFF;
PRAGMA cache_size = -12000;
CREATE TABLE post (
    n INTEGER PRIMARY KEY, key, digest, text, {", ".join(DETAILS)}, month_first, file, row, has_id, place, thread,
    differs,
    UNIQUE (digest, key, place)
);
CREATE TABLE original (digest, key, text);
CREATE TABLE part (digest, key, annotator, adjudicated, spans, covers, statements, linkable, file, row);
CREATE TABLE labels (n, annotator, adjudicated, spans, covers, statements);
CREATE INDEX labels_of_post ON labels (n);
CREATE TABLE checks (digest, key, "by", created, seen, "right", UNIQUE (digest, key, "by", created, seen, "right"));
"""
_FILL_BLANKS = ", ".join(f"{c} = coalesce(nullif({c}, ''), excluded.{c})" for c in (*DETAILS, "month_first"))
_DIFFERS = " OR ".join(f"lower(nullif({c}, '')) != lower(nullif(excluded.{c}, ''))" for c in ("drug", "author"))
_ADD_POST = (
    f"INSERT INTO post VALUES (NULL{', ?' * (len(DETAILS) + 9)}, 0)"
    f" ON CONFLICT DO UPDATE SET differs = differs OR {_DIFFERS}, {_FILL_BLANKS}"
)
_MERGED = (
    "Posts that keep only their first drug and author, as rows with the same id and text name others. "
    "If those are different posts, choose no id column"
)


@dataclass(frozen=True)
class Labels:
    """One person's annotation of a post, or a model's."""

    annotator: str
    adjudicated: bool
    spans: list[Span]
    covers: list[str]
    statements: list[Statement] | None


class PostStore(Sequence[Record]):
    """A record for each post, in the files' order and with its gold and checks. Each is made anew when asked for."""

    def __init__(self, account: Account, author_key: str = "") -> None:
        self.db = sqlite3.connect("", check_same_thread=False)
        self.db.executescript(_SCHEMA)
        self.account = account
        self.concepts: dict[str, str] = {}  # the names that the files give, by code; blank where they give none
        self._author_key = author_key.encode()
        self._marked: dict[tuple[str, bool], set[str]] = defaultdict(set)  # the classes in each file
        self._linked: set[str] = set()  # the files with relations that are statements, and so cover them throughout

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.db.close()

    def __len__(self) -> int:
        return self.db.execute("SELECT coalesce(max(n), 0) FROM post").fetchone()[0]  # none is ever deleted

    def __repr__(self) -> str:
        return f"<{len(self):,} posts>"

    @overload
    def __getitem__(self, index: int) -> Record: ...

    @overload
    def __getitem__(self, index: slice) -> list[Record]: ...

    def __getitem__(self, index: int | slice) -> Record | list[Record]:
        numbers = range(1, len(self) + 1)
        if isinstance(index, slice):
            return [self[n - 1] for n in numbers[index]]
        return next(self._records(f"WHERE n = {numbers[index]:d}"))

    def __iter__(self) -> Iterator[Record]:
        return self._records("ORDER BY n")

    def _records(self, which: str) -> Iterator[Record]:
        has = "n IN (SELECT n FROM labels), digest IN (SELECT digest FROM checks)"
        query = f"SELECT n, {has}, key, text, file, row, {', '.join(DETAILS)} FROM post {which}"
        for n, labelled, checked, key, text, file, row, *details in self.db.execute(query):
            record = Record(key, text, file=file, row=row, **dict(zip(DETAILS, details, strict=True)))
            record.date, record.extra = record.date or "", orjson.loads(record.extra or "{}")  # type: ignore[arg-type]
            record.side_effect = None if record.side_effect is None else bool(record.side_effect)
            record.checks = [signed for _, signed in self.checks(n)] if checked else ()
            yield self._with_gold(record, self.labels(n)) if labelled else record

    def annotations(self) -> Iterator[Record]:
        """Yield a record for each person's annotation of each post."""
        for n, key, text in self.db.execute("SELECT n, key, text FROM post WHERE n IN (SELECT n FROM labels)"):
            for own in self.labels(n):
                if own.annotator != BY_MODEL:
                    spans, covers = own.spans if own.covers else None, tuple(own.covers)
                    yield Record(
                        key, text, spans, own.annotator, own.adjudicated, covers=covers, statements=own.statements
                    )

    def _with_gold(self, record: Record, every: list[Labels]) -> Record:
        """A post in dispute comes without labels. A model's are given only where there are no others."""
        people = [labels for labels in every if labels.annotator != BY_MODEL]
        chosen = [labels for labels in people if labels.adjudicated][:1] or people or every
        if gold := agreed([Labelled(labels.spans, labels.covers, labels.statements) for labels in chosen]):
            record.spans, record.covers = list(gold.spans) if gold.covers else None, tuple(gold.covers)
            record.statements = None if gold.statements is None else list(gold.statements)
            record.annotator, record.by_model = JOINT.join(labels.annotator for labels in chosen), not people
            record.names = {span.code: self.concepts.get(span.code, "") for span in gold.spans if span.code}
        return record

    def batches(self, query: str) -> Iterator[list[tuple[Any, ...]]]:
        cursor = self.db.execute(query)
        while rows := cursor.fetchmany(BATCH):
            yield rows

    def labels(self, n: int) -> list[Labels]:
        rows = self.db.execute("SELECT annotator, adjudicated, spans, covers, statements FROM labels WHERE n = ?", [n])
        return [
            Labels(name, bool(adjudicated), _spans(spans), orjson.loads(covers), statements and _statements(statements))
            for name, adjudicated, spans, covers, statements in rows
        ]

    def checks(self, post: int | None = None) -> Iterator[tuple[int, SignedCheck]]:
        """Give the checks of one post or of all, in the files' order, each with its post's `n`."""
        rows = "checks JOIN post USING (digest, key)" + ("" if post is None else f" WHERE n = {post:d}")
        query = f'SELECT n, "by", created, seen, "right" FROM {rows} ORDER BY checks.rowid'
        for n, by, created, *sides in self.db.execute(query):
            seen, right = (each and Statement(**each) for each in map(orjson.loads, sides))
            yield n, SignedCheck(Check(seen, right), by, created)

    def add(self, records: Iterable[Record], apart: bool = False) -> None:
        """With `apart`, a row that has no id is a post of its own, even if another row has its text."""
        posts, originals, parts, checks = [], [], [], []
        for record in records:
            if record.author and self._author_key:
                record.author = hmac.digest(self._author_key, record.author.encode(), "sha256")[:16].hex()
            text_digest = digest(record.text)
            key = record.id or _stand_in_key(record, text_digest)
            day_first, month_first = dates.readings(record.date)
            extra = orjson.dumps(record.extra) if record.extra else None
            place = f"{record.file}/{record.row}" if apart and not record.id else ""
            posts.append(
                (
                    key, text_digest, record.text, record.drug, day_first or None, record.source, record.author,
                    record.side_effect, extra, record.parent, record.secondhand, month_first or None,
                    record.file, record.row, int(bool(record.id)), place, record.thread,
                )
            )  # fmt: skip
            for text in record.originals:
                originals.append((text_digest, key, text))
            for signed in record.checks:
                sides = map(orjson.dumps, (signed.check.seen, signed.check.right))
                checks.append((text_digest, key, signed.by, signed.created, *sides))
            if record.spans is not None or record.statements is not None:
                parts += [(text_digest, key, *part, record.file, record.row) for part in self._parts(record)]
        self.db.executemany(_ADD_POST, posts)
        self.db.executemany("INSERT INTO original VALUES (?, ?, ?)", originals)
        self.db.executemany("INSERT OR IGNORE INTO checks VALUES (?, ?, ?, ?, ?, ?)", checks)
        self.db.executemany(f"INSERT INTO part VALUES (?{', ?' * 9})", parts)

    def _parts(self, record: Record) -> Iterator[tuple[Any, ...]]:
        """Part a record's labels into a person's and a model's."""
        for by_model in (False, True):
            spans = _share(record.spans, by_model, record.by_model)
            statements = _share(record.statements, by_model, record.by_model)
            if spans is None and statements is None:
                continue
            if by_model:
                spans = spans and [replace(span, code="") for span in spans]
            else:
                names = [(span.code, record.names.get(span.code, "")) for span in spans or ()]
                for code, name in [*names, *((each.code, each.name) for each in statements or ())]:
                    if code and not self.concepts.get(code):
                        self.concepts[code] = name
            self._marked[record.file, by_model].update(span.label for span in spans or ())
            annotator, adjudicated = (BY_MODEL, False) if by_model else (record.annotator, record.adjudicated)
            linkable = record.relations is not None and not record.covers  # our own exports say what they cover
            if linkable and statements:
                self._linked.add(record.file)
            yield annotator, adjudicated, _packed(spans), " ".join(record.covers), _packed(statements), linkable

    def settle(self, month_first_files: Iterable[str], active: Sequence[str]) -> None:
        """Do what needs the whole of each file: read its dates, and make one annotation of each person's rows."""
        for file in month_first_files:
            self.db.execute("UPDATE post SET date = month_first WHERE file = ?", [file])
        for file, row in self.db.execute("SELECT file, row FROM post WHERE differs"):
            self.account.notice(Notice(file, row, _MERGED))
        parts = self.db.execute(
            "SELECT n, annotator, adjudicated, spans, covers, statements, linkable, part.file, part.row"
            " FROM part JOIN post USING (digest, key) ORDER BY n, annotator, adjudicated, part.rowid"
        )
        merged = (self._merged(list(group), active) for _, group in groupby(parts, lambda part: part[:3]))
        self.db.executemany("INSERT INTO labels VALUES (?, ?, ?, ?, ?, ?)", merged)

    def _merged(self, parts: list[tuple[Any, ...]], active: Sequence[str]) -> tuple[Any, ...]:
        n, annotator, adjudicated, *_, file, row = parts[0]
        (text,) = self.db.execute("SELECT text FROM post WHERE n = ?", [n]).fetchone()
        given: list[Span] = []
        covered: set[str] = set()
        statements: list[Statement] | None = None
        for *_, spans, covers, stated, linkable, part_file, _ in parts:
            if spans is not None:
                given += _spans(spans)
                # A file in which nothing at all is marked can only mean that there was nothing to mark.
                covered.update(covers.split() or self._marked[part_file, annotator == BY_MODEL] or active)
            if stated is not None or (linkable and part_file in self._linked):
                statements = [*(statements or ()), *_statements(stated or b"[]")]
        distinct = {span.mark: span for span in sorted(given, key=lambda span: bool(span.code))}
        if len(distinct) < len(given):
            self.account.notice(Notice(file, row, "Repeated spans kept once"), len(given) - len(distinct))
        flat, changed = flattened(text, distinct.values())
        if changed:
            self.account.notice(Notice(file, row, "Overlapping spans shortened or dropped for a longer one"), changed)
        classes = in_order((covered | {span.label for span in given}) - {OUTSIDE})
        statements = statements and checked_statements(text, statements)
        return n, annotator, adjudicated, _packed(flat), orjson.dumps(classes), _packed(statements)


def _stand_in_key(record: Record, text_digest: int) -> str:
    """Equal texts about different drugs, or by different authors, are different posts."""
    if not record.drug and not record.author:
        return stand_in_id(text_digest)
    return stand_in_id(digest(f"{text_digest}\n{record.drug.casefold()}\n{record.author}"))


def _share(labels: list[Any] | None, by_model: bool, all_by_model: bool) -> list[Any] | None:
    """Return the model's labels or the person's. An empty list is the work of whoever made the record."""
    if not labels:
        return labels if by_model == all_by_model else None
    return [each for each in labels if (each.origin == MODEL) == by_model] or None


def _packed(labels: Sequence[Span | Statement] | None) -> bytes | None:
    return None if labels is None else orjson.dumps(labels)


def _spans(packed: bytes) -> list[Span]:
    return [Span(**each) for each in orjson.loads(packed)]


def _statements(packed: bytes) -> list[Statement]:
    return [Statement(**each) for each in orjson.loads(packed)]
