"""The first step of reading: which words name a treatment, a complaint or a verdict."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import dropwhile
from zlib import crc32

import numpy as np

from medlabel.learning.reader.examples import Passage
from medlabel.learning.reader.network import Floats, Rows
from medlabel.learning.reader.plain import plain_verdicts
from medlabel.learning.reader.post_drugs import PostDrugs, marked_drugs
from medlabel.learning.reader.words import EFFECT, FILLERS, NEGATIONS, Units, Words, longest_first
from medlabel.text.classes import EFFECTS
from medlabel.text.dictionary import Dictionaries
from medlabel.text.drugs import generic_of, is_form

# A token's tag is 0, or one of these where a mention starts, or the next number inside it.
TREATMENT, COMPLAINT, VERDICT = 1, 3, 5
TAGS = 7
WIDTH = 384  # of the encoder's vectors
_JOINING = frozenset({"AND", "OR", "BUT", "BECAUSE", "WHICH", "I", "HE"})
_NO_EDGE = _JOINING | {"BE", "WITH", "FROM", "FOR", "ON", "HIS", "WHEN", "SINCE", "NUMBER", "STILL", "IT", "HAVE"}
_NO_EDGE_WORDS = FILLERS | {"in", "to", "at", "like", "as", "by", "about"}
_LONGEST = 12  # tokens in a mention


class ReadPost(Words):
    """A passage with its dictionary matches and its tokens' vectors."""

    def __init__(self, passage: Passage, dictionaries: Dictionaries, vectors: Floats | None) -> None:
        super().__init__(passage.text)
        self.passage, self.dictionaries = passage, dictionaries
        self.vectors = np.zeros((len(self.words), WIDTH), np.float32) if vectors is None else vectors
        self.matches = [(range(start, end), label) for start, end, label in dictionaries.matches(self.folded)]
        self.listed = [""] * len(self.words)
        for own, label in sorted(
            self.matches, key=lambda match: (len(match[0]), match[1] in ("D", *EFFECTS), match[1])
        ):
            name = "effect" if label in EFFECTS else label
            if label in ("D", *EFFECTS, "BPOC", "DOSE", "TMCO", "INT"):
                self.listed[own.start : own.stop] = [name, *[f"in {name}"] * (len(own) - 1)]


@dataclass(frozen=True)
class Effect:
    tokens: range
    overall: bool
    chance: float  # that these words are a mention at all


@dataclass(frozen=True)
class Mentions:
    drugs: PostDrugs
    drug_chances: dict[range, float]
    effects: list[Effect]
    units: Units
    verdicts: list[list[tuple[range, str]]]  # the plain ones in each sentence


def token_rows(post: ReadPost) -> Rows:
    """Describe each token by its word, its cue and its dictionary, and by those of its neighbours."""
    size = len(post.words)
    words = np.array([_word_features(word) for word in ["^", *post.words, "$"]], np.uint32)
    marks = [("^", ""), ("^", ""), *zip(post.cues, post.listed, strict=True), ("$", ""), ("$", "")]
    signs = np.array([_sign_features(*mark) for mark in marks], np.uint32)
    opening = {sentence.start for sentence in post.sentences}
    shapes = [
        _shape(post.text[start].isupper(), post.text[end - 1].isupper(), index in opening)
        for index, (start, end) in enumerate(post.tokens)
    ]
    columns = [words[1:-1, 2:], words[:-2, 0], words[2:, 1], np.array(shapes, np.uint32), signs[2:-2, 5]]
    table = np.column_stack([*columns, *(signs[shift : shift + size, shift] for shift in range(5))])
    return Rows(table.ravel(), np.arange(size + 1) * table.shape[1], post.vectors)


def mentions_in(post: ReadPost, tags: Floats) -> Mentions:
    """Take the tagger's mentions, and the dictionaries' where it has none. `tags` is token × tag."""
    treatment = tags[:, TREATMENT] + tags[:, TREATMENT + 1]
    listed = [own for own, label in post.matches if label == "D" and treatment[own.start : own.stop].max() > 0.1]
    tagged = [_past_prefix(post, own) for own in _runs(post, treatment, tags[:, TREATMENT], 0.5, 0.6)]
    tagged = [own for own in tagged if not _names_no_treatment(post, own)]
    # A dictionary's “carbidopa levodopa” is one drug, wherever the tagger would cut it.
    drugs = longest_first([*listed, *tagged])
    if post.passage.gold and "D" in post.passage.gold.covers:
        marked = marked_drugs(post, post.passage, post.dictionaries)
        drugs = [*marked, *longest_first(drugs, marked)]
    effect, verdict = tags[:, COMPLAINT:].sum(axis=1), tags[:, VERDICT:].sum(axis=1)
    for own in drugs:
        effect[own.start : own.stop] = 0
    found = _runs(post, effect, tags[:, COMPLAINT] + tags[:, VERDICT], 0.3, 0.5)
    found += longest_first((own for own, label in post.matches if label in EFFECTS), [*drugs, *found])
    effects = [
        Effect(
            own,
            bool(verdict[at].sum() > effect[at].sum() / 2) or _names_no_complaint(post, own),
            float(effect[at].max()),
        )
        for own in found
        if (at := slice(own.start, own.stop))
    ]
    units = Units(post, drugs, (each.tokens for each in effects if not each.overall))
    verdicts = [plain_verdicts(units, sentence) for sentence in units.sentences]
    for own in longest_first((own for said in verdicts for own, _ in said), [*drugs, *found]):
        if EFFECT not in units.signs[units.within(own).stop : units.within(own).stop + 2]:
            effects.append(Effect(own, True, 0))
    effects = sorted((each for each in effects if each.tokens.start not in post.quoted), key=lambda e: e.tokens.start)
    chances = {own: float(treatment[own.start : own.stop].max()) for own in drugs}
    return Mentions(PostDrugs(post, drugs, post.passage, post.dictionaries), chances, effects, units, verdicts)


