"""A vector for each of a project's words, by which the CRF carries what it learns of one word over to its like."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from training.engine.chain import Floats
from training.engine.corpus import Corpus, indexes

_MOST_WORDS = 20_000
_LENGTH = 2  # of a word's vector, beside features that are 0 or 1


@dataclass(frozen=True, eq=False)
class WordVectors:
    """They travel in the model file, so tagging needs no encoder. A word that they lack gets zeros."""

    words: list[str]
    values: NDArray[np.int8]  # word × dimension, of length 127

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.words)}

    def rows(self, words: Sequence[str]) -> Floats:
        numbers = indexes(map(self._numbers.get, words, repeat(-1)))
        rows = np.zeros((len(words), self.values.shape[1]), np.float32)
        rows[numbers >= 0] = self.values[numbers[numbers >= 0]]
        return rows * np.float32(_LENGTH / 127)


def commonest_words(corpus: Corpus) -> list[str]:
    counts = np.bincount(corpus.word_ids)
    return [corpus.words[word] for word in np.argsort(-counts, kind="stable")[:_MOST_WORDS].tolist() if word]
