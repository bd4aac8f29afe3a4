"""A post as the reader sees it: its words, each with its cue, and the stretches that name drugs and effects.

A cue is the part that a word plays in a report, such as HELP for “eased” or NOT for “didnt”. They are in cues.txt.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from medlabel.text.spans import Span
from medlabel.text.starter import expand
from medlabel.text.tokens import sentences, tokenise, words

DRUG, EFFECT = "DRUG", "EFFECT"
NEGATIONS = frozenset({"NOT", "NO", "NOTHING", "CANT", "NOMORE"})
_GOOD = frozenset({"HELP", "WORK", "WORKS", "BETTER", "GONE", "LESS", "GOOD", "BONUS"})
_BAD = frozenset({"WORSE", "MORE", "FAIL", "BAD", "BACK", "FEAR", "CAUSE", "ILL"})
# Words that change nothing about who did what, and would only push the cues apart.
FILLERS = frozenset(
    """a an the some very really so just of my our pretty quite bit little lot alot much all any actually definitely
    completely totally almost nearly slightly slight mild somewhat absolutely literally honestly basically even ever
    significantly greatly dramatically " “ ” * ' ‘""".split()  # noqa: SIM905
)
_QUOTED_LINE = re.compile(r"^[ \t]*(?:>|&gt;)(?![ \t]*[\d!=]).*", re.MULTILINE)


class Unit(NamedTuple):
    """A word, a cue of several words, or a whole mention."""

    word: str
    cue: str
    sentence: int
    token: int  # the index of its first token

    @property
    def sign(self) -> str:
        return self.cue or self.word


class Words:
    def __init__(self, text: str, gold: Sequence[Span] = ()) -> None:
        """A person's NG, PRE, P and N spans give a cue to words that have none of that sort."""
        self.text, self.tokens = text, tokenise(text, gold)
        self.folded = words(text, self.tokens)
        self.words = [word.replace("'", "") or word for word in self.folded]
        self.sentences = sentences(text, self.tokens, gold)
        self.sentence_of = [number for number, own in enumerate(self.sentences) for _ in own]
        self.cues = _cues_of(self.words)
        self.quoted = {index for line in quoted_lines(text) for index in self.covering(*line)}
        for span in gold:
            self._mark(span)

    def covering(self, start: int, end: int) -> range:
        """Return the tokens that these characters touch."""
        first = bisect_right(self.tokens, start, key=lambda token: token[1])
        return range(first, bisect_left(self.tokens, (end,)))

    def edges(self, own: range) -> tuple[int, int]:
        return self.tokens[own.start][0], self.tokens[own.stop - 1][1]

    def written(self, own: range) -> str:
        start, end = self.edges(own)
        return self.text[start:end]

    def phrase(self, own: range) -> str:
        return " ".join(self.words[own.start : own.stop])

    def _mark(self, span: Span) -> None:
        own = self.covering(span.start, span.end)
        cues = {self.cues[index] for index in own}
        if span.label in ("NG", "PRE") and not cues & {*NEGATIONS, "HOPE"} and self.phrase(own) not in FILLERS:
            cue = "NOT"
        elif span.label == "P" and not cues & _GOOD:
            cue = "HELP" if self.words[own.stop - 1].endswith(("ed", "s")) else "GOOD"
        elif span.label == "N" and not cues & (_BAD | NEGATIONS):
            cue = "WORSE" if self.words[own.stop - 1].endswith("ed") else "BAD"
        else:
            return
        self.cues[own.start : own.stop] = [cue] * len(own)


class Units:
    """The post with its fillers left out, and each drug and complaint folded into one unit."""

    def __init__(self, post: Words, drugs: Iterable[range], complaints: Iterable[range]) -> None:
        mentions = {own.start: (own.stop, DRUG) for own in drugs} | {
            own.start: (own.stop, EFFECT) for own in complaints
        }
        self.units: list[Unit] = []
        units, resume = self.units, 0
        for index, (word, cue, sentence) in enumerate(zip(post.words, post.cues, post.sentence_of, strict=True)):
            if index in mentions:
                resume, sign = mentions[index]
                units.append(Unit(sign, sign, sentence, index))
            elif index < resume or (word in FILLERS and not cue):
                continue
            elif cue and units and units[-1].cue == cue and units[-1].sentence == sentence:
                units[-1] = units[-1]._replace(word=f"{units[-1].word}_{word}")
            else:
                units.append(Unit(word, cue, sentence, index))
        self.signs = [unit.cue or unit.word for unit in units]
        self._tokens = [unit.token for unit in units]
        self.sentences = [self.within(own) for own in post.sentences]

    def within(self, own: range) -> range:
        """Return the units that start among these tokens."""
        return range(bisect_left(self._tokens, own.start), bisect_left(self._tokens, own.stop))


def quoted_lines(text: str) -> list[tuple[int, int]]:
    """Return the edges of the lines that quote someone else, as on Reddit. They are not the writer's report."""
    return [line.span() for line in _QUOTED_LINE.finditer(text)]


def longest_first(stretches: Iterable[range], taken: Iterable[range] = ()) -> list[range]:
    """Return in order those stretches that overlap no longer one, and none that is taken."""
    used, kept = {index for own in taken for index in own}, []
    for own in sorted(stretches, key=lambda own: (-len(own), own.start)):
        if own and used.isdisjoint(own):
            used.update(own)
            kept.append(own)
    return sorted(kept, key=lambda own: own.start)


def _cues_of(folded: Sequence[str]) -> list[str]:
    single, longer = _lexicon()
    cues = [single.get(word) or ("NUMBER" if word[0].isdigit() else "?" if "?" in word else "") for word in folded]
    resume = 0
    for index, word in enumerate(folded):
        for phrase, cue in longer.get(word, ()) if index >= resume else ():
            if folded[index : index + len(phrase)] == phrase:
                resume = index + len(phrase)
                cues[index:resume] = [cue] * len(phrase)
                break
    return cues


@cache
def _lexicon() -> tuple[dict[str, str], dict[str, list[tuple[list[str], str]]]]:
    """Return the cues of single words, and those of phrases under their first word, the longest first."""
    lines = Path(__file__).with_name("cues.txt").read_text(encoding="utf-8").splitlines()
    headed = (line.split(":") for line in lines if line and not line.startswith("#"))
    cues = {term: cue for cue, terms in headed for term in expand(terms)}
    longer: dict[str, list[tuple[list[str], str]]] = {}
    for term in sorted((term for term in cues if " " in term), key=len, reverse=True):
        longer.setdefault(term.split()[0], []).append((term.split(), cues[term]))
    return cues, longer
