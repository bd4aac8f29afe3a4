"""Mapping a phrase to a concept, from the phrases whose concepts are known.

A known phrase gets its commonest code. For any other, kernel ridge regression is fitted to its nearest known
phrases. Unlike a vote, that discounts neighbours which repeat each other; unlike a softmax, it needs no training
and reaches a concept that has nothing but its name.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from medlabel.progress import Progress, silent, stage
from medlabel.text.vocabulary import Votes, starter_vocabulary

Vectors = NDArray[np.float32]

_NEIGHBOURS = 64
_SPELLING_WEIGHT = 0.25  # of character n-grams, beside the encoder
_SHARPNESS = 2.5
_RIDGE = 0.2
_SHRINKAGE = 3.0  # of the spread within concepts, towards the same spread in every direction
_PULL, _PULL_FROM, _PULL_SHARPNESS = 0.6, 0.6, 20.0
_BLOCK_CELLS = 8_000_000  # similarities held at once


class Guess(NamedTuple):
    code: str
    confidence: float


class Encoder(Protocol):
    def text_vectors(self, texts: Sequence[str], cache: Path | None = None, progress: Progress = silent) -> Vectors: ...


class Coder:
    """Without an encoder it compares phrases by spelling alone. `cache` keeps the vectors of the known phrases."""

    def __init__(self, votes: Votes, encoder: Encoder | None = None, cache: Path | None = None) -> None:
        self._encoder, self._cache = encoder, cache
        self._neighbours: _Neighbours | None = None
        self._known: dict[str, Counter[str]] = defaultdict(Counter)
        for (phrase, code), count in sorted(votes.items()):
            self._known[phrase][code] = count

    @cached_property
    def fingerprint(self) -> str:
        """It changes with anything that could change a guess."""
        basis = type(self).__name__, getattr(self._encoder, "fingerprint", ""), self._known
        return hashlib.sha256(repr(basis).encode(errors="replace")).hexdigest()[:16]

    def guess(self, phrases: Sequence[str], progress: Progress = silent, cache: Path | None = None) -> list[Guess]:
        """Return the best code for each normalised phrase, however poor. `cache` keeps these phrases' vectors."""
        unseen = sorted({phrase for phrase in phrases if phrase not in self._known})
        guesses = dict(zip(unseen, self._unseen(unseen, progress, cache), strict=True)) if unseen else {}
        return [guesses.get(phrase) or self._seen(phrase) for phrase in phrases]

    def _seen(self, phrase: str) -> Guess:
        code, count = self._known[phrase].most_common(1)[0]
        return Guess(code, count / self._known[phrase].total())

    def _unseen(self, phrases: Sequence[str], progress: Progress, cache: Path | None) -> list[Guess]:
        if self._neighbours is None:
            self._neighbours = _Neighbours(self._known, self._encoder, self._cache, stage(progress, 0, 0.3))
        return self._neighbours.guess(phrases, stage(progress, 0.3, 1), cache)


