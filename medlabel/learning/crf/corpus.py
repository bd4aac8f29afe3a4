"""Many texts as integer arrays: each token's word, offsets, sentence and text."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from medlabel.batches import text_batches
from medlabel.text.tokens import Token, fold, sentences, tokenise

Indexes = NDArray[np.int32]
T = TypeVar("T")

EDGE = ""  # word 0 of every vocabulary: what stands before and after a sentence


class Memory:
    """A cache that keeps, for each name, only the latest result."""

    def __init__(self) -> None:
        self._kept: dict[str, tuple[object, Any]] = {}

    def recall(self, name: str, source: object, make: Callable[[], T]) -> T:
        """Return what was made under this name, or make it again if its source has changed."""
        if name not in self._kept or self._kept[name][0] != source:
            self._kept.pop(name, None)  # so that the old and the new are never both in memory
            self._kept[name] = source, make()
        return self._kept[name][1]


@dataclass(frozen=True, eq=False)
class Corpus:
    """The tokens and sentences of `tokenise` and `sentences`, for all the texts end to end."""

    texts: Sequence[str]
    forms: list[str]  # the distinct tokens as typed
    form_ids: Indexes
    starts: Indexes  # within the token's own text
    ends: Indexes
    bounds: Indexes  # each sentence's first token, then the number of tokens
    text_bounds: Indexes  # the same for each text
    memory: Memory = field(default_factory=Memory)  # of what has been derived from it

    def __len__(self) -> int:
        return len(self.form_ids)

    @cached_property
    def vocabulary(self) -> dict[str, int]:
        """The number of each distinct folded word."""
        return {word: index for index, word in enumerate(dict.fromkeys(map(fold, self.forms)))}

    @cached_property
    def words(self) -> list[str]:
        return list(self.vocabulary)

    @cached_property
    def word_ids(self) -> Indexes:
        return indexes(self.vocabulary[fold(form)] for form in self.forms)[self.form_ids]

    @cached_property
    def tokens(self) -> list[str]:
        """Each token's folded word."""
        return np.array(self.words, object)[self.word_ids].tolist()

    @cached_property
    def sentence_ids(self) -> Indexes:
        return np.repeat(np.arange(len(self.bounds) - 1, dtype=np.int32), np.diff(self.bounds))

    def text_of(self, tokens: NDArray[np.integer]) -> NDArray[np.intp]:
        return np.searchsorted(self.text_bounds, tokens, side="right") - 1

    def offsets(self, first: int, last: int) -> list[Token]:
        return list(zip(self.starts[first:last].tolist(), self.ends[first:last].tolist(), strict=True))

    def phrase(self, first: int, last: int) -> str:
        """Return the tokens from `first` up to `last` as a normalised term."""
        return " ".join(self.tokens[first:last])


def indexes(numbers: Iterable[int]) -> Indexes:
    return np.fromiter(numbers, dtype=np.int32)


def bounds_of(lengths: NDArray[np.integer]) -> Indexes:
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)


def ranges(firsts: NDArray[np.integer], lengths: NDArray[np.integer]) -> Indexes:
    """Return the numbers of all the ranges, end to end."""
    bounds = bounds_of(lengths)
    return (np.repeat(firsts - bounds[:-1], lengths) + np.arange(bounds[-1])).astype(np.int32)


def encode(texts: Sequence[str]) -> Corpus:
    """Cut the texts at spaces, and run the tokeniser once on each distinct piece: most pieces recur."""
    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    parts = list(text_batches(texts, str))
    pieces = [indexes(map(numbers.__getitem__, " ".join(part).split(" "))) for part in parts]
    table = _Pieces(list(numbers))
    columns = [table.expand(part, ids) for part, ids in zip(parts, pieces, strict=True)]
    form_ids, starts, ends, opens, lengths = map(np.concatenate, zip(*columns or [(indexes([]),) * 5], strict=True))
    bounds = np.append(np.flatnonzero(opens), len(opens)).astype(np.int32)
    return Corpus(texts, list(table.forms), form_ids, starts, ends, bounds, bounds_of(lengths))


class _Pieces:
    """The tokens of each distinct piece, and where it makes a sentence start."""

    def __init__(self, pieces: Sequence[str]) -> None:
        self.forms = {EDGE: 0}
        rows: list[tuple[int, int, int, bool]] = []
        counts, closes = [], []
        for piece in pieces:
            tokens, opens = _cut(piece)
            for (start, end), starts_sentence in zip(tokens, opens, strict=False):
                rows.append((self.forms.setdefault(piece[start:end], len(self.forms)), start, end, starts_sentence))
            counts.append(len(tokens))
            closes.append(opens[-1])
        self.rows = np.array(rows, dtype=np.int32).reshape(-1, 4)
        self.counts, self.closes = indexes(counts), np.array(closes, dtype=bool)
        self.firsts, self.widths = bounds_of(self.counts), indexes(len(piece) + 1 for piece in pieces)

    def expand(self, texts: Sequence[str], ids: Indexes) -> tuple[NDArray, ...]:
        counts = self.counts[ids]
        rows, token_bounds = self.rows[ranges(self.firsts[ids], counts)], bounds_of(counts)
        text_pieces = bounds_of(indexes(text.count(" ") + 1 for text in texts))
        places = bounds_of(self.widths[ids])
        offsets = np.repeat(places[:-1] - np.repeat(places[text_pieces[:-1]], np.diff(text_pieces)), counts)
        opens = np.append(rows[:, 3].astype(bool), False)
        opens[token_bounds[1:][self.closes[ids]]] = opens[token_bounds[text_pieces]] = True
        lengths = np.diff(token_bounds[text_pieces])
        return rows[:, 0].copy(), rows[:, 1] + offsets, rows[:, 2] + offsets, opens[:-1], lengths


def _cut(piece: str) -> tuple[list[tuple[int, int]], list[bool]]:
    """Return the piece's tokens, and for each of them and for the next word whether a sentence starts there."""
    if piece.isascii() and piece.isalpha():
        return [(0, len(piece))], [False, False]
    padded = f"x {piece} x"
    tokens = tokenise(padded)
    firsts = {sentence.start for sentence in sentences(padded, tokens)}
    return [(start - 2, end - 2) for start, end in tokens[1:-1]], [index in firsts for index in range(1, len(tokens))]
