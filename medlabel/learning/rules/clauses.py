"""A labelled post as sentences and clauses, in a form that patterns can read.

Each span or free word is one unit, with a sign: `DRUG`, `EFFECT`, `NG` for any denial, `helped/P`, `worse/N`, or the
word itself. Intensifiers have none. So "Zoloft didn't help my tremor" reads
`DRUG NG help/P my EFFECT`.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from medlabel.text.spans import Span
from medlabel.text.tokens import fold, sentences, token_range, tokenise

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
# These deny even where a model or a person left them unmarked.
_DENIAL = re.compile(r"no|not|never|without|hardly|barely|cannot|[a-z]+n't")
_CONJUNCTIONS = frozenset({"and", ",", "while"})
_OF_ITS_OWN = re.compile(r"(?:for|g[ai]ve|ma[dk]e|cause|help|work|did|does|has|NG)[sd]?(?:ed)?(?:/[PN])?")
_REACH = 14  # units; no cue works from further away


class Unit(NamedTuple):
    start: int
    end: int
    sign: str  # empty for a word that patterns skip
    span: Span | None


class Around(NamedTuple):
    """The signs on each side of a unit: within its clause, and on into the rest of its sentence."""

    before: str
    after: str
    wide_before: str
    wide_after: str


@dataclass(frozen=True)
class Clause:
    units: list[Unit]
    earlier: Sequence[Unit] = ()
    later: Sequence[Unit] = ()

    def spans(self, *labels: str) -> list[Span]:
        return [unit.span for unit in self.units if unit.span and unit.span.label in labels]

    def before(self, index: int) -> str:
        """Return the signs before a unit, each with a space on both sides. A clause's start shows as ^."""
        signs = [unit.sign for unit in self.units[max(index - _REACH, 0) : index] if unit.sign]
        return " ".join(["" if index > _REACH else " ^", *signs, ""])

    def after(self, index: int) -> str:
        return " ".join([*(unit.sign for unit in self.units[index + 1 : index + 1 + _REACH] if unit.sign), ""])

    def around(self, index: int) -> Around:
        near = self.before(index), self.after(index)
        if not (self.earlier or self.later):
            return Around(*near, *near)
        earlier = [*self.earlier, *self.units[max(index - _REACH, 0) : index]]
        wide = Clause([*earlier, *self.units[index : index + 1 + _REACH], *self.later])
        return Around(*near, wide.before(len(earlier)), wide.after(len(earlier)))


def clauses_by_sentence(text: str, spans: Sequence[Span], denies: Callable[[Span], bool]) -> Iterator[list[Clause]]:
    """`denies` tells a span that holds its own denial, which then reaches on: “[no nausea] or [rash]”."""
    tokens = tokenise(text, spans)
    ranges = ((token_range(tokens, span), span) for span in spans)
    starting = {covered.start: (covered.stop, span) for covered, span in ranges if covered}
    for sentence in sentences(text, tokens, spans):
        units: list[Unit] = []
        index = sentence.start
        while index < sentence.stop:
            if index in starting:
                index, span = starting[index]
                units += [Unit(span.start, span.end, "NG EFFECT", span)] if denies(span) else _marked(text, span)
            else:
                start, end = tokens[index]
                units.append(Unit(start, end, _word_sign(fold(text[start:end])), None))
                index += 1
        yield [
            Clause(units[first:last], units[max(first - _REACH, 0) : first], units[last : last + _REACH])
            for first, last in pairwise([0, *_turns(units), len(units)])
            if first < last
        ]


def _turns(units: Sequence[Unit]) -> Iterator[int]:
    """Yield where a clause starts: at “but”, and at the second drug of “A gave me nausea and B gave me a rash”."""
    seen: set[str] = set()
    for index, unit in enumerate(units):
        parallel = unit.sign in _CONJUNCTIONS and seen >= {"DRUG", "EFFECT"} and _opens(units[index + 1 : index + 3])
        if parallel or (unit.sign in _TURNS and not unit.span):
            seen.clear()
            yield index
        seen.add(unit.sign)


def _opens(units: Sequence[Unit]) -> bool:
    return len(units) == 2 and units[0].sign == "DRUG" and bool(_OF_ITS_OWN.fullmatch(units[1].sign))


def _word_sign(word: str) -> str:
    if _DENIAL.fullmatch(word):
        return "CANT" if word in _UNABLE else "NG"
    return "" if word in _SILENT else word


def _marked(text: str, span: Span) -> list[Unit]:
    """An N that holds its own denial, “didn't help”, reads as that denial and a P."""
    words = " ".join(fold(text[span.start : span.end]).split())
    first, _, rest = words.partition(" ")
    if span.label == "N" and rest and first not in _UNABLE and _DENIAL.fullmatch(first):
        return [Unit(span.start, span.start, "NG", None), Unit(span.start, span.end, _sign(rest, "P"), span)]
    return [Unit(span.start, span.end, _sign(words, span.label), span)]


def _sign(words: str, label: str) -> str:
    if label == "PRE" and words in ("almost", "nearly"):  # what is almost gone has eased
        return words
    if label in ("NG", "PRE", "INT"):
        denial = "CANT" if words in _UNABLE else "NG"
        return _TELLING.get(words) or ("" if label == "INT" else denial)
    if label in ("P", "N"):
        return f"{words.replace(' ', '_')}/{label}"
    return _SIGNS.get(label, words)
