"""Offsets in UTF-16 units, as doccano and other tools that count in JavaScript give them."""

import re
from bisect import bisect_left
from dataclasses import replace

from medlabel.errors import UserError
from medlabel.text.spans import Span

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
