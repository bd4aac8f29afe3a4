"""A CRF's weights, and the scores that they give a corpus."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat

import numpy as np

from training.engine.chain import Floats
from training.engine.corpus import Corpus, Indexes, indexes
from training.engine.features import Channel
from training.engine.tables import add_rows

_TOKENS_AT_ONCE = 10_000  # their scores stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Weights:
    """What one channel's features say for each tag."""

    slots: tuple[int, ...]
    names: list[str]
    values: Floats  # feature × slot × tag

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.names)}

    def table(self, channel: Channel) -> Floats:
        """Return type × slot × tag for the types of a corpus."""
        rows = indexes(map(self.numbers.get, channel.names, repeat(-1)))
        _, slots, tags = self.values.shape
        values = np.zeros((len(rows), slots, tags), np.float32)
        values[rows >= 0] = self.values[rows[rows >= 0]]
        return (channel.matrix @ values.reshape(len(rows), slots * tags)).reshape(-1, slots, tags)


def _tables(channels: Mapping[str, Channel], weights: Mapping[str, Weights]) -> list[tuple[Indexes, Floats, Indexes]]:
    """Return each table with its ids and slots. Channels that have the same types share one, which is read once."""
    sharing: dict[int, list[str]] = {}
    for name in weights:
        sharing.setdefault(id(channels[name].ids), []).append(name)
    tables = []
    for names in sharing.values():
        slots, first = sorted({slot for name in names for slot in weights[name].slots}), channels[names[0]]
        table = np.zeros((first.matrix.shape[0], len(slots), weights[names[0]].values.shape[2]), np.float32)
        for name in names:
            own = weights[name].table(channels[name])
            for at, slot in enumerate(weights[name].slots):
                table[:, slots.index(slot)] += own[:, at]
        tables.append((first.ids, table, indexes(slots)))
    return tables


def emissions(
    corpus: Corpus, channels: Mapping[str, Channel], weights: Mapping[str, Weights]
) -> Iterator[tuple[Floats, Indexes]]:
    """Yield the scores and the sentence bounds of one part of the corpus after another: at least one."""
    tables = _tables(channels, weights)
    cuts = np.unique(np.searchsorted(corpus.bounds, np.arange(_TOKENS_AT_ONCE, len(corpus), _TOKENS_AT_ONCE)))
    for first, last in zip([0, *cuts], [*cuts, len(corpus.bounds) - 1], strict=True):
        start, bounds = corpus.bounds[first], corpus.bounds[first : last + 1] - corpus.bounds[first]
        scores = np.zeros((bounds[-1], tables[0][1].shape[2]), np.float32)
        for ids, table, slots in tables:
            add_rows(scores, ids[start : start + len(scores)], table, slots, bounds)
        yield scores, bounds
