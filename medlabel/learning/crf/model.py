"""The CRF that serves: tagging with it, and its files."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import safetensors.numpy

from medlabel.batches import text_batches
from medlabel.learning.crf import chain
from medlabel.learning.crf.chain import Floats
from medlabel.learning.crf.corpus import Corpus, Indexes, encode
from medlabel.learning.crf.features import CHANNEL_NAMES, EVERY_WORD, Channel, channel, describe
from medlabel.learning.crf.matches import dictionary_labels
from medlabel.learning.crf.tables import BAGS
from medlabel.learning.crf.tags import SUREST, Path, classes_of, runs_of, spans_of, tag_count
from medlabel.learning.crf.weights import Weights, emissions
from medlabel.learning.model_file import dictionary_files, read_dictionaries
from medlabel.learning.tagger import Prediction, prediction
from medlabel.text.dictionary import Dictionaries
from medlabel.text.spans import Span

WORDS_AT_ONCE = 40_000  # distinct ones, each with a row in the tables; a batch of prose has half as many


@dataclass(frozen=True, eq=False)
class Crf:
    labels: tuple[str, ...]  # the classes that have tags
    classes: frozenset[str]  # those and the ones that its examples covered without ever using
    weights: Mapping[str, Weights]
    transitions: Floats
    dictionaries: Dictionaries
    kind = "crf"

    def tag(self, texts: Sequence[str]) -> list[list[Span]]:
        return [found.spans or [] for found in self.predict(texts)]

    def predict(self, texts: Sequence[str]) -> list[Prediction]:
        """Tag the texts. Classes that it was not trained on come from their dictionaries, on the tokens left free."""
        found: list[Prediction] = []
        untrained = [label for label in self.dictionaries.labels if label not in self.classes]
        for corpus in (part for batch in text_batches(texts, str) for part in _encoded(batch)):
            path, sureness, doubts = self.weigh(corpus)
            runs = runs_of(corpus, path, self.labels) + dictionary_labels(
                corpus, self.dictionaries, untrained, path == 0
            )
            spans = spans_of(corpus, sorted(runs), np.where(path, sureness.clip(max=SUREST), 1))
            wrong = np.diff(np.append(0, np.cumsum(doubts, dtype=float))[corpus.text_bounds])
            found += map(prediction, spans, wrong.tolist(), np.diff(corpus.text_bounds).tolist())
        return found

    def without_dictionary_spans(self, but: Collection[str] = ()) -> "Crf":
        """Return the CRF with its dictionaries as features only, except that those of `but` also tag."""
        return replace(self, classes=self.classes.union(self.dictionaries.labels).difference(but))

    def weigh(self, corpus: Corpus) -> tuple[Path, Floats, Floats]:
        """Return each token's tag, the probability of that tag, and the probability of another class."""
        parts, tag_classes = [], classes_of(np.arange(len(self.transitions), dtype=np.uint8))
        for scores, bounds in self.emissions(corpus):
            path = chain.best_paths(scores, self.transitions, bounds)[0]
            marginals = chain.marginals(scores, self.transitions, bounds)
            doubts = np.einsum("ij,ij->i", marginals, classes_of(path)[:, None] != tag_classes)
            parts.append((path, marginals[np.arange(len(path)), path], doubts))
        path, sureness, doubts = map(np.concatenate, zip(*parts, strict=True))
        return path, sureness, doubts

    def decode(self, corpus: Corpus) -> tuple[Path, Floats]:
        """Return each token's tag and each sentence's probability."""
        parts = [chain.best_paths(scores, self.transitions, bounds) for scores, bounds in self.emissions(corpus)]
        return np.concatenate([path for path, _ in parts]), np.concatenate([sure for _, sure in parts])

    def channels(self, corpus: Corpus) -> dict[str, Channel]:
        """Return the corpus's features. It keeps them for the next model."""
        return {name: channel(name, corpus, self.dictionaries) for name in self.weights}

    def emissions(self, corpus: Corpus) -> Iterator[tuple[Floats, Indexes]]:
        return emissions(corpus, self.channels(corpus), self.weights)

    def strongest_features(self, count: int = 10) -> dict[str, list[tuple[str, float]]]:
        """Return for each class the features that favour it most over O."""
        strongest: dict[str, list[tuple[str, float]]] = {label: [] for label in self.labels}
        for name, own in self.weights.items():
            for index, found in enumerate(strongest.values()):
                pull = own.values[:, :, 2 * index + 1 : 2 * index + 3].max(axis=2) - own.values[:, :, 0]
                for row, slot in zip(*np.unravel_index(np.argsort(-pull, axis=None)[:count], pull.shape), strict=True):
                    if pull[row, slot] > 0 and own.names[row] != EVERY_WORD:
                        found.append((describe(name, own.slots[slot], own.names[row]), float(pull[row, slot])))
        return {label: sorted(found, key=lambda entry: -entry[1])[:count] for label, found in strongest.items()}

    def files(self) -> dict[str, bytes]:
        described = {
            "labels": self.labels,
            "classes": sorted(self.classes),
            "channels": {name: {"slots": own.slots, "names": own.names} for name, own in self.weights.items()},
        }
        arrays = {name: own.values for name, own in self.weights.items()} | {"transitions": self.transitions}
        return {
            "crf.json": json.dumps(described).encode(),
            "crf.safetensors": safetensors.numpy.save(arrays),
            **dictionary_files(self.dictionaries),
        }


def _encoded(texts: Sequence[str]) -> Iterator[Corpus]:
    """Yield the texts as one corpus, or in parts if they hold too many distinct words."""
    corpus = encode(texts)
    if len(corpus.forms) <= WORDS_AT_ONCE or len(texts) == 1:
        yield corpus
        return
    del corpus
    yield from _encoded(texts[: len(texts) // 2])
    yield from _encoded(texts[len(texts) // 2 :])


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
        len(set(labels)) == len(labels) and set(labels) <= classes and tags < 256,
        arrays["transitions"].shape == (tags, tags),
        all(np.isfinite(array).all() for array in arrays.values()),
        weights and weights.keys() <= CHANNEL_NAMES,
        all(own.values.shape == (len(own.names), len(own.slots), tags) for own in weights.values()),
        all(own.slots and set(own.slots) <= {*range(-9, 10), *BAGS} for own in weights.values()),
    ]
    if not all(fitting):
        raise ValueError("its weights do not fit their description")
    return Crf(labels, classes, weights, arrays["transitions"].astype(np.float32), read_dictionaries(files))
