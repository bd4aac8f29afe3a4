"""Posts from rows: of a table, of JSON or of Parquet."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from medlabel.errors import UserError
from medlabel.formats import columns, labels, limits, sites
from medlabel.formats.account import EMPTY, KEPT, LABELS, LEFT_OUT, Column, FileAccount, Item, Notice, Problem, Skipped
from medlabel.formats.json_rows import Row, flat
from medlabel.formats.label_columns import LabelColumns, looks_like_labels
from medlabel.formats.options import ReadOptions
from medlabel.formats.records import FIELDS, Record
from medlabel.formats.tables import HEAD, cell_text

UNSURE = "Posts without spans read as unlabelled, as the file does not say whether anyone finished them"

RowReader = Callable[[int, dict[str, Any]], Iterable[Item]]

_NOBODY = frozenset({"[deleted]", "[removed]", "anonymous", "anon", "guest", "unknown", "n/a", "na", "nan", "null"})
REMOVED = re.compile(  # Reddit may add its reason, and leaves the link to a poll
    r"\s*\[ ?(removed|deleted)( by reddit .{1,200}| by [\w ]{1,30})? ?\](\s+\[view poll\]\(\S+\))?\s*", re.IGNORECASE
)
_REDDIT_KIND = re.compile(r"t[13]_(?=[0-9a-z]+$)")  # before the id of a comment's parent
_NUMBERED_DRUG = re.compile(r"([^\W\d]{4,})\.\d+")  # as PsyTAR's drug_id, “lexapro.12”
_FLAGS = ("side_effect", "secondhand", "is_retweet")
_LISTED_COLUMNS = 500
_NOTHING: Mapping[str, str] = {}


class Layout:
    """How the rows of one file are read. It lists in the file's account what becomes of each column."""

    def __init__(
        self,
        account: FileAccount,
        options: ReadOptions,
        head: Sequence[dict[str, Any]],
        usual: Mapping[str, str] = _NOTHING,
        taken: Mapping[str, str] = _NOTHING,
        labelled: bool = False,
    ) -> None:
        """A tool's format gives its `usual` column for a field, and the use of those that it has `taken` itself."""
        self.account, self.file, self._keep, self._taken = account, account.name, options.keep, taken
        self._head = [flat(cells) for cells in head]
        self.names = list({name: None for cells in self._head for name in cells})
        limits.check_columns(self.file, len(self.names))
        free = [name for name in self.names if not self._taken_as(name)]
        self.labels = LabelColumns(self.file, free, self._head, options.classes)
        wanted = {**_own_columns(free, self._head), **usual, **options.columns}
        free = [name for name in free if name not in self.labels.used or name in wanted.values()]
        self.chosen = columns.choose(self.file, free, self._head, wanted, labelled or self.labels.present)
        self._guessed_text = "text" not in options.columns
        self._numbered = self.chosen.get("id") == ["drug_id"] and "drug" not in self.chosen
        self._thread = "post_id" if "post_id" in free and self.chosen.get("id") == ["comment_id"] else ""
        self._kept: set[str] = set()
        self._settled: set[str] = set()
        self._choose_keys()
        self._wrapped = len(self.texts) == 1 and _is_wrapped(self.texts[0], self._head)
        for name in self.names:
            self._meet(name, next((cells for cells in self._head if cells.get(name)), {}))

    def _choose_keys(self) -> None:
        self.texts = self.chosen.get("text", [])
        self._keys = [(self.chosen.get(field) or [""])[0] for field in FIELDS[1:]]
        self._flags = [name for name in _FLAGS if name not in self.texts]
        if "side_effect" in self._flags and labels.holds_words(cells.get("side_effect") for cells in self._head):
            self._flags.remove("side_effect")  # it names the effects
        self.account.chosen = {field: columns.AND.join(names) for field, names in self.chosen.items()}

    def _taken_as(self, name: str) -> str:
        return self._taken.get(name) or self._taken.get(name.partition(".")[0], "")

    def _meet(self, name: str, cells: Mapping[str, Any]) -> None:
        """Decide what a column is. One that only later rows have can still be a detail, a text or the labels."""
        use = self._taken_as(name) or next((field for field, names in self.chosen.items() if name in names), "")
        if not use and ((name in cells and self.labels.takes(name, cells)) or name in self.labels.used):
            use = LABELS
        elif not use and name in self._flags:
            use = LABELS if name == "side_effect" else "secondhand"
        elif not use and name not in self.names and (use := self._late_field(name)):
            self.chosen[use] = sorted([*self.chosen.get(use, ()), name], key=lambda each: each != "title")
            self._choose_keys()
        why = "" if use else columns.why_left_out(name, cells.get(name), self._keep)
        self._kept = self._kept - {name} if use or why else self._kept | {name}
        if use or cells.get(name) not in (None, "", []) or name not in ("label", "labels", "entities", "spans"):
            self._settled.add(name)
        listed, column = self.account.columns, Column(name, use or (LEFT_OUT if why else KEPT), why)
        at = next((at for at, other in enumerate(listed) if other.name == name), len(listed))
        if at < _LISTED_COLUMNS:
            listed[at : at + 1] = [column]  # in place of what it was taken for before, or else at the end

    def _late_field(self, name: str) -> str:
        if name in ("title", "selftext", "body") and self._guessed_text and "subreddit" in self.names:
            return "text"  # a dump's comments may follow all its submissions
        return next((field for field in FIELDS[1:] if field not in self.chosen and name in columns.KNOWN[field]), "")

    def notices(self) -> Iterator[Notice]:
        """Name the columns whose loss would matter most."""
        for column in self.account.columns:
            if column.use != LEFT_OUT or self.account.format == "twitter":  # whose `entities` are links and handles
                continue
            whose = f"Files whose column “{column.name[:40]}”"
            if looks_like_labels(column.name, self._head):
                yield Notice(self.file, 0, f"{whose} was not read as labels")
            elif any(sites.lists_posts(cells.get(column.name)) for cells in self._head):
                yield Notice(self.file, 0, f"{whose} holds further posts, which were left out")
            elif self.account.format != "reddit" and columns.holds_text(column.name, self._head):
                yield Notice(self.file, 0, f"{whose} holds text that was left out")

    def record(self, number: int, cells: dict[str, Any]) -> Record:
        cells = flat(cells)
        if not self._settled.issuperset(cells):
            for name in [name for name in cells if name not in self._settled]:
                self._meet(name, cells)
        key, drug, date, source, author, parent = [
            (cell if type(cell := cells.get(column, "")) is str else _plain(column, cell)).strip()
            for column in self._keys
        ]
        record = Record(key, "", drug=drug, date=date, source=source, file=self.file, row=number)
        if author and author.casefold() not in _NOBODY:  # the findings would count them all as one person
            record.author = author
        if parent:
            record.parent = parent if _REDDIT_KIND.match(key) else _REDDIT_KIND.sub("", parent)
        if self._numbered and (numbered := _NUMBERED_DRUG.fullmatch(key)):
            record.drug = numbered[1]
        if self._thread:
            record.thread = cell_text(cells.get(self._thread)).strip()
        if self._kept:
            for name in [name for name in self._kept if type(cells.get(name)) in (list, dict)]:
                self._meet(name, cells)
            record.extra = {name: cell for name, cell in cells.items() if name in self._kept and cell not in (None, "")}
        if not cells.keys().isdisjoint(self._flags):
            self._read_flags(record, cells)
        self._read_text(record, cells)
        if not self.labels.used.isdisjoint(cells):
            self.labels.read(record, cells)
        record.wrapped = self._wrapped
        return record

    def _read_flags(self, record: Record, cells: Mapping[str, Any]) -> None:
        if "side_effect" in self._flags:
            record.side_effect = labels.flag(cells, "side_effect")
        if cells.get("secondhand") in ("retweet", "bot"):
            record.secondhand = cells["secondhand"]
        elif cell_text(cells.get("is_retweet")).casefold() in ("true", "1"):
            record.secondhand = "retweet"

    def _read_text(self, record: Record, cells: Mapping[str, Any]) -> None:
        names = self.texts
        if len(names) > 1 and self._guessed_text and self.labels.has_offsets(cells):
            names = names[-1:]
        if cells.keys().isdisjoint(names) and not self.labels.tags:
            raise UserError(f"It has no “{names[-1] if names else 'text'}”.")
        parts = [cell if type(cell := cells.get(name, "")) is str else _plain(name, cell) for name in names]
        if len(parts) == 1 and not REMOVED.fullmatch(parts[0]):
            record.text = parts[0]
            return
        own = [part for part in parts if part.strip() not in ("", "nan", "NaN") and not REMOVED.fullmatch(part)]
        is_titled = len(own) > 1 and names[0] in columns.TITLES and "selftext" not in names  # which no reply has
        if is_titled and self._guessed_text and columns.REPLY_TITLE.fullmatch(parts[0]):
            record.note("Replies read without their title, which is only “Comment” or that of their thread")
            del own[0]
        record.text = "\n".join(dict.fromkeys(own))
        record.originals = tuple(part for part in parts if part.strip() and part != record.text)


