"""A CRF's weights, and the scores that they give a corpus."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat

import numpy as np

from medlabel.learning.crf.chain import Floats
from medlabel.learning.crf.corpus import Corpus, Indexes, indexes
from medlabel.learning.crf.features import Channel
from medlabel.learning.crf.tables import add_rows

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
        return (channel.matrix @ self._rows.take(rows, axis=0)).reshape(-1, *self.values.shape[1:])

    def plus(self, other: "Weights") -> "Weights":
        """Return the sum, over the features of both. The other's slots must be among these."""
        names = [*self.names, *(name for name in other.names if name not in self.numbers)]
        total = Weights(self.slots, names, np.pad(self.values, ((0, len(names) - len(self.names)), (0, 0), (0, 0))))
        rows, slots = indexes(map(total.numbers.__getitem__, other.names)), indexes(map(self.slots.index, other.slots))
        total.values[np.ix_(rows, slots)] += other.values
        return total

    @cached_property
    def _rows(self) -> Floats:
        """A flat row for each feature, and last one of zeros for those that the model lacks."""
        return np.pad(self.values, ((0, 1), (0, 0), (0, 0))).reshape(len(self.values) + 1, -1)


def emissions(
    corpus: Corpus, channels: Mapping[str, Channel], weights: Mapping[str, Weights]
) -> Iterator[tuple[Floats, Indexes]]:
    """Yield the scores and the sentence bounds of one part of the corpus after another: at least one."""
    tables = [(channels[name].ids, own.table(channels[name]), indexes(own.slots)) for name, own in weights.items()]
    cuts = np.unique(np.searchsorted(corpus.bounds, np.arange(_TOKENS_AT_ONCE, len(corpus), _TOKENS_AT_ONCE)))
    for first, last in zip([0, *cuts], [*cuts, len(corpus.bounds) - 1], strict=True):
        start, bounds = corpus.bounds[first], corpus.bounds[first : last + 1] - corpus.bounds[first]
        scores = np.zeros((bounds[-1], tables[0][1].shape[2]), np.float32)
        for ids, table, slots in tables:
            add_rows(scores, ids[start : start + len(scores)], table, slots, bounds)
        yield scores, bounds
