"""Finding a list of terms in a whole corpus at once."""

from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from medlabel.learning.crf.chain import compiled
from medlabel.learning.crf.corpus import Corpus, Indexes, indexes
from medlabel.learning.crf.tags import Path
from medlabel.text.classes import LABELS
from medlabel.text.dictionary import Dictionaries


class Matches(NamedTuple):
    firsts: Indexes  # tokens
    lengths: Indexes
    terms: Indexes  # positions in the list of terms


class Trie:
    """Normalised terms, word by word. No match crosses a sentence's end."""

    def __init__(self, terms: Iterable[str]) -> None:
        self._words: dict[str, int] = {}
        edges: dict[int, int] = {}  # a node in the high half and a word in the low half → the next node
        ends = {}
        for index, term in enumerate(terms):
            node = 0
            for word in term.split(" "):
                node = edges.setdefault(node << 32 | self._words.setdefault(word, len(self._words)), len(edges) + 1)
            ends[node] = index
        keys = sorted(edges)
        self._keys = np.array([*keys, np.iinfo(np.int64).max])
        self._targets = np.array([*map(edges.get, keys), 0], dtype=np.int64)
        self._ends = indexes(ends.get(node, -1) for node in range(len(edges) + 1))

    def find(self, corpus: Corpus) -> Matches:
        own = np.full(len(corpus.words), -1, np.int64)
        shared = self._words.keys() & corpus.vocabulary.keys()
        own[indexes(map(corpus.vocabulary.__getitem__, shared))] = indexes(map(self._words.__getitem__, shared))
        roots = self._step(0, own)
        firsts = np.flatnonzero((roots > 0).take(corpus.word_ids)).astype(np.int32)
        nodes, limits = roots[corpus.word_ids[firsts]], corpus.bounds[corpus.sentence_ids[firsts] + 1]
        found, length = [(firsts[:0],) * 3], 1
        while len(firsts):
            whole = self._ends[nodes] >= 0
            found.append((firsts[whole], np.full(whole.sum(), length, dtype=np.int32), self._ends[nodes[whole]]))
            room = firsts + length < limits
            nodes = self._step(nodes, own[corpus.word_ids[np.where(room, firsts + length, 0)]])
            going = room & (nodes > 0)
            firsts, nodes, limits, length = firsts[going], nodes[going], limits[going], length + 1
        return Matches(*map(np.concatenate, zip(*found, strict=True)))

    def _step(self, nodes: np.ndarray | int, words: np.ndarray) -> np.ndarray:
        """Return the node that each word leads to, or 0."""
        keys = nodes << 32 | words
        places = np.searchsorted(self._keys, keys)
        return np.where(self._keys[places] == keys, self._targets[places], 0)


def dictionary_matches(corpus: Corpus, name: str, terms: frozenset[str]) -> Matches:
    """Return what `Dictionaries.matches` finds within sentences for one dictionary."""

    def find() -> Matches:
        digits = frozenset(word for word in corpus.words if word[:1].isdecimal()) if name == "CD" else None
        return (Trie(terms | digits) if digits else _trie(terms)).find(corpus)

    return corpus.memory.recall(f"matches {name}", terms, find)


def dictionary_path(corpus: Corpus, dictionaries: Dictionaries, wanted: Collection[str], free: NDArray) -> Path:
    """Label the free tokens by the rules of `Dictionaries.label`. The tags count all of LABELS."""
    found = [np.zeros((4, 0), np.int32)]
    for label in (label for label in LABELS if label in wanted and label in dictionaries.terms):
        terms = dictionaries.terms[label]
        preferred = frozenset(term for term, own in dictionaries.preferred.items() if own == label) & terms
        for rank, matches in enumerate([_trie(preferred).find(corpus), dictionary_matches(corpus, label, terms)]):
            found.append(np.stack(np.broadcast_arrays(matches.firsts, LABELS.index(label), rank, -matches.lengths)))
    keys, path = np.concatenate(found, axis=1, dtype=np.int64), np.zeros(len(corpus), np.uint8)
    _claim(np.ascontiguousarray(keys.T[np.lexsort(keys)]), free.copy(), path)
    return path


@compiled
def _claim(matches: NDArray, free: NDArray, path: Path) -> None:
    for match in range(len(matches)):
        first, last, clear = matches[match, 0], matches[match, 0] - matches[match, 3], True
        for token in range(first, last):
            clear &= free[token]
        for token in range(first, last if clear else first):
            free[token], path[token] = False, 2 * matches[match, 1] + (1 if token == first else 2)


@lru_cache(maxsize=32)
def _trie(terms: frozenset[str]) -> Trie:
    return Trie(terms)
