"""The drugs that a post is about, under the names by which they are counted."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise

from medlabel.learning.reader.examples import Passage
from medlabel.learning.reader.words import Words, longest_first
from medlabel.text.dictionary import Dictionaries
from medlabel.text.drugs import drug_of, drugs_listed, generic_of, is_family, misspelt_among
from medlabel.text.starter import generic_name

_MOST_NAMES = 100  # that a short name is compared with
_MOST_PARTS = 5  # of a product


class PostDrugs:
    def __init__(self, post: Words, mentions: Iterable[range], passage: Passage, dictionaries: Dictionaries) -> None:
        self.listed = drugs_listed(passage.drug)
        self.implied = implied_drug(passage, dictionaries)
        named = {own: _name(post.written(own), self.implied) for own in sorted(mentions, key=lambda own: own.start)}
        known = list(dict.fromkeys([self.implied, *self.listed, *named.values()]))[:_MOST_NAMES]
        self.names = {own: _in_full(name, known) for own, name in named.items()}
        self._post = post
        joined: list[range] = []
        for first, second in pairwise(self.names):
            one = _one_drug(post, first, second, self.names, dictionaries)
            joined = [*joined[-_MOST_PARTS:], first] if one else []
            if one:
                self.names.update(dict.fromkeys([*joined, second], one))

    def plain_link(self, own: range) -> tuple[str, range | None] | None:
        """Return the drug of these words where there is no choice: the sentence's, the implied one or the post's."""
        here = self._by_sentence.get(self._post.sentence_of[own.start], [])
        near = {self.names[at]: at for at in here}
        if len(near) > 1:
            return self._subject([at for at in here if at.start < own.start])
        if not near and self.implied:
            return self.implied, self._firsts.get(self.implied)
        choices = near or ({} if self.listed else self._firsts)
        return next(iter(choices.items())) if len(choices) == 1 else None

    @cached_property
    def specific(self) -> dict[range, str]:
        """The mentions less those of a family, as in “this antidepressant”, unless the post has no other drug."""
        names = {at: name for at, name in self.names.items() if not is_family(name)}
        return names if names or self.implied or self.listed else self.names

    @cached_property
    def _firsts(self) -> dict[str, range]:
        return {name: at for at, name in reversed(self.specific.items())}

    @cached_property
    def _by_sentence(self) -> dict[int, list[range]]:
        found: dict[int, list[range]] = {}
        for at in sorted(self.specific, key=lambda at: at.start):
            found.setdefault(self._post.sentence_of[at.start], []).append(at)
        return found

    def _subject(self, earlier: Sequence[range]) -> tuple[str, range] | None:
        """Return the last of these drugs if it has a verb to itself, as in “… but Prozac gave me a rash”."""
        if not earlier or self._post.cues[earlier[-1].stop] not in ("CAUSE", "MAKE", "HELP", "NOT", "WORK", "FOR"):
            return None
        in_list = len(earlier) > 1 and earlier[-1].start - earlier[-2].stop < 3
        return None if in_list else (self.names[earlier[-1]], earlier[-1])


def implied_drug(passage: Passage, dictionaries: Dictionaries) -> str:
    """Return what “it” means where the text does not say: the column's one drug, or else the parent's one drug."""
    around = drugs_listed(passage.drug) or (_named_in(passage.parent, dictionaries) if passage.parent else ())
    return around[0] if len(around) == 1 else ""


def marked_drugs(post: Words, passage: Passage, dictionaries: Dictionaries) -> list[range]:
    """Return the drugs that a person marked, or if nobody did, those in the dictionary."""
    if passage.gold and "D" in passage.gold.covers:
        return [post.covering(*span.edges) for span in passage.gold.spans if span.label == "D"]
    return longest_first(range(start, end) for start, end, label in dictionaries.matches(post.folded) if label == "D")


def _named_in(text: str, dictionaries: Dictionaries) -> tuple[str, ...]:
    names = dict.fromkeys(drug_of(text[span.start : span.end]) for span in dictionaries.label(text, ["D"]))
    return tuple(name for name in names if not is_family(name)) or tuple(names)


@lru_cache(maxsize=1 << 14)
def _name(written: str, implied: str) -> str:
    """“Cortisone shot” is cortisone, and under the column “Mucinex DM” a writer's “Mucinex” is short for that."""
    if implied.startswith(f"{written.lower()} "):
        return implied
    if whole := generic_of(written) or generic_name(_mended(written)):
        return whole
    parts = {generic_of(word, False) for word in written.split()} - {None}
    return (parts.pop() if len(parts) == 1 else None) or drug_of(written)


def _mended(written: str) -> str:
    """Correct each misspelt word apart, as in “carpidopa levodopa”."""
    return re.sub(r"\w+", lambda word: word[0] if generic_name(word[0]) else generic_of(word[0]) or word[0], written)


def _one_drug(
    post: Words, first: range, second: range, names: Mapping[range, str], dictionaries: Dictionaries
) -> str | None:
    """Return the one drug that two neighbours name, as in “the diuretic Lasix” or “levodopa / carbidopa”."""
    gap, pair = post.phrase(range(first.stop, min(second.start, first.stop + 2))), {names[first], names[second]}
    explains = gap == "(" and post.words[second.stop : second.stop + 1] == [")"]
    if not (explains or gap in ("", "/", "-")) or post.sentence_of[first.start] != post.sentence_of[second.start]:
        return None
    specific = {name for name in pair if not is_family(name)}
    known = {name for name in specific if generic_of(name, False) or name in dictionaries.terms.get("D", ())}
    if len(known) < 2:
        return known.pop() if known and (explains or (not gap and specific == known)) else None
    if not gap and (listed := generic_name(_mended(post.written(range(first.start, second.stop))))):
        return listed
    product = generic_name("/".join(sorted({part for name in known for part in name.split("/")})))
    # “Tylenol/Advil” is two drugs, though a product has the ingredients of both.
    written = (post.written(own).lower() for own in (first, second))
    spelt_out = gap and all(generic_name(name) in (None, name) for name in written)
    return product if spelt_out or (explains and product in known) else None


def _in_full(name: str, known: Sequence[str]) -> str:
    """Read a name by the post's others: “allo” or “alopurnol” beside allopurinol, and “stents” beside “stent”."""
    if len(name) < 3 or generic_of(name, False):
        return name
    fuller = {other for other in known if other.startswith(name) and generic_of(other, False)}
    if len(fuller) == 1:
        return fuller.pop()
    return misspelt_among(name, known) or (name[:-1] if name[-1] == "s" and name[:-1] in known else name)