def _own_columns(names: Sequence[str], head: Sequence[Mapping[str, Any]]) -> dict[str, str]:
    """Return the choices for files in which a usual name means something else."""
    if "annotation_id" in names:  # Label Studio's short exports add their own row number and day
        return {**({"id": "post_id"} if "post_id" in names else {}), "date": "date" if "date" in names else ""}
    if "drug_id" in names and all(_NUMBERED_DRUG.fullmatch(cell_text(row.get("drug_id"))) for row in head[:5]):
        return {} if "id" in names else {"id": "drug_id"}
    return {}


def _is_wrapped(name: str, head: Sequence[Mapping[str, Any]]) -> bool:
    """Tell whether every text stands between quotation marks, as those of Drugs.com do."""
    texts = {cell for row in head if isinstance(cell := row.get(name), str) and cell.strip()}
    return len(texts) > (name == "text") and all(len(text) > 2 and text[0] == text[-1] == '"' for text in texts)


def _plain(column: str, cell: Any) -> str:
    if isinstance(cell, list | dict):
        raise UserError(f"Its “{column}” holds several values. Give one, or choose another column.")
    return cell_text(cell)


def peek(rows: Iterable[Row]) -> tuple[list[dict[str, Any]], Iterator[Row]]:
    """Return the cells of the first rows that hold something, and all the rows."""
    rows = iter(rows)
    head = list(islice(rows, HEAD))
    return [row.cells for row in head if row.cells], chain(head, rows)


def read(layout: Layout, rows: Iterable[Row], items: RowReader | None = None) -> Iterator[Item]:
    """Turn rows into records. A tool's format passes `items`, its own way of reading one row."""
    file = layout.file
    if layout.names and not layout.texts and not layout.labels.tags:
        raise UserError(f"No column of {file} looks like posts. Choose the text among: {columns.listed(layout.names)}.")
    yield from layout.notices()
    for row in rows:
        if row.problem:
            yield Problem(file, row.number, row.problem)
        elif not row.cells:
            yield Skipped(file, row.number, EMPTY)
        else:
            try:
                yield from list(items(row.number, row.cells)) if items else (layout.record(row.number, row.cells),)
            except UserError as error:
                yield Problem(file, row.number, str(error))
