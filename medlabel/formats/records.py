"""What every reader gives and every writer takes."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import IO, Any

from medlabel.text.spans import Span
from medlabel.text.statements import Statement

JOINT = " + "  # between the names of annotators who agree on a post's gold
FIELDS = ("text", "id", "drug", "date", "source", "author", "parent")  # the columns that a user can choose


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
    originals: tuple[str, ...] = ()  # its texts as the file has them, if `text` is not just that
    file: str = ""
    row: int | str = 0  # a row's number, or a document's name


@dataclass(frozen=True)
class Source:
    name: str
    open: Callable[[], AbstractContextManager[IO[bytes]]]  # gives a seekable file
    container: str = ""  # the folder or zip that holds it


def details(record: Record) -> dict[str, Any]:
    """Return what is known about the post besides its id and text, as JSON names it."""
    known = {"drug": record.drug, "date": record.date, "source": record.source, "author": record.author}
    result: dict[str, Any] = {key: value for key, value in known.items() if value}
    if record.side_effect is not None:
        result["side_effect"] = int(record.side_effect)
    return result
