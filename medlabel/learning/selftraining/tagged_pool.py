"""The pool as one model tagged it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from medlabel.learning.crf.chain import Floats
from medlabel.learning.crf.corpus import Corpus
from medlabel.learning.crf.tags import Path, classes_of
from medlabel.learning.selftraining.settings import Place
from medlabel.text.spans import Span
from medlabel.text.tokens import spans_from_tags, tag_names


@dataclass(frozen=True, eq=False)
class TaggedPool:
    corpus: Corpus
    keys: NDArray[np.int64]  # the caller's, in ascending order
    labels: Sequence[str]
    path: Path
    probabilities: Floats  # of each sentence's path
    doubts: Floats  # how much each sentence is worth a person's look

    @cached_property
    def classes(self) -> Path:
        return classes_of(self.path)

    def places(self, firsts: NDArray[np.integer], lasts: NDArray[np.integer]) -> list[Place]:
        """Return where the tokens from each first up to each last stand."""
        columns = self.keys[self.corpus.text_of(firsts)], self.corpus.starts[firsts], self.corpus.ends[lasts - 1]
        return list(map(Place, *(column.tolist() for column in columns)))

    def sentence_places(self, sentences: NDArray[np.integer]) -> list[Place]:
        return self.places(self.corpus.bounds[sentences], self.corpus.bounds[sentences + 1])

    def holding(self, places: Iterable[Sequence[int]]) -> NDArray[np.bool_]:
        """Return for each sentence whether one of the places starts it. The pool may have changed since."""
        wanted = np.array([place[0] << 24 | place[1] for place in places], dtype=np.int64)
        found, held = np.searchsorted(self._openings, wanted), np.zeros(len(self.probabilities), bool)
        held[found[self._openings[found] == wanted]] = True
        return held

    @cached_property
    def _openings(self) -> NDArray[np.int64]:
        """Each sentence's key and start packed into one number, in order, with a sentinel at the end."""
        keys = np.repeat(self.keys, np.diff(np.searchsorted(self.corpus.bounds, self.corpus.text_bounds)))
        return np.append(keys << 24 | self.corpus.starts[self.corpus.bounds[:-1]], np.iinfo(np.int64).max)

    def spans(self, sentence: int) -> list[Span]:
        (first, last), names = self.corpus.bounds[sentence : sentence + 2], tag_names(self.labels)
        return spans_from_tags(self.corpus.offsets(first, last), [names[tag] for tag in self.path[first:last]])
