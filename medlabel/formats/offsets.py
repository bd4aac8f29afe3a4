"""Offsets in UTF-16 units, as doccano and other tools that count in JavaScript give them."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import cast

from medlabel.errors import UserError
from medlabel.text.spans import P, Span
from medlabel.text.statements import Statement

_WIDE = re.compile("[\U00010000-\U0010ffff]")  # two units each


def to_utf16(text: str, spans: list[Span]) -> list[Span]:
    wide = [match.start() for match in _WIDE.finditer(text)] if spans else []
    return [replace(s, start=s.start + bisect_left(wide, s.start), end=s.end + bisect_left(wide, s.end)) for s in spans]


def from_utf16(text: str, spans: list[Span]) -> list[Span]:
    wide = [match.start() + before for before, match in enumerate(_WIDE.finditer(text))] if spans else []
    return [replace(s, start=s.start - bisect_left(wide, s.start), end=s.end - bisect_left(wide, s.end)) for s in spans]


def from_doccano(text: str, spans: list[Span]) -> list[Span]:
    """Convert spans drawn in doccano. It hands back those that a script gave it in code points unconverted."""
    return [
        given if _on_word_edges(text, given) and not _on_word_edges(text, converted) else converted
        for given, converted in zip(spans, from_utf16(text, spans), strict=True)
    ]


def _on_word_edges(text: str, span: Span) -> bool:
    if not 0 <= span.start < span.end <= len(text) or text[span.start].isspace() or text[span.end - 1].isspace():
        return False
    return not any(0 < edge < len(text) and text[edge - 1 : edge + 1].isalpha() for edge in (span.start, span.end))


def _quotes(text: str, span: Span, words: str) -> bool:
    """Tell whether a span holds the words that its file says. Label Studio writes a line break as \\n."""
    found = text[span.start : span.end]
    return found == words or found.replace("\\n", " ").split() == words.replace("\\n", " ").split()


def on_quote(text: str, span: Span, words: str) -> Span:
    """Return the span in whichever unit makes it hold the quoted words, or refuse it."""
    if _quotes(text, span, words):
        return span
    (converted,) = from_utf16(text, [span])
    if _quotes(text, converted, words):
        return converted
    raise UserError(f"The span {span.start}–{span.end} does not hold the words quoted for it. Was the text edited?")


def moved(labels: Iterable[P], before: str, after: str) -> list[P]:
    """Return spans or statements of one text on the same words of another, which differs from it a little."""
    from rapidfuzz.distance import Indel

    same = [block for block in Indel.opcodes(before, after) if block.tag == "equal"]
    starts = [block.src_start for block in same]

    def start(at: int) -> int:
        """An edge within what was changed moves outwards, to take in all of the change."""
        block = same[index] if (index := bisect_right(starts, at) - 1) >= 0 else None
        return min(block.dest_start + at - block.src_start, block.dest_end) if block else 0

    def end(at: int) -> int:
        index = bisect_left(starts, at) - 1
        if index >= 0 and at <= same[index].src_end:
            return same[index].dest_start + at - same[index].src_start
        return same[index + 1].dest_start if index + 1 < len(same) else len(after)

    return [with_edges(each, start, end) for each in labels]


def with_edges(label: P, start: Callable[[int], int], end: Callable[[int], int]) -> P:
    """Return a span or statement with each of its offsets converted."""
    if isinstance(label, Statement) and label.drug_start is not None and label.drug_end is not None:
        label = cast(P, replace(label, drug_start=start(label.drug_start), drug_end=end(label.drug_end)))
    return replace(label, start=start(label.start), end=end(label.end))
