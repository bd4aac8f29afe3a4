"""The CRF that serves: its weights, and tagging with them."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import NamedTuple

import numpy as np
import safetensors.numpy

from annotate.text.classes import LABELS
from annotate.text.dictionary import Dictionaries
from annotate.text.spans import Span, filled
from training.engine import chain
from training.engine.chain import Floats
from training.engine.corpus import Corpus, encode, indexes
from training.engine.features import CHANNEL_NAMES, channel, describe
from training.engine.model_file import dictionary_files, read_dictionaries
from training.engine.tables import AFTER, BEFORE, add_rows
from training.engine.tags import Path, classes_of, spans_of, tag_count

_TOKENS_AT_ONCE = 20_000  # their scores stay in the processor's cache
_TEXTS_AT_ONCE = 20_000


@dataclass(frozen=True, eq=False)
class Weights:
    """What one channel's features say for each tag."""

    slots: tuple[int, ...]
    names: list[str]
    values: Floats  # feature × slot × tag

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.names)}


class Reading(NamedTuple):
    spans: list[Span]
    expected_wrong: float  # how many tokens the model expects to have given the wrong class
    tokens: int


@dataclass(frozen=True, eq=False)
class Crf:
    labels: tuple[str, ...]  # the classes that have tags
    classes: frozenset[str]  # those and the ones that its examples covered without ever using
    weights: Mapping[str, Weights]
    transitions: Floats
    dictionaries: Dictionaries
    kind = "crf"

    def tag(self, texts: Sequence[str]) -> list[list[Span]]:
        return [reading.spans for reading in self.read(texts)]

    def read(self, texts: Sequence[str]) -> list[Reading]:
        """Tag the texts. Classes that it was not trained on come from their dictionaries, on the tokens left free."""
        untrained = [label for label in LABELS if label not in self.classes and self.dictionaries.terms.get(label)]
        readings = []
        for first in range(0, len(texts), _TEXTS_AT_ONCE):
            corpus = encode(texts[first : first + _TEXTS_AT_ONCE])
            for text, reading in zip(corpus.texts, self.read_corpus(corpus), strict=True):
                listed = self.dictionaries.label(text, untrained) if untrained else []
                readings.append(reading._replace(spans=filled(reading.spans, self.classes, listed)))
        return readings

    def read_corpus(self, corpus: Corpus) -> list[Reading]:
        """Tag with the trained classes alone."""
        path, sure_tag, sure_class = np.empty(len(corpus), np.uint8), *np.empty((2, len(corpus)), np.float32)
        tag_classes = classes_of(np.arange(len(self.transitions), dtype=np.uint8))
        for tokens, emissions, bounds in self.emissions(corpus):
            path[tokens] = tags = chain.best_paths(emissions, self.transitions, bounds)[0]
            marginals = chain.marginals(emissions, self.transitions, bounds)
            sure_tag[tokens] = marginals[np.arange(len(tags)), tags]
            sure_class[tokens] = np.einsum("ij,ij->i", marginals, classes_of(tags)[:, None] == tag_classes)
        wrong = np.diff(np.append(0, np.cumsum((1 - sure_class).clip(0), dtype=float))[corpus.text_bounds])
        spans = spans_of(corpus, path, self.labels, sure_tag)
        return list(map(Reading, spans, wrong.tolist(), np.diff(corpus.text_bounds).tolist()))

    def decode(self, corpus: Corpus) -> tuple[Path, Floats]:
        """Return each token's tag and each sentence's probability."""
        parts = [chain.best_paths(scores, self.transitions, bounds) for _, scores, bounds in self.emissions(corpus)]
        return np.concatenate([path for path, _ in parts]), np.concatenate([sure for _, sure in parts])

    def emissions(self, corpus: Corpus) -> Iterator[tuple[slice, Floats, np.ndarray]]:
        """Yield the tokens, the scores and the sentence bounds of one part of the corpus after another."""
        tables = [self._table(name, corpus) for name in self.weights]
        cuts = np.unique(np.searchsorted(corpus.bounds, np.arange(1, len(corpus) + 1, _TOKENS_AT_ONCE)[1:]))
        for first, last in zip([0, *cuts], [*cuts, len(corpus.bounds) - 1], strict=True):
            tokens, bounds = slice(corpus.bounds[first], corpus.bounds[last]), corpus.bounds[first : last + 1]
            scores = np.zeros((tokens.stop - tokens.start, len(self.transitions)), np.float32)
            for ids, table, slots in tables:
                add_rows(scores, ids[tokens], table, slots, bounds - bounds[0])
            yield tokens, scores, bounds - bounds[0]

    def _table(self, name: str, corpus: Corpus) -> tuple[np.ndarray, Floats, np.ndarray]:
        weights, source = self.weights[name], channel(name, corpus, self.dictionaries)
        rows = indexes(map(weights.numbers.get, source.names, repeat(-1)))
        known, shape = np.flatnonzero(rows >= 0), weights.values.shape[1:]
        table = source.matrix[:, known] @ weights.values[rows[known]].reshape(len(known), shape[0] * shape[1])
        return source.ids, table.reshape(-1, *shape), indexes(weights.slots)

    def strongest_features(self, count: int = 10) -> dict[str, list[tuple[str, float]]]:
        """Return for each class the features that favour it most over O."""
        strongest: dict[str, list[tuple[str, float]]] = {label: [] for label in self.labels}
        for name, weights in self.weights.items():
            for index, found in enumerate(strongest.values()):
                pull = weights.values[:, :, 2 * index + 1 : 2 * index + 3].max(axis=2) - weights.values[:, :, 0]
                for row, slot in zip(*np.unravel_index(np.argsort(-pull, axis=None)[:count], pull.shape), strict=True):
                    if pull[row, slot] > 0:
                        found.append((describe(name, weights.slots[slot], weights.names[row]), float(pull[row, slot])))
        return {label: sorted(found, key=lambda entry: -entry[1])[:count] for label, found in strongest.items()}

    def files(self) -> dict[str, bytes]:
        channels = {name: {"slots": weights.slots, "names": weights.names} for name, weights in self.weights.items()}
        arrays = {name: weights.values for name, weights in self.weights.items()} | {"transitions": self.transitions}
        return {
            "crf.json": json.dumps(
                {"labels": self.labels, "classes": sorted(self.classes), "channels": channels}
            ).encode(),
            "crf.safetensors": safetensors.numpy.save(arrays),
            **dictionary_files(self.dictionaries),
        }


def load_crf(files: Mapping[str, bytes]) -> Crf:
    """Raise ValueError unless every shape fits: the compiled loops do not check their indexes."""
    described, arrays = json.loads(files["crf.json"]), safetensors.numpy.load(files["crf.safetensors"])
    labels, classes = tuple(described["labels"]), frozenset(described["classes"])
    weights = {
        name: Weights(tuple(entry["slots"]), list(map(str, entry["names"])), arrays[name].astype(np.float32))
        for name, entry in described["channels"].items()
    }
    tags = tag_count(labels)
    fitting = [
        len(set(labels)) == len(labels) and set(labels) <= classes <= set(LABELS),
        arrays["transitions"].shape == (tags, tags),
        all(np.isfinite(array).all() for array in arrays.values()),
        weights.keys() <= CHANNEL_NAMES,
        all(own.values.shape == (len(own.names), len(own.slots), tags) for own in weights.values()),
        all(own.slots and set(own.slots) <= set(range(BEFORE, AFTER + 1)) for own in weights.values()),
    ]
    if not all(fitting):
        raise ValueError("its weights do not fit their description")
    return Crf(labels, classes, weights, arrays["transitions"].astype(np.float32), read_dictionaries(files))
