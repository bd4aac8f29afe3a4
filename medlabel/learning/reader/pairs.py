"""The second step of reading: describing each pair of an effect and a drug, for the network that gives its kind."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby, pairwise

import numpy as np
from scipy import sparse

from medlabel.learning.reader.mentions import WIDTH, Effect, Mentions, ReadPost
from medlabel.learning.reader.network import Floats, Rows, hashed, rows_of
from medlabel.learning.reader.plain import is_lack, plain_reading
from medlabel.learning.reader.words import DRUG, EFFECT
from medlabel.text.classes import EFFECTS
from medlabel.text.drugs import generic_of, is_family

PARTS = 4  # vectors in a pair's row: the effect, the words on each side of it, and its sentence
_MOST_DRUGS = 8  # the nearest ones that an effect is paired with, so that a long post takes linear time
_FARTHEST = 40  # tokens of a sentence, on each side of the effect
# A bare list of complaints is the illness in a forum, and side effects in a review. So for the drug that a post is
# about, the effect's features count a second time under other hashes, and can have weights of their own there.
_IN_REVIEW = 0x5BD1E995
_EFFECT_LIST = frozenset({",", "AND", "OR", EFFECT, "BAD", "-"})
_DRUG_LIST = frozenset({",", "AND", "OR", DRUG, "NUMBER", "DOSE", "(", ")"})
_TREATMENT_CUES = frozenset({"MEDS", "DOSE", "SIDE", "WITHDRAW"})
_TREATMENT_READINGS = frozenset({"caused", "helped", "not helped", "stopped for", "taken for", "welcome"})
_WEAK = frozenset({"", "HIS", "BE", "NUMBER", "TIME", "AND", "OR", "DOSE", "ME", "WITH", "YEARS", "WHICH"})


@dataclass(frozen=True)
class Pair:
    effect: Effect
    drug: str  # blank if the post does not say what “it” is
    mention: range | None  # the tokens of the drug's nearest mention
    denied: bool  # plainly, as in “I didn't have any nausea”


@dataclass
class _Drug:
    name: str
    places: list[int] = field(default_factory=list)  # the units that name it, or that call it “this drug”
    implied: bool = False
    features: list[int] = field(default_factory=list)
    said: set[str] = field(default_factory=set)  # the plain verdicts on it


def pair_rows(post: ReadPost, mentions: Mentions) -> tuple[list[Pair], Rows]:
    describer = _Describer(post, mentions)
    pairs, features, effects = [], [], []
    for number, effect in enumerate(mentions.effects):
        for pair, own in describer.pairs(number, effect):
            pairs.append(pair)
            features.append(own)
            effects.append(number)
    return pairs, rows_of(features, _vectors(post, mentions.effects)[effects])


def _vectors(post: ReadPost, effects: Sequence[Effect]) -> Floats:
    parts = []
    for effect in effects:
        own, sentence = effect.tokens, post.sentences[post.sentence_of[effect.tokens.start]]
        first, last = max(own.start - _FARTHEST, sentence.start), min(own.stop + _FARTHEST, sentence.stop)
        before, after = range(max(own.start - 4, first), own.start), range(own.stop, min(own.stop + 4, last))
        parts += [own, before, after, range(first, last)]
    return (averaging(parts, len(post.words)) @ post.vectors).reshape(len(effects), PARTS * WIDTH)


def averaging(groups: Sequence[Sequence[int]], tokens: int) -> sparse.csr_array:
    """Return the matrix, group × token, that takes the mean of each group of tokens."""
    sizes = np.array([len(group) for group in groups], np.int32)
    shares = np.repeat(1 / np.maximum(sizes, 1, dtype=np.float32), sizes)
    columns = np.fromiter(chain.from_iterable(groups), np.int32, len(shares))
    return sparse.csr_array((shares, columns, np.append(0, sizes.cumsum())), (len(groups), tokens))


def _band(value: float, *edges: float) -> int:
    return bisect_left(edges, value)


class _Describer:
    def __init__(self, post: ReadPost, mentions: Mentions) -> None:
        self.post, self.mentions = post, mentions
        names = mentions.drugs.names
        self.units = units = mentions.units
        self.cues = [[unit.cue for unit in units.units[own.start : own.stop]] for own in units.sentences]
        self.strong = [{cue for cue in cues if cue not in _WEAK} for cues in self.cues]
        self.tokens_at = {units.within(own).start: own for own in names}
        self.drugs = self._drugs()
        self.owner = {place: drug for drug in self.drugs for place in drug.places}
        self.places = sorted(self.owner)
        self.contexts = {place: self._context(range(place, place + 1), _DRUG_LIST) for place in self.places}
        self.hashed_contexts = {at: hashed(f"drug {name}" for name in own) for at, own in self.contexts.items()}
        self.next_cues = {at: [n for n in own if n.startswith(("<cue ", ">cue "))] for at, own in self.contexts.items()}
        self.terms = defaultdict(list)
        for own, label in post.matches:
            if label in EFFECTS:
                self.terms[own.start].append((len(own), own.start, label))
        self.at = [units.within(effect.tokens) for effect in mentions.effects]
        self.plain = [plain_reading(units, own) if own else None for own in self.at]
        self.usual = [self._usual(effect.tokens) for effect in mentions.effects]
        self.repeats = defaultdict(list)
        for number, effect in enumerate(mentions.effects):
            self.repeats[self._head(effect)].append(number)
        self.verdicts = [{kind for _, kind in own} for own in mentions.verdicts]
        for sentence, kinds in zip(units.sentences, self.verdicts, strict=True):
            if kinds and (drug := self._last_before(sentence.stop)):
                drug.said |= kinds
        for drug in self.drugs:
            drug.features = hashed(self._of_drug(drug))

    def _usual(self, own: range) -> str:
        """Return what the dictionaries take these words for, or the longest term among them."""
        matches = [term for start in own for term in self.terms.get(start, ()) if start + term[0] <= own.stop]
        if not matches:
            return "unlisted"
        length, start, label = max(matches)
        preferred = self.post.dictionaries.preferred.get(" ".join(self.post.folded[start : start + length]))
        return f"mostly {preferred}" if preferred else label

    def _head(self, effect: Effect) -> str:
        return max(self.post.words[effect.tokens.start : effect.tokens.stop], key=len)[:5]

    def _drugs(self) -> list[_Drug]:
        known, drugs = self.mentions.drugs, {}
        pointing = [at for at, sign in enumerate(self.units.signs) if sign == "THISDRUG"]
        named = {at: known.names[own] for at, own in self.tokens_at.items()}
        if known.implied or not named or (pointing and pointing[0] < min(named)):
            drugs[known.implied] = _Drug(known.implied, pointing, implied=True)
        for at, name in named.items():
            drugs.setdefault(name, _Drug(name)).places.append(at)
        for drug in drugs.values():
            drug.places.sort()
        return list(drugs.values())

    def _last_before(self, at: int) -> _Drug | None:
        if index := bisect_left(self.places, at):
            return self.owner[self.places[index - 1]]
        return self.drugs[0] if self.drugs[0].implied else None

    def _sentence(self, at: int) -> int:
        return self.units.units[at].sentence

    def _context(self, own: range, listing: frozenset[str]) -> list[str]:
        """Describe the words on each side of a mention, or of the list that it stands in."""
        units, signs = self.units.units, self.units.signs
        number = self._sentence(own.start)
        sentence, first, last = self.units.sentences[number], own.start, own.stop
        while first > max(sentence.start, own.start - 30) and signs[first - 1] in listing:
            first -= 1
        while last < min(sentence.stop, own.stop + 30) and signs[last] in listing:
            last += 1
        names = [
            f"list of {_band(signs[first:last].count(signs[own.start]), 1, 2, 3)}",
            f"asks {signs[sentence.stop - 1] == '?'}",
            f"opens {signs[sentence.start]}",
            f"sentence {_band(number, 0, 1, 3)}",
            f"<touches {signs[own.start - 1] if own.start > sentence.start else ''}",
            f">touches {signs[own.stop] if own.stop < sentence.stop else ''}",
        ]
        sides = units[max(sentence.start, first - 16) : first][::-1], units[last : min(sentence.stop, last + 16)]
        for side, near in zip("<>", sides, strict=True):
            a, b, c, *_ = [unit.sign for unit in near[:3]] + [""] * 3
            cues = [unit.cue for unit in near if unit.cue not in _WEAK] + [""] * 2
            clause = cues[: cues.index("BUT")] if "BUT" in cues else cues
            names += [f"{side}1 {a}", f"{side}2 {a} {b}", f"{side}3 {a} {b} {c}"]
            names += [f"{side}cue {cues[0]}", f"{side}cues {cues[0]} {cues[1]}"]
            names += [f"{side}word {unit.word}" for unit in near[:5]] + [f"{side}near {unit.cue}" for unit in near[:4]]
            names += [f"{side}clause {cue}" for cue in clause] + [f"{side}beyond {cue}" for cue in cues[len(clause) :]]
            names += [f"{side}run {one} {other}" for one, other in pairwise(clause[:5])]
        return names

    def _of_drug(self, drug: _Drug) -> Iterator[str]:
        named = [at for at in drug.places if at in self.tokens_at]
        chance = max((self.mentions.drug_chances[self.tokens_at[at]] for at in named), default=1)
        yield f"implied {drug.implied} {bool(drug.name)}"
        yield f"mentions {_band(len(drug.places), 0, 1, 2, 3)}"
        yield f"drugs {_band(len(self.drugs), 1, 2, 3, 5)}"
        yield f"drug chance {_band(chance, 0.7, 0.9, 0.98)}"
        if named:
            yield f"family {is_family(drug.name)} {generic_of(drug.name) is not None}"
            yield f"in title {self._sentence(named[0]) == 0}"
            yield f"first and last {named[0] == self.places[0]} {named[-1] == self.places[-1]}"
        yield from (f"verdict on it {kind}" for kind in drug.said)
        for at in drug.places[:10]:
            yield from [f"any {name}" for name in self.contexts[at] if name.startswith(("cue ", "clause "), 1)]
            for cues in self.strong[self._sentence(at) + 1 : self._sentence(at) + 2]:
                yield from (f"after the drug {cue}" for cue in cues)

    def _of_effect(self, number: int, effect: Effect) -> Iterator[str]:
        post, own, tokens = self.post, self.at[number], slice(effect.tokens.start, effect.tokens.stop)
        sentence, repeats, plain = self._sentence(own.start), self.repeats[self._head(effect)], self.plain[number]
        yield from self._context(own, _EFFECT_LIST)
        yield from (f"has {word}" for word in post.words[tokens])
        yield from (f"holds {effect.overall} {cue}" for cue in post.cues[tokens])
        yield f"chance {effect.overall} {_band(effect.chance, 0, 0.5, 0.7, 0.9, 0.97)}"
        yield f"length {_band(len(effect.tokens), 1, 2, 4)}"
        yield f"repeats {_band(len(repeats), 1, 2)} {repeats[0] == number}"
        yield f"title {post.sentence_of[self.mentions.effects[repeats[0]].tokens.start] == 0}"
        yield f"effects {_band(len(self.at), 2, 5, 10, 20)}"
        yield f"usually {self.usual[number]}"
        if plain and effect.overall:
            yield f"plain of verdict {plain}"
        elif plain:
            yield from (f"plain {plain.reading}", f"plain doubt {plain.doubt}", f"plain {plain}")
            others = (self.plain[other] for other in repeats[:10] if other != number)
            yield from (f"plain elsewhere {other.reading}" for other in others if other and not other.doubt)
        if effect.overall:
            said = self.mentions.verdicts[sentence]
            yield from (
                f"is plain verdict {kind}" for at, kind in said if at.start < tokens.stop and tokens.start < at.stop
            )
        for shift in (-1, 0, 1):
            if 0 <= sentence + shift < len(self.strong):
                yield from (
                    f"plain verdict {shift} {effect.overall} {kind}" for kind in self.verdicts[sentence + shift]
                )
                yield from (f"sentence {shift} has {cue}" for cue in self.strong[sentence + shift] if shift)

    def pairs(self, number: int, effect: Effect) -> Iterator[tuple[Pair, list[int]]]:
        if not (own := self.at[number]):
            return
        if not self._is_about_treatment(number):
            return
        shared = hashed(self._of_effect(number, effect))
        plain = self.plain[number]
        denied = bool(plain and plain.reading == "absent") and not is_lack(self.post, effect.tokens)
        index = bisect_left(self.places, own.start)
        around = sorted(self.places[max(index - 30, 0) : index + 30], key=lambda at: self._distance(at, own))
        nearest: dict[str, int | None] = {}
        for place in around:
            nearest.setdefault(self.owner[place].name, place)
        chosen = [(self.owner[at], at) for at in list(nearest.values())[:_MOST_DRUGS] if at is not None]
        unnamed = [(drug, None) for drug in self.drugs[:1] if drug.implied and all(drug is not d for d, _ in chosen)]
        for drug, at in [*chosen, *unnamed]:
            features = shared + drug.features + hashed(self._of_pair(number, effect, drug, at))
            if drug.implied and (drug.name or self.post.passage.drug):
                features += [feature ^ _IN_REVIEW for feature in shared]
            named = at if at in self.tokens_at else next((each for each in drug.places if each in self.tokens_at), None)
            mention = None if named is None else self.tokens_at[named]
            yield Pair(effect, drug.name, mention, denied), features + ([] if at is None else self.hashed_contexts[at])

    def _is_about_treatment(self, number: int) -> bool:
        """Where nothing names or points to a drug, a complaint is only the illness, unless nearby words say more."""
        if self.places or self.mentions.drugs.implied or self.mentions.drugs.listed:
            return True
        sentence, plain = self._sentence(self.at[number].start), self.plain[number]
        if any(cues & _TREATMENT_CUES for cues in self.strong[max(sentence - 1, 0) : sentence + 1]):
            return True
        told = bool(self.verdicts[sentence] or (plain and plain.reading in _TREATMENT_READINGS))
        return told and "IT" in self.strong[sentence]

    def _distance(self, at: int, own: range) -> tuple[float, int]:
        """A drug is more often named before its effect than after it."""
        sentences = self._sentence(at) - self._sentence(own.start)
        return max(-sentences, 2.1 * sentences), abs(at - own.start)

    def _of_pair(self, number: int, effect: Effect, drug: _Drug, at: int | None) -> Iterator[str]:
        own, signs = self.at[number], self.units.signs
        sentence = self._sentence(own.start)
        here = self.units.sentences[sentence]
        others = {self.owner[each].name for each in self._places_in(here.start, here.stop)} - {drug.name}
        last = self._last_before(own.start) is drug
        reach = "implied" if drug.implied and not others else "far"
        if at is not None:
            side, apart = "<" if at < own.start else ">", abs(self._sentence(at) - sentence)
            first, stop = (at + 1, own.start) if side == "<" else (own.stop, at)
            between = [each for each in self._places_in(first, stop)[:20] if self.owner[each] is not drug]
            # A drug in one list with this one does not stand between it and the effect.
            gaps = (sorted((at, each)) for each in between)
            rivals = sum(high - low > 20 or not _DRUG_LIST.issuperset(signs[low:high]) for low, high in gaps)
            where = f"{side}{_band(apart, 0, 1)}"
            reach = "same" if not apart else "near" if not rivals and apart < 3 and reach == "far" else reach
            yield f"sentences {side} {_band(apart, 0, 1, 2, 4)}"
            yield f"units {side} {_band(stop - first, 0, 1, 2, 4, 7, 12, 20, 40, 80)}"
            yield from (f"rivals {where} {_band(rivals, 0, 1)}", f"only {where} {len(self.drugs) == 1}")
            yield f"effects between {where} {_band(signs[first : min(stop, first + 80)].count(EFFECT), 0, 1, 3)}"
            if apart < 2 and stop - first < 80:
                path = [
                    cue
                    for cue, _ in groupby(sign for sign in signs[first:stop] if sign.isupper() and sign not in _WEAK)
                ]
                yield from (f"between {where} {cue}" for cue in path)
                yield from (f"between {side} {one} {other}" for one, other in pairwise(path))
                yield f"path {where} {' '.join(path) if len(path) < 4 else 'long'}"
            yield from [f"{reach} drug {name}" for name in self.next_cues[at]]
        plain = self.plain[number]
        yield from (
            f"reach {reach} {last} {_band(len(others), 0, 1)}",
            f"plain {reach} {last} {effect.overall} {plain}",
        )
        yield f"usually {self.usual[number]} {drug.implied}"
        yield f"usually {self.usual[number]} {drug.implied} {plain and plain.reading} {bool(plain and plain.doubt)}"
        yield from [f"{reach} {cue}" for cue in self.strong[sentence]]
        yield from (f"plain {plain and plain.reading} and {kind} {effect.overall}" for kind in drug.said)

    def _places_in(self, first: int, stop: int) -> list[int]:
        return self.places[bisect_left(self.places, first) : bisect_right(self.places, stop - 1)][:30]
