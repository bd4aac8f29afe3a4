"""A labelled post as sentences and clauses, in a form that patterns can read.

Each span or free word is one unit, with a sign: `DRUG`, `EFFECT`, `NG` for any denial, `helped/P`, `worse/N`, or the
word itself. Intensifiers have none. So "Zoloft didn't help my tremor" reads
`DRUG NG help/P my EFFECT`.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from annotate.text.spans import Span
from annotate.text.tokens import fold, sentences, token_range, tokenise

_SIGNS = {"D": "DRUG", "SD": "EFFECT", "SYM": "EFFECT", "TMCO": "TIME", "CD": "NUMBER"}
_TURNS = frozenset({"but", "however", "although", "though", "tho", "whereas", "except", "because", "until", ";"})
_SILENT = frozenset("\"“”'‘*")
# What a person or a dictionary may mark as a denial, a time or a strength, but which says more than its class.
_TELLING = {
    "no longer": "NOMORE",
    "no more": "NOMORE",
    "nothing": "NOTHING",
    "instead of": "instead_of",
    "much": "much",
}
_UNABLE = frozenset({"can't", "cant", "cannot", "couldn't", "couldnt", "unable"})
_REACH = 14  # units; no cue works from further away


class Unit(NamedTuple):
    start: int
    end: int
    sign: str  # empty for a word that patterns skip
    span: Span | None


@dataclass(frozen=True)
class Clause:
    units: list[Unit]

    def spans(self, *labels: str) -> list[Span]:
        return [unit.span for unit in self.units if unit.span and unit.span.label in labels]

    def before(self, index: int) -> str:
        """Return the signs before a unit, each with a space on both sides. A clause's start shows as ^."""
        signs = [unit.sign for unit in self.units[max(index - _REACH, 0) : index] if unit.sign]
        return " ".join(["" if index > _REACH else " ^", *signs, ""])

    def after(self, index: int) -> str:
        return " ".join([*(unit.sign for unit in self.units[index + 1 : index + 1 + _REACH] if unit.sign), ""])


def clauses_by_sentence(text: str, spans: Sequence[Span], denies: Callable[[Span], bool]) -> Iterator[list[Clause]]:
    """`denies` tells a span that holds its own denial, which then reaches on: “[no nausea] or [rash]”."""
    tokens = tokenise(text, spans)
    ranges = ((token_range(tokens, span), span) for span in spans)
    starting = {covered.start: (covered.stop, span) for covered, span in ranges if covered}
    for sentence in sentences(text, tokens, spans):
        clauses: list[list[Unit]] = [[]]
        index = sentence.start
        while index < sentence.stop:
            if index in starting:
                index, span = starting[index]
                clauses[-1].append(Unit(span.start, span.end, "NG EFFECT" if denies(span) else _sign(text, span), span))
                continue
            start, end = tokens[index]
            word = fold(text[start:end])
            if word in _TURNS:
                clauses.append([])
            clauses[-1].append(Unit(start, end, "" if word in _SILENT else word, None))
            index += 1
        yield [Clause(units) for units in clauses if units]


def _sign(text: str, span: Span) -> str:
    words = " ".join(fold(text[span.start : span.end]).split())
    if span.label in ("NG", "PRE", "INT"):
        denial = "CANT" if words in _UNABLE else "NG"
        return _TELLING.get(words) or ("" if span.label == "INT" else denial)
    if span.label in ("P", "N"):
        return f"{words.replace(' ', '_')}/{span.label}"
    return _SIGNS.get(span.label, words)