def tags_of(post: Words, marked: Sequence[tuple[int, int, int]]) -> np.ndarray:
    """Return each token's tag, given the start, the end and the sort of each mention."""
    tags = np.zeros(len(post.words), np.int64)
    for start, end, sort in marked:
        if own := post.covering(start, end):
            tags[own.start : own.stop] = sort + 1
            tags[own.start] = sort
    return tags


def _past_prefix(post: ReadPost, own: range) -> range:
    """Take in the word after “anti”, which the tagger takes for a complaint in “anti-nausea tablets”."""
    after = own.stop + (post.words[own.stop : own.stop + 1] == ["-"])
    goes_on = post.words[own.stop - 1] == "anti" and after < len(post.words) and post.words[after].isalpha()
    return range(own.start, after + 1) if goes_on else own


def _names_no_treatment(post: ReadPost, own: range) -> bool:
    """“Oral meds”, “the generic” and a stray letter stand for a drug, and must not be counted as one."""
    return all(len(word) < 2 or is_form(word) for word in post.words[own.start : own.stop])


def _names_no_complaint(post: ReadPost, own: range) -> bool:
    """“Serious side effects” is a verdict, whatever the tagger takes it for. “Sexual side effects” is a listed term."""
    if post.cues[own.stop - 1] != "SIDE" or "side" not in post.words[own.start : own.stop]:
        return False
    return post.words[own.start] == "side" or not {"effect", "BPOC"} & {*post.listed[own.start : own.stop]}


def _runs(post: ReadPost, inside: Floats, opening: Floats, floor: float, peak: float) -> list[range]:
    """Return the runs of tokens over the floor that reach the peak, without joining words at their edges."""
    runs: list[list[int]] = []
    chances, starts = inside.tolist(), (opening > 0.6 * inside).tolist()
    for index in np.flatnonzero(inside > floor).tolist():
        if post.words[index] in ",.;:()" or (post.cues[index] in _JOINING and chances[index] < 0.8):
            continue
        goes_on = runs and runs[-1][-1] == index - 1 and post.sentence_of[index - 1] == post.sentence_of[index]
        if goes_on and len(runs[-1]) < _LONGEST and (not starts[index] or post.listed[index].startswith("in ")):
            runs[-1].append(index)
        else:
            runs.append([index])
    cores = ([index for index in run if _may_be_edge(post, index)] for run in runs)
    cores = (list(dropwhile(partial(_is_about_mention, post, own), own)) for own in cores)
    return [range(core[0], core[-1] + 1) for core in cores if core and max(chances[index] for index in core) > peak]


def _is_about_mention(post: ReadPost, run: Sequence[int], index: int) -> bool:
    """Whether a word at the start, as in “terrible rash” or “no rash”, speaks of the mention and is no part of it."""
    if post.listed[index] == "effect":
        return False
    denies = post.cues[index] in NEGATIONS and (index == run[-1] or post.listed[index + 1] == "effect")
    return denies or post.cues[index] == "BAD"


def _may_be_edge(post: ReadPost, index: int) -> bool:
    word = post.words[index]
    if post.listed[index] in ("D", "in D", "effect", "in effect") or (word.isdigit() and _is_joined(post, index)):
        return True
    return word.isalpha() and word not in _NO_EDGE_WORDS and post.cues[index] not in _NO_EDGE


def _is_joined(post: ReadPost, index: int) -> bool:
    """Whether the token touches the word before it, as the number in “B12” or “A1c” does."""
    return index > 0 and post.tokens[index - 1][1] == post.tokens[index][0] and post.words[index - 1].isalpha()


def _hashes(*names: str) -> tuple[int, ...]:
    return tuple(crc32(name.encode(errors="replace")) for name in names)


@lru_cache(maxsize=1 << 16)
def _word_features(word: str) -> tuple[int, ...]:
    near_a_drug = 5 < len(word) < 25 and word.isalpha() and generic_of(word) is not None
    return _hashes(f"after {word}", f"before {word}", word, f"-{word[-3:]}", f"{word[:4]}-", f"drug {near_a_drug}")


@lru_cache(maxsize=1 << 12)
def _sign_features(cue: str, listed: str) -> tuple[int, ...]:
    return _hashes(*(f"{shift} {listed if 'effect' in listed else cue or listed}" for shift in range(5)), f"={cue}")


@lru_cache
def _shape(capital: bool, capital_end: bool, opens: bool) -> int:
    return _hashes(f"shape {capital} {capital_end} {opens}")[0]
