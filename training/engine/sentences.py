"""Steps 2, 4 and 5 of a round: the sentences to flag, and those to move to the training set."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from annotate.text.classes import BY_CODE, EFFECTS, OUTSIDE
from annotate.text.spans import MODEL, Span, overlaps
from training.engine.corpus import Indexes
from training.engine.matching import Trie
from training.engine.rounds import Flagged
from training.engine.tagged_pool import TaggedPool

Mask = NDArray[np.bool_]

_SURE = 0.9
_SHORTEST = 4


class Clashes(NamedTuple):
    """Uses of a term to which the model gave another class."""

    terms: list[tuple[str, str]]
    owners: Indexes
    firsts: Indexes
    lengths: Indexes
    flagged: Mask  # for each sentence


def find_clashes(pool: TaggedPool, terms: Iterable[tuple[str, str]]) -> Clashes:
    """A term that is known under several classes may have any of them."""
    known = sorted({(term, label) for term, label in terms if label in pool.labels})
    shown = list(dict(known).items())
    numbers = {term: index for index, (term, _) in enumerate(shown)}
    allowed = np.zeros((len(shown), len(pool.labels) + 1), bool)
    for term, label in known:
        allowed[numbers[term], pool.labels.index(label) + 1] = True
    firsts, lengths, owners = Trie(numbers).find(pool.corpus)
    wrong = ~(allowed[owners, pool.classes[firsts]] & allowed[owners, pool.classes[firsts + lengths - 1]])
    flagged = np.zeros(len(pool.probabilities), bool)
    flagged[pool.corpus.sentence_ids[firsts[wrong]]] = True
    return Clashes(shown, owners[wrong], firsts[wrong], lengths[wrong], flagged)


def confident(pool: TaggedPool) -> Mask:
    """Return the sentences that step 2 may move."""
    wanted = np.array([False, *(label in ("D", *EFFECTS) for label in pool.labels)])
    holds = np.zeros(len(pool.probabilities), bool)
    holds[pool.corpus.sentence_ids[pool.stretches.firsts[wanted[pool.stretches.classes]]]] = True
    return holds & (pool.probabilities > _SURE) & (np.diff(pool.corpus.bounds) >= _SHORTEST)


def most_probable(pool: TaggedPool, among: Mask, count: int) -> NDArray[np.intp]:
    sentences = np.flatnonzero(among)
    return sentences[np.argsort(-pool.probabilities[sentences], kind="stable")[:count]]


def flag(pool: TaggedPool, clashes: Clashes, free: Mask, limit: int) -> list[Flagged]:
    """Return the most doubtful clash of each term, for the terms that clash most."""
    sentences = pool.corpus.sentence_ids[clashes.firsts]
    usefulness = np.log1p(np.bincount(clashes.owners)[clashes.owners]) * (1 - pool.probabilities[sentences])
    order = np.argsort(-usefulness, kind="stable")
    order = order[free[sentences[order]]]
    for group in (clashes.owners, sentences):
        order = order[np.sort(np.unique(group[order], return_index=True)[1])]
    return [_flagged(pool, clashes, use, float(usefulness[use])) for use in order[:limit]]


def _flagged(pool: TaggedPool, clashes: Clashes, use: int, usefulness: float) -> Flagged:
    corpus, (term, label) = pool.corpus, clashes.terms[clashes.owners[use]]
    first, last = clashes.firsts[use], clashes.firsts[use] + clashes.lengths[use] - 1
    applied, sentence = (
        Span(int(corpus.starts[first]), int(corpus.ends[last]), label, MODEL),
        corpus.sentence_ids[first],
    )
    spans = sorted([applied, *(span for span in pool.spans(sentence) if not overlaps(span, applied))])
    given = next(name for token in (first, last) if (name := [OUTSIDE, *pool.labels][pool.classes[token]]) != label)
    instead = "left it unmarked" if given == OUTSIDE else f"tagged it {given}"
    why = f"“{term}” is a {label} term ({BY_CODE[label].name.lower()}), but here the model {instead}."
    return Flagged(pool.sentence_places(np.array([sentence]))[0], tuple(spans), why, usefulness, term, label)
