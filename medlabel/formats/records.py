"""What every reader gives and every writer takes."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import IO, Any

from medlabel.text.spans import Span
from medlabel.text.statements import Check, Statement

JOINT = " + "  # between the names of annotators who agree on a post's gold
FIELDS = ("text", "id", "drug", "date", "source", "author", "parent")  # the columns that a user can choose
DETAILS = (*FIELDS[2:], "secondhand")
_DETAILS_OF = attrgetter(*DETAILS)


@dataclass(frozen=True, slots=True)
class Relation:
    """Another tool's link between two spans. It is a statement if its type is one of our kinds, or mapped to one."""

    type: str
    first: Span
    second: Span


@dataclass(frozen=True, slots=True)
class SignedCheck:
    check: Check
    by: str
    created: str = ""  # in ISO form

    @property
    def decision(self) -> str:
        seen, right = self.check.seen, self.check.right
        if not seen or not right:
            return "added" if right else "rejected"
        return "confirmed" if replace(seen, origin=right.origin, confidence=right.confidence) == right else "changed"

    def as_json(self) -> dict[str, Any]:
        seen, right = (each and each.as_json() for each in (self.check.seen, self.check.right))
        return {"decision": self.decision, "seen": seen, "right": right, "by": self.by, "created": self.created}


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
    checks: Sequence[SignedCheck] = ()  # of its statements, oldest first

    # Only between a reader and the checks:
    relations: list[Relation] | None = None  # None if the format has none
    negated: Collection[tuple[int, int, str]] = ()  # the marks of the spans that the file says are denied
    wrapped: bool = False  # its file puts quotation marks round every text
    notes: Sequence[str] = ()  # a notice for each thing in it that was changed or passed over
    thread: str = ""  # the id of a comment's thread, under which version 0.1 stored the comment
    originals: tuple[str, ...] = ()  # its texts as the file has them, if `text` is not just that

    file: str = ""
    row: int | str = 0  # a row's number, or a document's name

    def note(self, message: str, count: int = 1) -> None:
        if count:
            self.notes = [*self.notes, *[message] * count]


@dataclass(frozen=True)
class Source:
    name: str
    open: Callable[[], AbstractContextManager[IO[bytes]]]  # gives a seekable file
    container: str = ""  # the folder or zip that holds it


def details(record: Record) -> dict[str, Any]:
    """Return what is known about the post besides its id and text, as JSON names it."""
    values = _DETAILS_OF(record)
    result = {key: value for key, value in zip(DETAILS, values, strict=True) if value} if any(values) else {}
    if record.side_effect is not None:
        result["side_effect"] = int(record.side_effect)
    return result
