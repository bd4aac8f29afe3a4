"""Spans, and the rules that hold within one annotation."""

from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from annotate.errors import UserError

DRAWN, ACCEPTED, IMPORTED, MODEL = ORIGINS = ("drawn", "accepted", "imported", "model")


class Span(NamedTuple):
    """A stretch of a post, in code points with the end exclusive."""

    start: int
    end: int
    label: str
    origin: str = DRAWN
    code: str = ""  # the concept that a person or a file gave it
    confidence: float = 1.0  # below 1 only for a model's span


def from_rows(rows: Iterable[Sequence[Any]]) -> list[Span]:
    """Read spans as JSON holds them: one list for each."""
    return [Span(*row) for row in rows]


def overlaps(a: Span, b: Span) -> bool:
    return a.start < b.end and b.start < a.end


def trimmed(text: str, span: Span) -> Span:
    """Return the span without white space at its edges, or refuse one that does not fit the text."""
    if not 0 <= span.start < span.end <= len(text):
        raise UserError(f"The span {span.start}–{span.end} does not fit its text of {len(text)} characters.")
    words = text[span.start : span.end]
    if words.isspace():
        raise UserError(f"The span {span.start}–{span.end} holds only white space.")
    start = span.end - len(words.lstrip())
    return span._replace(start=start, end=span.start + len(words.rstrip()))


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
