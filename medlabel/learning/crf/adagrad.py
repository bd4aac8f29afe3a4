"""Training a CRF by averaged AdaGrad, for what crfsuite cannot learn from.

That is: a teacher's probabilities in place of tags, weighted sentences, vectors and bags.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from medlabel.learning.crf import chain
from medlabel.learning.crf.chain import Floats
from medlabel.learning.crf.corpus import Corpus, Indexes, bounds_of, indexes, ranges
from medlabel.learning.crf.features import Channel, Template
from medlabel.learning.crf.tables import AFTER, BEFORE, add_gradients, add_rows
from medlabel.learning.crf.tags import Path, barred_steps
from medlabel.learning.crf.weights import Weights
from medlabel.progress import Progress

# Features that many words share learn faster than those of one word. Bags learn slower: many add up.
_RATES = {"word": 0.15, "spelling": 0.15, "beside": 0.15, "context": 0.3}
_RATE, _BAG_RATE = 0.6, 0.05
_TRANSITION_DECAY = 0.1
_ILLEGAL, _RULED_OUT = -30.0, -50.0
_FEWEST_BATCHES, _MOST_BATCHES = 8, 300


@dataclass(frozen=True)
class Schedule:
    batch_tokens: int
    epochs: int  # and more, if that is what `steps` takes
    steps: int
    miss_cost: float  # the margin by which a span's token should beat O
    decay: Mapping[str, float] = field(default_factory=dict)  # L2 for each channel, by default 1
    dropout: Mapping[str, float] = field(default_factory=dict)
    pace: float = 1  # multiplies the learning rates


@dataclass(frozen=True)
class Targets:
    """For each sentence a distribution over its paths: a teacher's scores, or scores that allow only known tags."""

    scores: Floats  # token × tag
    transitions: Floats
    weights: Floats  # of each sentence


def certain(corpus: Corpus, path: Path, tags: int) -> Targets:
    scores = np.where(np.eye(tags), 0, _RULED_OUT).astype(np.float32)[path]
    return Targets(scores, np.zeros((tags, tags), np.float32), np.ones(len(corpus.bounds) - 1, np.float32))


def joined(people: Targets, taught: Targets, weight: float) -> Targets:
    return Targets(
        np.concatenate([people.scores, taught.scores]),
        taught.transitions,  # they cannot outweigh what people's labels rule out
        np.concatenate([people.weights, taught.weights * np.float32(weight)]),
    )


class _Slice(NamedTuple):
    """The part of a channel that one batch uses."""

    ids: Indexes
    kinds: NDArray  # the channel's own number for each of the batch's types
    features: Indexes
    matrix: csr_array | None  # a dense one is too large to keep for every batch
    transposed: csr_array | None


class _Batch(NamedTuple):
    tokens: Indexes
    bounds: Indexes
    weights: Floats
    marginals: Floats  # of the target
    counts: Floats  # of the target's transitions
    slices: dict[str, _Slice]


class _Parameters:
    """Rows of weights. Their mean over the second half of training is steadier than their last value."""

    def __init__(self, rates: Floats, decay: Floats) -> None:
        self._rates, self._decay = rates.astype(np.float32), decay.astype(np.float32)
        self.values, self._lag = np.zeros((2, len(decay), len(rates)), np.float32)
        self._squares = np.full(self.values.shape, 0.1, np.float32)

    def step(self, rows: Indexes, gradient: Floats, age: int) -> None:
        _adagrad(self.values, self._squares, self._lag, rows, gradient, self._decay, self._rates, np.float32(age))

    def mean(self, age: int) -> Floats:
        return self.values - self._lag / np.float32(age)


