"""What every reader gives and every writer takes."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import IO, Any, NamedTuple

from medlabel.text.spans import Span
from medlabel.text.statements import Statement

JOINT = " + "  # between the names of annotators who agree on a post's gold
FIELDS = ("text", "id", "drug", "date", "source", "author")  # the columns that a user can choose


@dataclass(slots=True)
class Record:
    """A post, with at most one annotation of it. A post with several annotations has several records."""

    id: str
    text: str
    spans: list[Span] | None = None  # None is unlabelled; empty is done and empty
    annotator: str = ""
    adjudicated: bool = False
    by_model: bool = False
    covers: tuple[str, ...] = ()  # empty if the file does not say
    names: Mapping[str, str] = field(default_factory=dict)  # of concepts, by code
    guessed: tuple[int, ...] = ()  # the indexes of the spans whose concept is a guess
    drug: str = ""
    date: str = ""
    source: str = ""
    author: str = ""
    parent: str = ""  # the id of the post that it replies to
    secondhand: str = ""  # “retweet” or “bot”, if it is not its writer's own experience
    statements: list[Statement] | None = None  # None is not covered; empty is read and empty
    side_effect: bool | None = None
    extra: Mapping[str, Any] = field(default_factory=dict)  # the file's other columns
    file: str = ""
    row: int | str = 0  # a row's number, or a document's name


class Problem(NamedTuple):
    """Why a row, or with row 0 a whole file, cannot be imported."""

    file: str
    row: int | str
    message: str

    def __str__(self) -> str:
        return f"{place(self.file, self.row)}: {self.message}" if self.row else self.message


class Notice(NamedTuple):
    """Something that was skipped or changed. Notices with the same message are counted together."""

    file: str
    row: int | str
    message: str


class Columns(NamedTuple):
    """The columns that a file has, and the one that is read for each field."""

    names: list[str]
    chosen: dict[str, str]


Item = Record | Problem | Notice | Columns


class Source(NamedTuple):
    name: str
    open: Callable[[], AbstractContextManager[IO[bytes]]]  # gives a seekable file
    container: str = ""  # the folder or zip that holds it


def place(file: str, row: int | str) -> str:
    if isinstance(row, str):
        return f"{file}/{row}" if file else row
    return f"{file}, row {row}" if row else file


def details(record: Record) -> dict[str, Any]:
    """Return what is known about the post besides its id and text, as JSON names it."""
    known = {"drug": record.drug, "date": record.date, "source": record.source, "author": record.author}
    result: dict[str, Any] = {key: value for key, value in known.items() if value}
    if record.side_effect is not None:
        result["side_effect"] = int(record.side_effect)
    return result
