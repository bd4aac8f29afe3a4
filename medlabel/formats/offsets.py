"""Offsets that count differently from ours, or that have slipped off their words."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import accumulate
from typing import cast

from medlabel.errors import UserError
from medlabel.formats import limits
from medlabel.formats.records import Record
from medlabel.formats.repair import ENTITY, repaired
from medlabel.text.spans import P, Placed, Span
from medlabel.text.statements import Statement

MOVED = "Spans moved to the words that their file quotes"

_WIDE = re.compile("[\U00010000-\U0010ffff]")  # two UTF-16 units each, as JavaScript and Java count
_UNIT = re.compile(rf"{ENTITY.pattern}|.", re.DOTALL)


def to_utf16(text: str, spans: list[Span]) -> list[Span]:
    wide = [match.start() for match in _WIDE.finditer(text)] if spans else []
    return [replace(s, start=s.start + bisect_left(wide, s.start), end=s.end + bisect_left(wide, s.end)) for s in spans]


def from_utf16(text: str, spans: list[Span]) -> list[Span]:
    wide = [match.start() + before for before, match in enumerate(_WIDE.finditer(text))] if spans else []
    return [replace(s, start=s.start - bisect_left(wide, s.start), end=s.end - bisect_left(wide, s.end)) for s in spans]


def from_doccano(text: str, spans: list[Span]) -> list[Span]:
    """Convert spans drawn in doccano. It hands back those that a script gave it in code points unconverted."""
    return [
        given if on_word_edges(text, given) and not on_word_edges(text, converted) else converted
        for given, converted in zip(spans, from_utf16(text, spans), strict=True)
    ]


def on_word_edges(text: str, span: Placed) -> bool:
    if not 0 <= span.start < span.end <= len(text) or text[span.start].isspace() or text[span.end - 1].isspace():
        return False
    return not any(0 < edge < len(text) and text[edge - 1 : edge + 1].isalpha() for edge in (span.start, span.end))


def quotes(text: str, span: Span, words: str) -> bool:
    """Tell whether a span holds the words that its file says. Label Studio writes a line break as \\n."""
    found = text[span.start : span.end]
    return 0 <= span.start < span.end <= len(text) and (found == words or _plain(found) == _plain(words))


def _plain(words: str) -> list[str]:
    return words.replace("\\n", " ").replace("’", "'").casefold().split()


def on_quote(record: Record, span: P, words: str) -> P:
    """Return the span on the quoted words that lie nearest to it, or refuse it. A negative start says nothing."""
    text, given = record.text, Span(span.start, span.end, "")
    if not words.strip() or quotes(text, given, words):
        return span
    limits.check_post(text)
    (found,) = from_utf16(text, [given])
    if not quotes(text, found, words):
        places = _places(text, words) or moved(_places(fixed := repaired(text), repaired(words)), fixed, text)
        places = [place for place in places if on_word_edges(text, place)] or places
        nearest = sorted(places, key=lambda place: abs(place.start - span.start))
        if not nearest:
            raise UserError("The text does not hold the words quoted for a span. Was it edited?")
        if nearest[1:] and (span.start < 0 or nearest[0].start + nearest[1].start == 2 * span.start):
            raise UserError("The words quoted for a span come twice in the text, and its offsets do not say which.")
        found = nearest[0]
        record.note(MOVED, span.start >= 0)
    return replace(span, start=found.start, end=found.end)


def _places(text: str, words: str) -> list[Span]:
    if len(words) > 2 * len(text):
        return []
    pattern = r"\s+".join(map(re.escape, words.replace("\\n", " ").replace("’", "'").split()))
    return [Span(*match.span(), "") for match in re.finditer(pattern, text.replace("’", "'"), re.I) if match[0]]


def moved(labels: Iterable[P], before: str, after: str) -> list[P]:
    """Return spans or statements of one text on the same words of another, which differs from it a little."""
    labels = list(labels)
    if not labels or before == after:
        return labels
    limits.check_post(min(before, after, key=len))
    from rapidfuzz.distance import Levenshtein

    # An entity is one unit, so that its letters are never taken for those of the word beside it.
    old, new = _UNIT.findall(before), _UNIT.findall(after)
    edges = [0, *accumulate(map(len, new))]
    starts: list[int] = []
    ends: list[int] = []
    for block in Levenshtein.opcodes(old, new):
        for index in range(block.src_start, block.src_end):
            twin = min(block.dest_start + index - block.src_start, block.dest_end)
            starts += [edges[twin]] * len(old[index])
            ends += [edges[min(twin + 1, block.dest_end)]] * len(old[index])
    return [_with_edges(label, starts.__getitem__, lambda end: ends[end - 1]) for label in labels]


def _with_edges(label: P, start: Callable[[int], int], end: Callable[[int], int]) -> P:
    if isinstance(label, Statement) and label.drug_start is not None and label.drug_end is not None:
        label = cast(P, replace(label, drug_start=start(label.drug_start), drug_end=end(label.drug_end)))
    return replace(label, start=start(label.start), end=end(label.end))
