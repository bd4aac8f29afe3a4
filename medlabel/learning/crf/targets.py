"""What a CRF is trained towards: for each sentence, a distribution over its paths."""

from dataclasses import dataclass

import numpy as np

from medlabel.learning.crf.chain import Floats
from medlabel.learning.crf.corpus import Corpus
from medlabel.learning.crf.tags import Path

_RULED_OUT = -50.0


@dataclass(frozen=True)
class Targets:
    """A teacher's own scores, or known tags as scores that rule out every other."""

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
