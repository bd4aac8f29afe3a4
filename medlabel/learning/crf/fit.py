"""Fitting a CRF to examples, by AdaGrad or by crfsuite, and filling in the classes that an example does not cover."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from medlabel.errors import UserError
from medlabel.learning.crf import adagrad, crfsuite
from medlabel.learning.crf.adagrad import Targets, certain
from medlabel.learning.crf.corpus import Corpus, encode
from medlabel.learning.crf.features import EVERY_WORD, PAPER_FEATURES, RICH_FEATURES, channel
from medlabel.learning.crf.model import Crf
from medlabel.learning.crf.tags import path_of, tag_count
from medlabel.progress import Progress, silent
from medlabel.text.classes import in_order
from medlabel.text.dictionary import Dictionaries
from medlabel.text.gold import Example
from medlabel.text.spans import filled

ALONE = adagrad.Schedule(batch_tokens=500, epochs=4, steps=200, miss_cost=0.5)
TAUGHT = adagrad.Schedule(
    batch_tokens=1000,
    epochs=4,
    steps=250,
    miss_cost=0.3,
    decay={"word": 2, "spelling": 2, "beside": 2, "match": 0.2},
)
ADJUSTED = adagrad.Schedule(batch_tokens=500, epochs=4, steps=48, miss_cost=0.8, decay={"word": 0.7}, pace=5)
_ADJUSTED_FEATURES = {"word": (0,)}
# With few labels a CRF marks too little. F1 is best when it starts spans more readily and ends them sooner.
_B_BIAS, _I_BIAS = 1.0, -0.1
_ENOUGH_SPANS = 30  # of a class, for a model to know it better than its dictionary does


def blank_crf(examples: Sequence[Example], dictionaries: Dictionaries) -> Crf:
    """Return a CRF that has the examples' classes and as yet no weights."""
    used = _span_counts(examples)
    if not used:
        raise UserError("There are no labels to train on. Finish a few posts that hold at least one span.")
    classes = frozenset().union(*(example.covers for example in examples))
    return Crf(tuple(in_order(used)), classes, {}, np.zeros(0, np.float32), dictionaries)


def labelled(examples: Sequence[Example], labels: Sequence[str]) -> tuple[Corpus, Targets]:
    """Read examples that cover all the labels."""
    corpus = encode([example.text for example in examples])
    return corpus, certain(corpus, path_of(corpus, (example.spans for example in examples), labels), tag_count(labels))


def completed(examples: Sequence[Example], blank: Crf, seed: int, progress: Progress) -> list[Example]:
    """Fill in each class where it is not covered, by a model of the examples that do cover it.

    A post that never marks drugs would otherwise teach that *Zoloft* is O.
    """
    counts, groups = _span_counts(examples), dict[tuple[bool, ...], tuple[str, ...]]()
    for label in blank.labels:
        if not all(covering := tuple(label in example.covers for example in examples)):
            groups[covering] = (*groups.get(covering, ()), label)
    spans = [[span for span in example.spans if span.label in example.covers] for example in examples]
    for covering, labels in groups.items():
        lacking = [index for index, covered in enumerate(covering) if not covered]
        texts, known = [examples[index].text for index in lacking], list(compress(examples, covering))
        model = by_adagrad(replace(blank, labels=labels), *labelled(known, labels), ALONE, seed, progress)
        model = model.without_dictionary_spans(but=[label for label in labels if counts[label] < _ENOUGH_SPANS])
        for index, found in zip(lacking, model.tag(texts), strict=True):
            spans[index] = filled(spans[index], (), found)
    return [Example(example.text, tuple(own), blank.classes) for example, own in zip(examples, spans, strict=True)]


def by_adagrad(
    blank: Crf, corpus: Corpus, targets: Targets, schedule: adagrad.Schedule, seed: int, progress: Progress
) -> Crf:
    channels = {name: channel(name, corpus, blank.dictionaries) for name in RICH_FEATURES}
    weights, transitions = adagrad.fit(corpus, channels, RICH_FEATURES, targets, schedule, seed, progress)
    weights["spelling"].values[weights["spelling"].numbers[EVERY_WORD], 0, 1:] += [_B_BIAS, _I_BIAS] * len(blank.labels)
    return replace(blank, weights=weights, transitions=transitions)


def adjusted(model: Crf, examples: Sequence[Example]) -> Crf:
    """Return the CRF with a few more examples learnt, in a small part of the time that training takes.

    Only the weights of their own words move. A few posts would pull those that all words share too far.
    """
    covering = [example for example in examples if example.covers.issuperset(model.labels)]
    corpus, targets = labelled(covering, model.labels)
    if not len(corpus):
        return model
    scores = np.concatenate([scores for scores, _ in model.emissions(corpus)])
    start = Targets(scores, model.transitions, targets.weights)
    words = {"word": channel("word", corpus, model.dictionaries)}
    changes, _ = adagrad.fit(corpus, words, _ADJUSTED_FEATURES, targets, ADJUSTED, 0, silent, start)
    return replace(model, weights={**model.weights, "word": model.weights["word"].plus(changes["word"])})


def by_crfsuite(blank: Crf, corpus: Corpus, targets: Targets, progress: Progress) -> Crf:
    path = targets.scores.argmax(axis=1).astype(np.uint8)
    channels = {name: channel(name, corpus, blank.dictionaries) for name in PAPER_FEATURES}
    with crfsuite.trained(corpus, crfsuite.attributes(corpus, channels, PAPER_FEATURES), path, progress) as tagger:
        weights, transitions = crfsuite.read_weights(tagger, channels, PAPER_FEATURES, tag_count(blank.labels))
    return replace(blank, weights=weights, transitions=transitions)


def _span_counts(examples: Sequence[Example]) -> Counter[str]:
    return Counter(span.label for example in examples for span in example.spans if span.label in example.covers)