def fit(
    corpus: Corpus,
    channels: Mapping[str, Channel],
    template: Template,
    targets: Targets,
    schedule: Schedule,
    seed: int,
    progress: Progress,
    start: Targets | None = None,
) -> tuple[dict[str, Weights], Floats]:
    """Return the weights and transitions that bring the CRF closest to the targets.

    Given the scores and transitions of a CRF to `start` from, return what to add to its weights, and its transitions.
    """
    random, tags = np.random.default_rng(seed), len(targets.transitions)
    order = random.permutation(len(targets.weights))
    parts = np.array_split(
        order, min(max(len(corpus) // schedule.batch_tokens, _FEWEST_BATCHES), _MOST_BATCHES, len(order))
    )
    batches = [_batch(corpus, channels, targets, sentences) for sentences in parts]
    own = {name: _parameters(name, template[name], channels[name], tags, schedule, batches) for name in template}
    moves = _Parameters(np.full(tags, _RATE), np.full(tags, _TRANSITION_DECAY / len(batches)))
    slots, illegal = {name: indexes(template[name]) for name in template}, np.float32(_ILLEGAL) * barred_steps(tags)
    fixed = start.transitions if start else illegal
    epochs = max(schedule.epochs, -(-schedule.steps // max(len(batches), _FEWEST_BATCHES)))
    steps = np.concatenate([random.permutation(len(batches)) for _ in range(epochs)])
    for step, number in enumerate(steps):
        if step % 20 == 0:
            progress(step / len(steps))
        batch, age = batches[number], max(step - len(steps) // 2, 0)
        scores, matrices = start.scores[batch.tokens] if start else np.zeros_like(batch.marginals), {}
        for name, part in batch.slices.items():
            matrices[name] = _dropped(part, channels[name], schedule.dropout.get(name, 0), random)
            matrix, _, kept = matrices[name]
            table = matrix @ own[name].values[part.features] * kept
            add_rows(scores, part.ids, table.reshape(len(table), -1, tags), slots[name], batch.bounds)
        errors, miscounts = _errors(batch, scores, moves.values + fixed, schedule.miss_cost)
        if not start:
            moves.step(indexes(range(tags)), miscounts, age)
        for name, part in batch.slices.items():
            _, transposed, kept = matrices[name]
            table = np.zeros((len(part.kinds), len(slots[name]), tags), np.float32)
            add_gradients(errors, part.ids, table, slots[name], batch.bounds)
            own[name].step(part.features, transposed @ (table.reshape(len(table), -1) * kept), age)
    age = len(steps) - len(steps) // 2
    means = {name: own[name].mean(age).reshape(-1, len(slots[name]), tags) for name in template}
    weights = {name: Weights(template[name], channels[name].names, means[name]) for name in means}
    return weights, moves.mean(age) + fixed


def _batch(corpus: Corpus, channels: Mapping[str, Channel], targets: Targets, sentences: NDArray) -> _Batch:
    lengths = corpus.bounds[sentences + 1] - corpus.bounds[sentences]
    tokens, bounds, weights = ranges(corpus.bounds[sentences], lengths), bounds_of(lengths), targets.weights[sentences]
    wanted = chain.expectations(targets.scores[tokens], targets.transitions, bounds, weights)
    slices = {name: _slice(channel, tokens) for name, channel in channels.items()}
    return _Batch(tokens, bounds, weights, *wanted, slices)


def _slice(channel: Channel, tokens: Indexes) -> _Slice:
    kinds, inverse = np.unique(np.append(0, channel.ids[tokens]), return_inverse=True)
    ids = inverse[1:].astype(np.int32)
    if isinstance(channel.matrix, np.ndarray):
        return _Slice(ids, kinds, np.arange(len(channel.names), dtype=np.int32), None, None)
    rows = channel.matrix[kinds]
    features, columns = np.unique(rows.indices, return_inverse=True)
    matrix = csr_array((rows.data, columns.astype(rows.indptr.dtype), rows.indptr), shape=(len(kinds), len(features)))
    return _Slice(ids, kinds, features.astype(np.int32), matrix, matrix.T)


def _parameters(
    name: str, slots: tuple[int, ...], channel: Channel, tags: int, schedule: Schedule, batches: list[_Batch]
) -> _Parameters:
    rates = [_BAG_RATE if slot in (BEFORE, AFTER) else _RATES.get(name, _RATE) for slot in slots]
    # A step touches only the features in its batch, so each feature's decay is shared among its own batches.
    uses = np.bincount(np.concatenate([batch.slices[name].features for batch in batches]), minlength=len(channel.names))
    return _Parameters(schedule.pace * np.repeat(rates, tags), schedule.decay.get(name, 1) / uses.clip(1))


def _dropped(part: _Slice, channel: Channel, share: float, random: np.random.Generator) -> tuple:
    """Apply dropout to whole words, or to a vector's dimensions. Return the matrix, its transpose and a mask."""

    def kept(*shape: int) -> Floats:
        draws = np.frombuffer(random.bytes(shape[0] * shape[1]), np.uint8).reshape(shape)
        return (draws >= int(256 * share)) * np.float32(1 / (1 - share))

    if part.matrix is not None:
        return part.matrix, part.transposed, kept(len(part.kinds), 1) if share else 1
    matrix = channel.matrix[part.kinds]
    if share:
        matrix *= kept(*matrix.shape)
    return matrix, matrix.T, 1


def _errors(batch: _Batch, scores: Floats, transitions: Floats, cost: float) -> tuple[Floats, Floats]:
    """Return by how much the model's marginals and transition counts exceed the target's."""
    scores[:, 0] += cost * (1 - batch.marginals[:, 0] / batch.marginals.sum(axis=1))
    marginals, counts = chain.expectations(scores, transitions, batch.bounds, batch.weights)
    return marginals - batch.marginals, counts - batch.counts


@chain.compiled
def _adagrad(
    values: Floats,
    squares: Floats,
    lag: Floats,
    rows: Indexes,
    gradient: Floats,
    decay: Floats,
    rates: Floats,
    age: float,
) -> None:
    for index, row in enumerate(rows):
        for column in range(len(rates)):
            slope = gradient[index, column] + decay[row] * values[row, column]
            squares[row, column] += slope * slope
            change = -rates[column] * slope / np.sqrt(squares[row, column])
            values[row, column] += change
            lag[row, column] += age * change
