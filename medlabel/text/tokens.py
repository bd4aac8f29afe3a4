"""The one tokeniser, with sentences and BIO tags. Tokens and sentences bend to spans.

It is one pattern, so that the web process can cut a post in microseconds and nothing needs storing.
Patients run words together (`pain.it`, `20MG`), so letters, digits and signs always part.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import pairwise

import regex

from medlabel.text.classes import OUTSIDE
from medlabel.text.spans import MODEL, Span

Token = tuple[int, int]

_TOKEN = regex.compile(
    r"""
      \p{L}[\p{L}\p{M}]*(?:['’](?![sS]\b)\p{L}+)*   # a word; "didn't" stays whole
    | \d+(?:,\d{3}(?!\d))*(?:\.\d+)?                # a number
    | (?<=\p{L})['’][sS]\b                          # "'s", so that "Zoloft's" still names the drug
    | [.!?]+
    | [^\s\x1c-\x1f](?:[\p{M}\p{Emoji_Modifier}\p{Regional_Indicator}]|\u200d\p{Extended_Pictographic})*
    """,
    regex.VERBOSE,
)
_STOPS = frozenset(".!?…")
_CLOSERS = frozenset(")]\"”’'")
_ABBREVIATIONS = frozenset({"dr", "mr", "mrs", "ms", "st", "vs", "approx", "appt", "oz"})


def tokenise(text: str, spans: Iterable[Span] = ()) -> list[Token]:
    """Return each token's offsets. A span's edge inside a word cuts that word."""
    tokens = [match.span() for match in _TOKEN.finditer(text)]
    for edge in {edge for span in spans for edge in (span.start, span.end)}:
        index = bisect_left(tokens, (edge,)) - 1
        if index >= 0 and edge < tokens[index][1]:
            start, end = tokens[index]
            tokens[index : index + 1] = [(start, edge), (edge, end)]
    return tokens


def fold(word: str) -> str:
    """Return the spelling under which dictionaries and models know a word."""
    return word.lower().replace("’", "'")


def words(text: str, tokens: Iterable[Token]) -> list[str]:
    return [fold(text[start:end]) for start, end in tokens]


def token_range(tokens: Sequence[Token], span: Span) -> range:
    """Return the indexes of the tokens that the span touches."""
    first = bisect_left(tokens, (span.start,))
    if first and tokens[first - 1][1] > span.start:
        first -= 1
    return range(first, bisect_left(tokens, (span.end,)))


def sentences(text: str, tokens: Sequence[Token], spans: Iterable[Span] = ()) -> list[range]:
    """Return each sentence's token indexes. A stop or a line break ends one, except inside a span."""
    inside = {index for span in spans for index in token_range(tokens, span)[1:]}
    starts, stopped, before = [0], False, 0
    for index, (start, end) in enumerate(tokens):
        first = text[start]
        closes = stopped and start == before and first in _CLOSERS
        broken = start > before and not text[before:start].isprintable() and _breaks_line(text[before:start])
        if index and (broken or (stopped and not closes)) and index not in inside:
            starts.append(index)
        stopped = closes or (first in _STOPS and not _abbreviates(text, tokens, index))
        before = end
    return [range(start, end) for start, end in pairwise([*starts, len(tokens)]) if end > start]


def _breaks_line(gap: str) -> bool:
    return gap.splitlines() != [gap]


def _abbreviates(text: str, tokens: Sequence[Token], index: int) -> bool:
    start, end = tokens[index]
    if text[start:end] != ".":
        return False
    if not index or tokens[index - 1][1] < start:
        return text[end : end + 1].isdigit()  # " .5 mg"
    word = text[slice(*tokens[index - 1])].lower()
    initial = len(word) == 1 and word.isalpha() and "." in (text[start - 2 : start - 1], text[end + 1 : end + 2])
    return initial or word in _ABBREVIATIONS


def bio_tags(tokens: Sequence[Token], spans: Iterable[Span]) -> list[str]:
    """Return an IOB2 tag for each token."""
    tags = [OUTSIDE] * len(tokens)
    for span in spans:
        for position, index in enumerate(token_range(tokens, span)):
            tags[index] = ("I-" if position else "B-") + span.label
    return tags


def tag_names(labels: Iterable[str]) -> list[str]:
    """Return the tags in the order in which models number them."""
    return [OUTSIDE, *(f"{edge}-{label}" for label in labels for edge in "BI")]


def tagged_runs(tags: Iterable[tuple[int, str]]) -> list[tuple[int, int, str]]:
    """Read numbered IOB1 or IOB2 tags, with or without the Os, as first token, token after the last, and class."""
    runs: list[tuple[int, int, str]] = []
    for index, tag in tags:
        if tag[0] == "I" and runs and runs[-1][1:] == (index, tag[2:]):
            runs[-1] = (runs[-1][0], index + 1, tag[2:])
        elif tag != OUTSIDE:
            runs.append((index, index + 1, tag[2:]))
    return runs


def spans_from_tags(tokens: Sequence[Token], tags: Sequence[str], origin: str = MODEL) -> list[Span]:
    runs = tagged_runs(enumerate(tags))
    return [Span(tokens[first][0], tokens[after - 1][1], label, origin) for first, after, label in runs]
