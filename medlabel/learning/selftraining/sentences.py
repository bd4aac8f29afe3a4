"""Steps 2, 4 and 5 of a round: the sentences to flag, and those to move to the training set."""

from collections.abc import Collection, Iterable
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from medlabel.learning.crf.corpus import Corpus, Indexes, indexes
from medlabel.learning.crf.matches import term_matches
from medlabel.learning.selftraining.settings import Flagged
from medlabel.learning.selftraining.tagged_pool import TaggedPool
from medlabel.text.classes import BY_CODE, EFFECTS, LABELS, OUTSIDE
from medlabel.text.spans import MODEL, Span, overlaps

Mask = NDArray[np.bool_]

_SURE, _UNSURE = 0.9, 0.5
_SHORTEST, _LONGEST_FOR_REVIEW = 4, 35  # tokens
_COMMON_ONE_IN = 50_000  # tokens: a word that frequent counts as half common
_USUAL_POWER = 3
_ALIKE = 0.6  # the share of two sentences' words that both must hold, for one to repeat the other


class Clashes(NamedTuple):
    """Uses of a term to which the model gave another class."""

    terms: list[tuple[str, str]]
    owners: Indexes
    firsts: Indexes
    lengths: Indexes
    flagged: Mask  # for each sentence


class Offered:
    """The sentences that review has been given. Reposts and stock phrases would bring them back under other posts."""

    def __init__(self, corpus: Corpus, earlier: Mask) -> None:
        self._corpus = corpus
        self._sentences = set(map(self._words, np.flatnonzero(earlier).tolist()))

    def add(self, sentence: int, term: str = "") -> bool:
        """Add it and return true, unless it repeats another. One that is offered for a term needs that term too."""
        own, needed = self._words(sentence), set(filter(str.isalpha, term.split(" ")))
        if own in self._sentences or any(
            len(own & other) >= _ALIKE * len(own | other) and needed <= other for other in self._sentences
        ):
            return False
        self._sentences.add(own)
        return True

    def _words(self, sentence: int) -> frozenset[str]:
        first, last = self._corpus.bounds[sentence : sentence + 2]
        return frozenset(filter(str.isalpha, self._corpus.tokens[first:last]))


def find_clashes(pool: TaggedPool, terms: Iterable[tuple[str, str]]) -> Clashes:
    """A term that is known under several classes may have any of them."""
    known = sorted({(term, label) for term, label in terms if label in pool.labels})
    shown = list(dict(known).items())
    numbers = {term: index for index, (term, _) in enumerate(shown)}
    allowed = np.zeros((len(shown), len(pool.labels) + 1), bool)
    for term, label in known:
        allowed[numbers[term], pool.labels.index(label) + 1] = True
    firsts, lengths, owners = term_matches(pool.corpus, list(numbers))
    wrong = ~(allowed[owners, pool.classes[firsts]] & allowed[owners, pool.classes[firsts + lengths - 1]])
    flagged = np.zeros(len(pool.probabilities), bool)
    flagged[pool.corpus.sentence_ids[firsts[wrong]]] = True
    return Clashes(shown, owners[wrong], firsts[wrong], lengths[wrong], flagged)


def confident(pool: TaggedPool) -> Mask:
    """Return the sentences that step 2 may move."""
    wanted = np.array([False, *(label in ("D", *EFFECTS) or label not in LABELS for label in pool.labels)])
    holds = np.zeros(len(pool.probabilities), bool)
    holds[pool.corpus.sentence_ids[wanted[pool.classes]]] = True
    return holds & (pool.probabilities > _SURE) & (np.diff(pool.corpus.bounds) >= _SHORTEST)


def most_probable(pool: TaggedPool, among: Mask, count: int) -> NDArray[np.intp]:
    sentences = np.flatnonzero(among)
    return sentences[np.argsort(-pool.probabilities[sentences], kind="stable")[:count]]


def reviewable(pool: TaggedPool) -> Mask:
    """A reviewer must check every word, so run-on sentences are never offered."""
    return np.diff(pool.corpus.bounds) <= _LONGEST_FOR_REVIEW


def clashing(
    pool: TaggedPool, clashes: Clashes, among: Mask, skipped: Collection[str], offered: Offered, limit: int
) -> list[Flagged]:
    """Return each term's most useful clash, the most useful first."""
    sentences = pool.corpus.sentence_ids[clashes.firsts]
    wanted = np.array([term not in skipped for term, _ in clashes.terms], bool)
    order = np.argsort(-_usefulness(pool, sentences), kind="stable")
    order = order[among[sentences[order]] & wanted[clashes.owners[order]]]
    for group in (clashes.owners, sentences):
        order = order[np.sort(np.unique(group[order], return_index=True)[1])]
    new = (use for use in order if offered.add(sentences[use], clashes.terms[clashes.owners[use]][0]))
    return [_flagged(pool, clashes, use) for use in islice(new, limit)]


def doubtful(pool: TaggedPool, among: Mask, offered: Offered, limit: int) -> list[Flagged]:
    """Return the sentences in which it expects most mistakes, for how usual they are: correcting those teaches most."""
    if not limit:
        return []
    unsure = np.flatnonzero(among & (pool.probabilities < _UNSURE))
    ranked = unsure[np.argsort(-_usefulness(pool, unsure), kind="stable")].tolist()
    chosen = indexes(islice(filter(offered.add, ranked), limit))
    why = "The model is unsure here, so it would learn much from your answer."
    found = zip(chosen, pool.sentence_places(chosen), _usefulness(pool, chosen).tolist(), strict=True)
    return [Flagged(place, tuple(pool.spans(sentence)), why, usefulness) for sentence, place, usefulness in found]


def _usefulness(pool: TaggedPool, sentences: NDArray[np.integer]) -> NDArray[np.float64]:
    """Weigh doubt by how common the words are. Else other languages and jargon would fill the queue."""
    usual = pool.corpus.memory.recall("usual", None, lambda: _usualness(pool.corpus))
    return pool.doubts[sentences].astype(float) * usual[sentences] ** _USUAL_POWER


def _usualness(corpus: Corpus) -> NDArray[np.float64]:
    """Return for each sentence about the share of its tokens that are common in the corpus."""
    counts = np.bincount(corpus.word_ids)
    common = (counts / (counts + 1 + len(corpus) / _COMMON_ONE_IN)).astype(np.float32)
    return np.add.reduceat(common[corpus.word_ids], corpus.bounds[:-1]) / np.diff(corpus.bounds)


def _flagged(pool: TaggedPool, clashes: Clashes, use: int) -> Flagged:
    corpus, (term, label) = pool.corpus, clashes.terms[clashes.owners[use]]
    first, last = clashes.firsts[use], clashes.firsts[use] + clashes.lengths[use] - 1
    applied, sentence = (
        Span(int(corpus.starts[first]), int(corpus.ends[last]), label, MODEL),
        corpus.sentence_ids[first],
    )
    spans = sorted([applied, *(span for span in pool.spans(sentence) if not overlaps(span, applied))])
    given = next(own for token in (first, last) if (own := [OUTSIDE, *pool.labels][pool.classes[token]]) != label)
    instead = "left it unmarked" if given == OUTSIDE else f"tagged it {given}"
    name = f" ({BY_CODE[label].name.lower()})" if label in BY_CODE else ""
    why = f"“{term}” counts as {label}{name}, but here the model {instead}."
    alone = np.array([sentence])
    return Flagged(pool.sentence_places(alone)[0], tuple(spans), why, _usefulness(pool, alone).item(), term, label)
