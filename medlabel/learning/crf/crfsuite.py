"""Training with python-crfsuite, as the paper did: L-BFGS, default regularisation, 100 iterations."""

import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from itertools import pairwise
from pathlib import Path as FilePath

import numpy as np
import pycrfsuite
from scipy.sparse import csr_array

from medlabel.learning.crf.chain import Floats
from medlabel.learning.crf.corpus import Corpus
from medlabel.learning.crf.features import EVERY_WORD, Channel, Template
from medlabel.learning.crf.tags import Path
from medlabel.learning.crf.weights import Weights
from medlabel.progress import Progress

_ITERATIONS = 100
_NEVER = -50.0  # the score of a tag that no example has, which crfsuite does not know at all


class _Trainer(pycrfsuite.Trainer):
    """crfsuite holds the GIL, so its log is the only place from which progress and cancelling can run."""

    progress: Progress

    def message(self, message: str) -> None:
        if message.startswith("***** Iteration #"):
            self.progress(int(message.split("#")[1].split()[0]) / _ITERATIONS)


def attributes(corpus: Corpus, channels: Mapping[str, Channel], template: Template) -> list[list[str]]:
    """Return each token's features by channel, slot and number: crfsuite's dump cannot carry arbitrary text."""
    items: list[list[str]] = [[] for _ in range(len(corpus))]
    tokens = np.arange(len(corpus))
    firsts, lasts = corpus.bounds[corpus.sentence_ids], corpus.bounds[corpus.sentence_ids + 1]
    for name, slots in template.items():
        ids, matrix = channels[name].ids, csr_array(channels[name].matrix)
        columns = matrix.indices.tolist()
        for slot, offset in enumerate(slots):
            named = [[f"{name}/{slot}/{c}" for c in columns[a:b]] for a, b in pairwise(matrix.indptr.tolist())]
            inside = (firsts <= tokens + offset) & (tokens + offset < lasts)
            for item, kind in zip(items, np.where(inside, np.roll(ids, -offset), 0).tolist(), strict=True):
                item += named[kind]
    return items


@contextmanager
def trained(corpus: Corpus, items: list[list[str]], path: Path, progress: Progress) -> Iterator[pycrfsuite.Tagger]:
    trainer, tags = _Trainer(params={"max_iterations": _ITERATIONS}, verbose=False), list(map(str, path.tolist()))
    trainer.progress = progress
    for first, last in pairwise(corpus.bounds.tolist()):
        trainer.append(items[first:last], tags[first:last])
    with tempfile.TemporaryDirectory() as folder, closing(pycrfsuite.Tagger()) as tagger:
        trainer.train(file := str(FilePath(folder) / "crf"))
        tagger.open(file)
        yield tagger


def read_weights(
    tagger: pycrfsuite.Tagger, channels: Mapping[str, Channel], template: Template, tags: int
) -> tuple[dict[str, Weights], Floats]:
    with tempfile.TemporaryDirectory() as folder:  # Tagger.info reads the same dump, ten times slower
        tagger.dump(file := str(FilePath(folder) / "dump"))
        dump = FilePath(file).read_text()
    values = {name: np.zeros((len(channels[name].names), len(template[name]), tags), np.float32) for name in template}
    for name, slot, feature, tag, weight in re.findall(r"\(0\) (\w+)/(\d+)/(\d+) --> (\d+): (\S+)", dump):
        values[name][int(feature), int(slot), int(tag)] = float(weight)
    transitions = np.zeros((tags, tags), np.float32)
    for before, tag, weight in re.findall(r"\(1\) (\d+) --> (\d+): (\S+)", dump):
        transitions[int(before), int(tag)] = float(weight)
    unseen = [tag for tag in range(tags) if str(tag) not in tagger.labels()]
    weights = {name: Weights(template[name], channels[name].names, values[name]) for name in template}
    never = np.zeros((1, 1, tags), np.float32)
    never[..., unseen] = _NEVER
    return weights | ({"bias": Weights((0,), [EVERY_WORD], never)} if unseen else {}), transitions
