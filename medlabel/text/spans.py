"""Spans, and the rules that hold within one annotation."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, ClassVar, Protocol, TypeVar

from medlabel.errors import UserError

DRAWN, ACCEPTED, IMPORTED, MODEL = ORIGINS = ("drawn", "accepted", "imported", "model")


@dataclass(frozen=True, slots=True, order=True)
class Span:
    """A stretch of a post, in code points with the end exclusive."""

    start: int
    end: int
    label: str
    origin: str = DRAWN
    code: str = ""  # the concept that a person or a file gave it
    confidence: float = 1.0  # below 1 only for a model's span

    @property
    def edges(self) -> tuple[int, int]:
        return self.start, self.end

    @property
    def mark(self) -> tuple[int, int, str]:
        """What two people must share to have made the same span."""
        return self.start, self.end, self.label

    def as_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__slots__}  # `asdict` is ten times slower


class Placed(Protocol):
    """A span or a statement."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    @property
    def start(self) -> int: ...

    @property
    def end(self) -> int: ...


P = TypeVar("P", bound=Placed)


def overlaps(a: Placed, b: Placed) -> bool:
    return a.start < b.end and b.start < a.end


def trimmed(text: str, span: P) -> P:
    """Return the span without white space at its edges, or refuse one that does not fit the text."""
    if not 0 <= span.start < span.end <= len(text):
        raise UserError(f"The span {span.start}–{span.end} does not fit its text of {len(text)} characters.")
    words = text[span.start : span.end]
    if words.isspace():
        raise UserError(f"The span {span.start}–{span.end} holds only white space.")
    if not (words[0].isspace() or words[-1].isspace()):
        return span
    start = span.end - len(words.lstrip())
    return replace(span, start=start, end=span.start + len(words.rstrip()))


def checked(text: str, spans: Iterable[Span], labels: Collection[str]) -> list[Span]:
    """Return one annotation's spans trimmed and in order, or refuse them."""
    result = sorted(trimmed(text, span) for span in spans)
    for span in result:
        if span.label not in labels:
            raise UserError(f"“{span.label}” is not a class of this project. Use one of {', '.join(labels)}.")
    for before, after in pairwise(result):
        if overlaps(before, after):
            raise UserError(f"The spans {before.start}–{before.end} and {after.start}–{after.end} overlap.")
    return result


def filled(spans: Iterable[Span], covers: Collection[str], others: Iterable[Span]) -> list[Span]:
    """Add those of `others` whose class is not covered and whose words are still free."""
    result = list(spans)
    taken = {position for span in result for position in range(span.start, span.end)}
    result += [span for span in others if span.label not in covers and taken.isdisjoint(range(span.start, span.end))]
    return sorted(result)
