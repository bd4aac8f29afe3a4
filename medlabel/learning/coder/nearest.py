"""Mapping a phrase to a concept, from the phrases whose concepts are known.

A known phrase gets its commonest code. For any other, kernel ridge regression is fitted to its nearest known
phrases. Unlike a vote, that discounts neighbours which repeat each other; unlike a softmax, it needs no training
and reaches a concept that has nothing but its name.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from medlabel.home import shared_cache
from medlabel.progress import Progress, silent, stage
from medlabel.text.opposites import leaning
from medlabel.text.spelling import Speller
from medlabel.text.vocabulary import Votes, starter_senses

Vectors = NDArray[np.float32]

_NEIGHBOURS = 64
_SPELLING_WEIGHT = 0.25  # of character n-grams, beside the encoder
_SHARPNESS = 2.5
_RIDGE = 0.2
_SHRINKAGE = 3.0  # of the spread within concepts, towards the same spread in every direction
_PULL, _PULL_FROM, _PULL_SHARPNESS = 0.6, 0.6, 20.0
_OWN_SURE = 0.35  # from this confidence up, the vocabulary's own phrases decide
_INHERITED = _RESPELT = 0.9  # the confidence of an inherited phrase, and of a known one that was misspelt
_BLOCK_CELLS = 8_000_000  # similarities held at once
_PHRASES_AT_ONCE, _MOST_REMEMBERED = 4096, 100_000


class Guess(NamedTuple):
    code: str
    confidence: float


class Encoder(Protocol):
    def text_vectors(self, texts: Sequence[str], cache: Path | None = None, progress: Progress = silent) -> Vectors: ...


class Meanings:
    """The vectors of phrases that are being coded. Each is encoded once, however many lists it is compared with."""

    def __init__(self, encoder: Encoder | None, cache: Path | None) -> None:
        self._encoder, self._cache, self._vectors = encoder, cache, dict[str, Vectors]()

    def of(self, phrases: Sequence[str]) -> Vectors:
        if self._encoder and (new := [phrase for phrase in phrases if phrase not in self._vectors]):
            vectors = _everyday(self._encoder).pulled(self._encoder.text_vectors(new, self._cache))
            self._vectors |= zip(new, vectors, strict=True)
        return np.array([self._vectors[phrase] for phrase in phrases])


class Coder:
    """Without an encoder it compares phrases by spelling alone. `cache` keeps the vectors of the known phrases.

    `lay` holds the codes of lay phrases that the vocabulary has inherited. They are many and coarse, and would crowd
    out its finer concepts, so they serve only where its own phrases leave a doubt. A blank code says that the
    vocabulary lacks the phrase's concept, which keeps phrases like it from going to another.
    """

    def __init__(
        self,
        votes: Votes,
        encoder: Encoder | None = None,
        cache: Path | None = None,
        lay: Mapping[str, str] | None = None,
    ) -> None:
        self._encoder, self._cache, self._lay = encoder, cache, lay or {}
        self._neighbours: _Neighbours | None = None
        self._with_lay: _Neighbours | None = None
        self._guessed: dict[str, Guess] = {}
        self._known: dict[str, Counter[str]] = defaultdict(Counter)
        for (phrase, code), count in sorted(votes.items()):
            self._known[phrase][code] = count
        # A list names a concept once. Repeated votes come from people's use of it, which outranks an inherited phrase.
        self._in_use = {code for (_, code), count in votes.items() if count > 1}

    @cached_property
    def fingerprint(self) -> str:
        """It changes with anything that could change a guess."""
        basis = type(self).__name__, getattr(self._encoder, "fingerprint", ""), self._known, self._lay
        return hashlib.sha256(repr(basis).encode(errors="replace")).hexdigest()[:16]

    def guess(self, phrases: Sequence[str], progress: Progress = silent, cache: Path | None = None) -> list[Guess]:
        """Return the best code for each normalised phrase, however poor. `cache` keeps these phrases' vectors."""
        if len(self._guessed) > _MOST_REMEMBERED:
            self._guessed.clear()
        new = sorted(set(phrases).difference(self._known).difference(self._guessed))
        for first in range(0, len(new), _PHRASES_AT_ONCE):
            own = stage(progress, first / len(new), min((first + _PHRASES_AT_ONCE) / len(new), 1))
            respelt = {phrase: self._speller.respelt(phrase) for phrase in new[first : first + _PHRASES_AT_ONCE]}
            unseen = sorted(set(respelt.values()).difference(self._known))
            guesses = self._guesses(unseen, own, Meanings(self._encoder, cache))
            self._guessed |= {phrase: guesses.get(meant) or self._mended(meant) for phrase, meant in respelt.items()}
        return [self._guessed.get(phrase) or self._seen(phrase) for phrase in phrases]

    @cached_property
    def _speller(self) -> Speller:
        return Speller([*self._known, *(phrase for sense in starter_senses() for phrase in sense.phrases)])

    def _guesses(self, unseen: Sequence[str], progress: Progress, meanings: Meanings) -> dict[str, Guess]:
        asked = [phrase for phrase in unseen if self._in_use or not self._lay.get(phrase)]
        guesses = dict(zip(asked, self._unseen(asked, stage(progress, 0, 0.6), meanings) if asked else [], strict=True))
        for phrase in filter(self._lay.get, unseen):
            own = guesses.get(phrase)
            if not (own and own.code in self._in_use and own.confidence >= _OWN_SURE):
                guesses[phrase] = Guess(self._lay[phrase], _INHERITED)
        if self._lay and (doubted := [phrase for phrase in asked if guesses[phrase].confidence < _OWN_SURE]):
            if self._with_lay is None:
                known = {phrase: Counter([code]) for phrase, code in self._lay.items()} | self._known
                self._with_lay = _Neighbours(known, self._encoder, self._cache, stage(progress, 0.6, 0.6))
            for phrase, guess in zip(
                doubted, self._with_lay.guess(doubted, stage(progress, 0.6, 1), meanings), strict=True
            ):
                if guess.code and guess.confidence > guesses[phrase].confidence:
                    guesses[phrase] = guess
        return guesses

    def _seen(self, phrase: str) -> Guess:
        code, count = self._known[phrase].most_common(1)[0]
        return Guess(code, count / self._known[phrase].total())

    def _mended(self, phrase: str) -> Guess:
        code, confidence = self._seen(phrase)
        return Guess(code, min(confidence, _RESPELT))

    def _unseen(self, phrases: Sequence[str], progress: Progress, meanings: Meanings) -> list[Guess]:
        if self._neighbours is None:
            self._neighbours = _Neighbours(self._known, self._encoder, self._cache, stage(progress, 0, 0.3))
        return self._neighbours.guess(phrases, stage(progress, 0.3, 1), meanings)


