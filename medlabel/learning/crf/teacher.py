"""The frozen teacher: a CRF over the encoder's contextual vectors, too slow to serve but good enough to learn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from medlabel.batches import first_batch, text_batches
from medlabel.learning.crf import adagrad
from medlabel.learning.crf.adagrad import Targets
from medlabel.learning.crf.chain import Floats
from medlabel.learning.crf.corpus import Corpus, encode
from medlabel.learning.crf.features import RICH_FEATURES, Channel, channel
from medlabel.learning.crf.fit import labelled
from medlabel.learning.crf.tables import AROUND
from medlabel.learning.crf.weights import Weights, emissions
from medlabel.learning.encoder import Encoder
from medlabel.progress import Progress, stage
from medlabel.text.dictionary import Dictionaries
from medlabel.text.digest import sample_order
from medlabel.text.gold import Example

_CONTEXT = {"context": (-1, 0, 1, AROUND)}
_SCHEDULE = adagrad.Schedule(
    batch_tokens=500,
    epochs=10,
    steps=400,
    miss_cost=0.5,
    decay={"word": 3, "spelling": 3, "beside": 3, "match": 0.3},
    dropout={"word": 0.4, "spelling": 0.4, "beside": 0.4, "context": 0.4},
)
_MOST_CHARACTERS = 600_000  # of people's labels. It bounds the time and memory; the CRF still learns from them all.
_LENGTH = 2  # of a token's vector, beside features that are 0 or 1
_CHARACTERS_AT_ONCE = 150_000
_LONGEST_POST = 3000  # tokens
# Training takes about 10 KB for each distinct word. A million tokens of posts have about this many.
MOST_WORDS = 25_000


@dataclass(frozen=True, eq=False)
class FrozenTeacher:
    encoder: Encoder
    cache: Path | None
    dictionaries: Dictionaries
    centre: Floats
    scale: float
    weights: dict[str, Weights]
    transitions: Floats

    def targets(self, texts: Sequence[str], progress: Progress) -> Targets:
        """Return its scores for every tag, from which a CRF learns more than from the best tags alone."""
        parts, sentences, done = [], 0, 0
        for corpus in map(encode, text_batches(texts, str, _CHARACTERS_AT_ONCE)):
            own = stage(progress, done / len(texts), (done + len(corpus.texts)) / len(texts))
            done += len(corpus.texts)
            vectors = _vectors(corpus, self.encoder, self.cache, own)
            channels = _channels(corpus, self.dictionaries, vectors, self.centre, self.scale)
            parts += [scores for scores, _ in emissions(corpus, channels, self.weights)]
            sentences += len(corpus.bounds) - 1
        return Targets(np.concatenate(parts), self.transitions, np.ones(sentences, np.float32))


def fit_teacher(
    examples: Sequence[Example],
    labels: Sequence[str],
    dictionaries: Dictionaries,
    encoder: Encoder,
    cache: Path | None,
    seed: int,
    progress: Progress,
) -> FrozenTeacher:
    corpus, targets = labelled(_sample(examples), labels)
    vectors = _vectors(corpus, encoder, cache, stage(progress, 0, 0.7))
    centre = vectors[1:].mean(axis=0)
    scale = _LENGTH / max(float(np.sqrt(vectors[1:].var(axis=0).sum())), 1)
    channels = _channels(corpus, dictionaries, vectors, centre, scale)
    fitted = adagrad.fit(
        corpus, channels, {**RICH_FEATURES, **_CONTEXT}, targets, _SCHEDULE, seed, stage(progress, 0.7, 1)
    )
    return FrozenTeacher(encoder, cache, dictionaries, centre, scale, *fitted)


def texts_to_teach(pool: Corpus, own: Corpus, tokens: int) -> list[str]:
    """Return about so many tokens of the pool's texts, none of them labelled or repeated."""
    edges = dict(zip(pool.texts, pairwise(pool.text_bounds.tolist()), strict=True))
    texts, words = list[str](), set[int]()
    for text in sorted(edges.keys() - set(own.texts), key=sample_order):
        if tokens <= 0 or len(words) >= MOST_WORDS:
            break
        first, last = edges[text]
        if 0 < last - first <= _LONGEST_POST:
            texts.append(text)
            words.update(pool.word_ids[first:last].tolist())
            tokens -= last - first
    return texts


def _sample(examples: Sequence[Example]) -> list[Example]:
    order = sorted(examples, key=lambda example: sample_order(example.text))
    return first_batch(order, lambda example: example.text, _MOST_CHARACTERS)


def _vectors(corpus: Corpus, encoder: Encoder, cache: Path | None, progress: Progress) -> Floats:
    """Return a row for the sentence's edge, then one for each token. Sentences read alone give cleaner span edges."""
    firsts, lasts = corpus.bounds[:-1], corpus.bounds[1:] - 1
    places = zip(corpus.text_of(firsts), corpus.starts[firsts], corpus.ends[lasts], strict=True)
    rows = encoder.token_vectors([corpus.texts[text][start:end] for text, start, end in places], cache, progress)
    return np.concatenate([np.zeros((1, encoder.width)), *rows], dtype=np.float32)


def _channels(
    corpus: Corpus, dictionaries: Dictionaries, vectors: Floats, centre: Floats, scale: float
) -> dict[str, Channel]:
    vectors[1:] -= centre
    vectors *= scale
    context = Channel(np.arange(1, len(vectors), dtype=np.int32), list(map(str, range(vectors.shape[1]))), vectors)
    return {name: channel(name, corpus, dictionaries) for name in RICH_FEATURES} | {"context": context}
