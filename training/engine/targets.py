"""What a CRF is trained towards: for each sentence, a distribution over its paths."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from annotate.text.classes import LABELS
from annotate.text.dictionary import Dictionaries
from training.engine.chain import Floats
from training.engine.corpus import Corpus, ranges
from training.engine.matching import dictionary_path
from training.engine.tagger import Example
from training.engine.tags import path_of, renumbered, tag_count

RULED_OUT = -50.0


@dataclass(frozen=True)
class Targets:
    """A teacher's own scores, or people's labels as scores that rule out every other tag."""

    scores: Floats  # token × tag
    transitions: Floats
    weights: Floats  # of each sentence
    open: NDArray[np.bool_]  # sentences that allow several paths, among which the model itself chooses


def labelled(corpus: Corpus, examples: Sequence[Example], labels: Sequence[str], dictionaries: Dictionaries) -> Targets:
    """An unmarked token is O or of a class that its example does not cover: that class, if its dictionary says so."""
    path = path_of(corpus, ([span for span in own.spans if span.label in own.covers] for own in examples), labels)
    scores = np.full((len(corpus), tag_count(labels)), RULED_OUT, np.float32)
    lacking = [frozenset(labels) - example.covers for example in examples]
    for uncovered in set(lacking) - {frozenset()}:
        texts = np.flatnonzero([own == uncovered for own in lacking])
        free = np.zeros(len(corpus), bool)
        free[ranges(corpus.text_bounds[texts], np.diff(corpus.text_bounds)[texts])] = True
        path += renumbered(dictionary_path(corpus, dictionaries, uncovered, free & (path == 0)), LABELS, labels)
        tags = [2 * labels.index(label) + edge for label in uncovered for edge in (1, 2)]
        scores[np.ix_(free & (path == 0), tags)] = 0
    scores[np.arange(len(path)), path] = 0
    partial = np.array(list(map(bool, lacking)), bool)[corpus.text_of(corpus.bounds[:-1])]
    return Targets(scores, np.zeros((scores.shape[1],) * 2, np.float32), np.ones(len(partial), np.float32), partial)


def joined(people: Targets, taught: Targets, weight: float) -> Targets:
    return Targets(
        np.concatenate([people.scores, taught.scores]),
        taught.transitions,  # they cannot outweigh what people's labels rule out
        np.concatenate([people.weights, taught.weights * np.float32(weight)]),
        np.concatenate([people.open, taught.open]),
    )