class _Neighbours:
    def __init__(
        self, known: dict[str, Counter[str]], encoder: Encoder | None, cache: Path | None, progress: Progress
    ) -> None:
        from sklearn.feature_extraction.text import TfidfVectorizer

        self.codes, self.shares = _shares(list(known.values()))
        self.phrases = list(known)
        self.grams = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4), sublinear_tf=True, dtype=np.float32)
        self.scale = _SPELLING_WEIGHT**0.5 if encoder else 1.0
        self.spellings = self.grams.fit_transform(known) * self.scale
        self.by_gram = self.spellings.T.tocsr() * self.scale
        self.space = _Space(encoder, list(known), self.shares, cache, progress) if encoder else None
        self.meanings = self.space.known if self.space else np.zeros((len(known), 0), np.float32)

    def guess(self, phrases: Sequence[str], progress: Progress, meanings: Meanings) -> list[Guess]:
        count = min(_NEIGHBOURS, len(self.meanings))
        size = min(_BLOCK_CELLS // len(self.meanings), 1024)
        guesses = []
        for first in range(0, len(phrases), size):
            progress(first / len(phrases))
            block = phrases[first : first + size]
            similar = (self.grams.transform(block) @ self.by_gram).toarray()
            if self.space:
                similar += self.space.whitened(meanings.of(block)) @ self.meanings.T
            for phrase, row in zip(block, similar, strict=True):
                nearest = np.argpartition(row, -count)[-count:]
                guesses.append(self._fit(phrase, nearest, row[nearest]))
        return guesses

    def _fit(self, phrase: str, nearest: NDArray[np.intp], similar: Vectors) -> Guess:
        codes, shares = _dense(self.shares, nearest)
        opposite = _opposites(phrase, [self.phrases[index] for index in nearest], shares)
        if not (kept := shares[:, ~opposite].any(axis=1)).any():
            return Guess(self.codes[codes[0]], 0.0)
        nearest, similar, codes, shares = nearest[kept], similar[kept], codes[~opposite], shares[kept][:, ~opposite]
        spellings, meanings = _dense(self.spellings, nearest)[1], self.meanings[nearest]
        among = spellings @ spellings.T + meanings @ meanings.T
        weights = np.linalg.solve(_kernel(among) + _RIDGE * np.eye(len(nearest)), _kernel(similar))
        scores = weights @ shares
        # In a tiny vocabulary one concept takes all the weight, however unlike the phrase it is.
        confidence = min(scores.max(), similar.max())
        return Guess(self.codes[codes[scores.argmax()]], round(float(np.clip(confidence, 0, 1)), 2))


class _Everyday:
    """The starter concepts' phrases. They teach what the encoder does not know, such as that queasy is nauseous."""

    def __init__(self, encoder: Encoder) -> None:
        senses = {phrase: str(number) for number, sense in enumerate(starter_senses()) for phrase in sense.phrases}
        self.rows = {phrase: row for row, phrase in enumerate(senses)}
        _, self.senses = _shares([Counter([number]) for number in senses.values()])
        self.vectors = encoder.text_vectors(list(senses), shared_cache())
        self.centres = _unit(_centres(self.vectors, self.senses))

    def own(self, phrase: str) -> Vectors:
        """Return one of its own phrases, drawn towards its sense."""
        row = self.rows[phrase]
        vector = self.vectors[row] + _PULL * self.centres[self.senses.indices[row]]
        return vector / np.linalg.norm(vector)

    def pulled(self, vectors: Vectors) -> Vectors:
        """Draw each vector towards the senses whose phrases it is near."""
        for first in range(0, len(vectors), 1024):
            block = vectors[first : first + 1024]
            weights = np.exp(_PULL_SHARPNESS * (block @ self.vectors.T - _PULL_FROM)) @ self.senses
            block += _PULL * (weights @ self.centres) / (1 + weights.sum(axis=1, keepdims=True))
        return _unit(vectors)


_everyday: Callable[..., _Everyday] = lru_cache(maxsize=1)(_Everyday)


class _Space:
    """The encoder's vectors, rescaled so that what tells concepts apart counts most."""

    def __init__(
        self, encoder: Encoder, phrases: Sequence[str], shares: sparse.csr_array, cache: Path | None, progress: Progress
    ) -> None:
        everyday = _everyday(encoder)
        own = [phrase for phrase in phrases if phrase not in everyday.rows]
        pulled = dict(zip(own, everyday.pulled(encoder.text_vectors(own, cache, progress)), strict=True))
        vectors = np.array([pulled[phrase] if phrase in pulled else everyday.own(phrase) for phrase in phrases])
        self.mean = vectors.mean(axis=0) * len(vectors) / (len(vectors) + _NEIGHBOURS)
        self.whitening = _whitening(vectors - shares @ _centres(vectors, shares))
        self.known = self.whitened(vectors)

    def whitened(self, vectors: Vectors) -> Vectors:
        return _unit((vectors - self.mean) @ self.whitening) * np.float32((1 - _SPELLING_WEIGHT) ** 0.5)


def _opposites(phrase: str, neighbours: Sequence[str], shares: Vectors) -> NDArray[np.bool_]:
    """Return for each of the neighbours' concepts whether most of its phrases say the opposite of this one."""
    own = leaning(phrase)
    if not own.direction:
        return np.zeros(shares.shape[1], bool)
    theirs = [leaning(neighbour) for neighbour in neighbours]
    opposite = np.array([own.agreement(other) for other in theirs]) @ shares < 0
    # “Less anxiety” is still about Anxiety, although “more anxiety” is one of its phrases.
    plain = np.array([not other.direction and other.subjects == own.subjects for other in theirs]) @ shares > 0
    return opposite if own.of_quantity else opposite & ~plain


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
    # With few synonyms the estimate of each direction's spread is noisy.
    floor = _SHRINKAGE * spread.mean() + 1 / len(residuals) / 10
    return directions / np.sqrt(spread + floor)


def _kernel(similar: Vectors) -> Vectors:
    return np.exp(_SHARPNESS * (similar - 1))


def _unit(vectors: Vectors) -> Vectors:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