class _Neighbours:
    def __init__(
        self, known: dict[str, Counter[str]], encoder: Encoder | None, cache: Path | None, progress: Progress
    ) -> None:
        from sklearn.feature_extraction.text import TfidfVectorizer

        self.codes, self.shares = _shares(list(known.values()))
        self.grams = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4), sublinear_tf=True, dtype=np.float32)
        self.scale = _SPELLING_WEIGHT**0.5 if encoder else 1.0
        self.spellings = self.grams.fit_transform(known) * self.scale
        self.by_gram = self.spellings.T.tocsr() * self.scale
        self.space = _Space(encoder, list(known), self.shares, cache, progress) if encoder else None
        self.meanings = self.space.known if self.space else np.zeros((len(known), 0), np.float32)

    def guess(self, phrases: Sequence[str], progress: Progress, cache: Path | None) -> list[Guess]:
        count = min(_NEIGHBOURS, len(self.meanings))
        size = min(_BLOCK_CELLS // len(self.meanings), 1024)
        guesses = []
        for first in range(0, len(phrases), size):
            progress(first / len(phrases))
            block = phrases[first : first + size]
            similar = (self.grams.transform(block) @ self.by_gram).toarray()
            if self.space:
                similar += self.space.place(block, cache) @ self.meanings.T
            for row in similar:
                nearest = np.argpartition(row, -count)[-count:]
                guesses.append(self._fit(nearest, row[nearest]))
        return guesses

    def _fit(self, nearest: NDArray[np.intp], similar: Vectors) -> Guess:
        spellings, meanings = _dense(self.spellings, nearest)[1], self.meanings[nearest]
        among = spellings @ spellings.T + meanings @ meanings.T
        weights = np.linalg.solve(_kernel(among) + _RIDGE * np.eye(len(nearest)), _kernel(similar))
        codes, shares = _dense(self.shares, nearest)
        scores = weights @ shares
        # In a tiny vocabulary one concept takes all the weight, however unlike the phrase it is.
        confidence = min(scores.max(), similar.max())
        return Guess(self.codes[codes[scores.argmax()]], round(float(np.clip(confidence, 0, 1)), 2))


class _Space:
    """The encoder's vectors, bent so that what tells concepts apart counts most."""

    def __init__(
        self, encoder: Encoder, phrases: Sequence[str], shares: sparse.csr_array, cache: Path | None, progress: Progress
    ) -> None:
        self.encoder = encoder
        everyday = sorted(starter_vocabulary().votes)
        _, groups = _shares([Counter([code]) for _, code in everyday])
        self.everyday = encoder.text_vectors([phrase for phrase, _ in everyday], cache)
        self.centres = _unit(groups @ _centres(self.everyday, groups))
        vectors = self._pulled(encoder.text_vectors(phrases, cache, progress))
        self.mean = vectors.mean(axis=0) * len(vectors) / (len(vectors) + _NEIGHBOURS)
        self.whitening = _whitening(vectors - shares @ _centres(vectors, shares))
        self.known = self._whitened(vectors)

    def place(self, phrases: Sequence[str], cache: Path | None) -> Vectors:
        return self._whitened(self._pulled(self.encoder.text_vectors(phrases, cache)))

    def _pulled(self, vectors: Vectors) -> Vectors:
        """Draw each phrase towards its everyday paraphrases: the encoder does not know that queasy is nauseous."""
        for first in range(0, len(vectors), 2048):
            block = vectors[first : first + 2048]
            weights = np.exp(_PULL_SHARPNESS * (block @ self.everyday.T - _PULL_FROM))
            block += _PULL * (weights @ self.centres) / (1 + weights.sum(axis=1, keepdims=True))
        return _unit(vectors)

    def _whitened(self, vectors: Vectors) -> Vectors:
        return _unit((vectors - self.mean) @ self.whitening) * np.float32((1 - _SPELLING_WEIGHT) ** 0.5)


def _shares(rows: Sequence[Counter[str]]) -> tuple[list[str], sparse.csr_array]:
    """Return the codes, and for each row the share of its votes that each code has."""
    codes = sorted({code for row in rows for code in row})
    column = {code: index for index, code in enumerate(codes)}
    cells = [(count / row.total(), at, column[code]) for at, row in enumerate(rows) for code, count in row.items()]
    shares, at, columns = zip(*cells, strict=True)
    return codes, sparse.csr_array((shares, (at, columns)), dtype=np.float32)


def _dense(matrix: sparse.csr_array, rows: NDArray[np.intp]) -> tuple[NDArray[np.intp], Vectors]:
    """Return the columns that the rows use, and the rows cut down to those. SciPy's indexing takes far longer."""
    sizes = matrix.indptr[rows + 1] - matrix.indptr[rows]
    cells = np.arange(sizes.sum()) + np.repeat(matrix.indptr[rows] - (sizes.cumsum() - sizes), sizes)
    columns, places = np.unique(matrix.indices[cells], return_inverse=True)
    dense = np.zeros((len(rows), len(columns)), np.float32)
    dense[np.repeat(np.arange(len(rows)), sizes), places] = matrix.data[cells]
    return columns, dense


def _centres(vectors: Vectors, shares: sparse.csr_array) -> Vectors:
    return shares.T @ vectors / shares.sum(axis=0)[:, None]


def _whitening(residuals: Vectors) -> Vectors:
    """Return the map that shrinks the directions in which synonyms differ, such as “very” and “at night”."""
    spread, directions = np.linalg.eigh(residuals.T @ residuals / len(residuals))
    # Few synonyms say little about directions.
    floor = _SHRINKAGE * spread.mean() + 1 / len(residuals) / 10
    return directions / np.sqrt(spread + floor)


def _kernel(similar: Vectors) -> Vectors:
    return np.exp(_SHARPNESS * (similar - 1))


def _unit(vectors: Vectors) -> Vectors:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
