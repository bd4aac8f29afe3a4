"""The reader's classifier: a linear model over all named features, plus one hidden layer over the common ones and the
encoder's vectors.

scikit-learn's networks have no dropout and update every row of a sparse table at each step, and torch is an extra.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import chain
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import softmax
from threadpoolctl import ThreadpoolController

from medlabel.progress import Progress, silent

Floats = NDArray[np.float32]
_BATCH = 128
_LOW_BITS = 15
_BLAS = ThreadpoolController().select(user_api="blas")


def hashed(names: Iterable[str]) -> list[int]:
    """A feature is known by a hash of its name, so a stored reader holds no words of a post."""
    return [crc32(name.encode("utf-8", "replace")) for name in set(names)]


class Rows(NamedTuple):
    """What is known of each thing to classify."""

    features: NDArray[np.uint32]  # of all the rows, end to end
    starts: NDArray[np.int64]  # where each row's features start, and where the last one's end
    vectors: Floats  # zeros if there is no encoder


def rows_of(features: Sequence[Sequence[int]], vectors: Floats) -> Rows:
    starts = np.cumsum([0, *map(len, features)])
    return Rows(np.fromiter(chain.from_iterable(features), np.uint32, starts[-1]), starts, vectors)


def joined(parts: Sequence[Rows]) -> Rows:
    starts = np.cumsum(np.concatenate([[0], *(np.diff(part.starts) for part in parts)]))
    features = np.concatenate([part.features for part in parts])
    return Rows(features, starts, np.concatenate([part.vectors for part in parts]))


def taken(rows: Rows, keep: NDArray[np.bool_]) -> Rows:
    lengths = np.diff(rows.starts)
    return Rows(rows.features[np.repeat(keep, lengths)], np.cumsum(np.append(0, lengths[keep])), rows.vectors[keep])


@dataclass(frozen=True)
class Schedule:
    passes: int
    rate: float  # of the named features
    dense_rate: float  # of the vectors and the output layer
    dropout: float
    caution: float = 1.0  # AdaGrad's first sum of squares. A large one makes a few rows move the weights little.
    blind_share: float = 0.0  # of the rows that are shown without vectors, so that it also works without the encoder


@dataclass(frozen=True)
class Network:
    features: NDArray[np.uint32]  # in order
    linear: Floats  # feature × class
    common: NDArray[np.uint32]  # in order
    embeddings: Floats  # common feature × hidden unit
    projection: Floats  # (vector, whether there is one, 1) × hidden unit
    output: Floats  # (hidden unit, 1) × class

    def probabilities(self, rows: Rows) -> Floats:
        with _BLAS.limit(limits=1):  # its idle threads spin, and would take the cores from the encoder
            hidden = _matrix(rows, self.common) @ self.embeddings + rows.vectors @ self.projection[:-2]
            hidden += rows.vectors[:, :8].any(axis=1, keepdims=True) * self.projection[-2] + self.projection[-1]
            scores = np.maximum(hidden, 0) @ self.output[:-1] + self.output[-1]
        return softmax(scores + _matrix(rows, self.features) @ self.linear, axis=1)

    def arrays(self, prefix: str) -> dict[str, NDArray]:
        own = {field.name: getattr(self, field.name) for field in fields(self)}
        return {f"{prefix}.{name}": a.astype(np.float16) if a.dtype.kind == "f" else a for name, a in own.items()}


def stored_network(arrays: Mapping[str, NDArray], prefix: str) -> Network:
    own = (arrays[f"{prefix}.{field.name}"] for field in fields(Network))
    widened: list[NDArray] = [array.astype(np.float32) if array.dtype.kind == "f" else array for array in own]
    return Network(*widened)


def untrained_network(rows: Rows, classes: int, hidden: int, common_from: int, seed: int = 0) -> Network:
    random = np.random.default_rng(seed)
    features, counts = np.unique(rows.features, return_counts=True)
    common = features[counts >= common_from]
    shapes = (len(common), hidden), (rows.vectors.shape[1] + 2, hidden), (hidden + 1, classes)
    embeddings, projection, output = (random.standard_normal(shape, np.float32) for shape in shapes)
    linear = np.zeros((0, classes), np.float32)
    return Network(features[:0], linear, common, 0.02 * embeddings, 0.02 * projection, 0.1 * output)


def trained(
    start: Network,
    rows: Rows,
    targets: Floats,
    schedule: Schedule,
    fewest: int = 3,
    seed: int = 0,
    progress: Progress = silent,
) -> Network:
    """Return a copy that has learnt the targets, whose sum in a row is that row's weight.

    A feature that is new to the network joins its linear part if at least `fewest` rows have it.
    """
    seen, counts = np.unique(rows.features, return_counts=True)
    features = np.union1d(start.features, seen[counts >= fewest])
    linear = np.zeros((len(features), targets.shape[1]), np.float32)
    linear[np.searchsorted(features, start.features)] = start.linear
    network = Network(features, linear, start.common, *map(np.copy, (start.embeddings, start.projection, start.output)))
    descent, random = _Descent(network, schedule, seed), np.random.default_rng(seed)
    # A row's features come from sets, whose order differs between processes, and dropout goes by that order.
    tables = _matrix(rows, features).sorted_indices(), _matrix(rows, start.common).sorted_indices()
    for done in range(schedule.passes):
        order = random.permutation(len(targets))
        wide, deep = (_dropped(table[order], schedule.dropout, random) for table in tables)
        for first in range(0, len(order), _BATCH):
            at = slice(first, first + _BATCH)
            left = 1 - (done + first / len(order)) / schedule.passes
            descent.step(wide[at], deep[at], rows.vectors[order[at]], targets[order[at]], left)
        progress((done + 1) / schedule.passes)
    return network


def part_way(start: Network, end: Network, share: float) -> Network:
    """Return the network whose weights have gone that share of the way from `start` to `end`."""
    linear = np.float32(share) * end.linear
    linear[np.searchsorted(end.features, start.features)] += (1 - share) * start.linear
    layers = zip(
        (start.embeddings, start.projection, start.output), (end.embeddings, end.projection, end.output), strict=True
    )
    return Network(end.features, linear, end.common, *(old + np.float32(share) * (new - old) for old, new in layers))


class _Descent:
    """AdaGrad with one sum of squares for each row of weights, and a rate that falls to zero."""

    def __init__(self, network: Network, schedule: Schedule, seed: int) -> None:
        self.network, self.schedule, self.random = network, schedule, np.random.default_rng(seed)
        self.weights = network.linear, network.embeddings, network.projection, network.output
        self.squares = [np.full(len(weights), schedule.caution, np.float32) for weights in self.weights]
        kept = self.random.random((8 * _BATCH, len(network.projection)), np.float32) > schedule.dropout
        self.masks = kept / np.float32(1 - schedule.dropout)  # drawing new ones would take longer than the step

    def step(
        self, wide: sparse.csr_array, deep: sparse.csr_array, vectors: Floats, targets: Floats, left: float
    ) -> None:
        network, schedule, size = self.network, self.schedule, len(targets)
        shown = vectors[:, :8].any(axis=1) & (self.random.random(size) >= schedule.blind_share)
        dense = np.empty((size, len(network.projection)), np.float32)
        first = self.random.integers(len(self.masks) - size)
        np.multiply(vectors, self.masks[first : first + size, :-2], out=dense[:, :-2])
        dense[~shown], dense[:, -2], dense[:, -1] = 0, shown, 1
        hidden = deep @ network.embeddings + dense @ network.projection
        gate = ((hidden > 0) & (self.random.random(hidden.shape, np.float32) > 0.2)) / np.float32(0.8)
        hidden = np.hstack([hidden * gate, np.ones((size, 1), np.float32)])
        chances = softmax(hidden @ network.output + wide @ network.linear, axis=1)
        error = chances * targets.sum(axis=1, keepdims=True) - targets
        inner = error @ network.output[:-1].T * gate
        for which, table, gradient in ((0, wide, error), (1, deep, inner)):
            used, columns = np.unique(table.indices, return_inverse=True)
            compact = sparse.csc_array((table.data, columns, table.indptr), shape=(len(used), size))
            self._move(which, used, compact @ gradient, schedule.rate * left)
        self._move(2, slice(None), dense.T @ inner, schedule.dense_rate * left)
        self._move(3, slice(None), hidden.T @ error, schedule.dense_rate * left)

    def _move(self, which: int, at: NDArray | slice, gradient: Floats, rate: float) -> None:
        self.squares[which][at] += np.einsum("ij,ij->i", gradient, gradient) / gradient.shape[1]
        self.weights[which][at] -= gradient * (rate / np.sqrt(self.squares[which][at]))[:, None]


def _matrix(rows: Rows, known: NDArray[np.uint32]) -> sparse.csr_array:
    """Return row × known feature. Other features are left out."""
    # A binary search for each would take longer than the network. Hashes are even, so their top bits nearly place them.
    tops = np.append(0, np.cumsum(np.bincount(known >> _LOW_BITS, minlength=1 << (32 - _LOW_BITS))))
    padded, columns = np.append(known.astype(np.int64), 1 << 32), tops[rows.features >> _LOW_BITS]
    short = np.flatnonzero(padded[columns] < rows.features)
    columns[short] = np.searchsorted(known, rows.features[short])
    found = padded[columns] == rows.features
    starts = np.append(0, np.cumsum(found))[rows.starts]
    return sparse.csr_array((np.ones(starts[-1], np.float32), columns[found], starts), (len(starts) - 1, len(known)))


def _dropped(table: sparse.csr_array, share: float, random: np.random.Generator) -> sparse.csr_array:
    table.data = (random.random(table.nnz, np.float32) > share) / np.float32(1 - share)
    table.eliminate_zeros()
    return table
