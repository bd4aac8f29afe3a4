"""The one scorer: precision, recall and F1 over tokens and spans, kept by post so that posts can be resampled."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from medlabel.errors import UserError
from medlabel.statistics.bootstrap import resampling, with_interval
from medlabel.text.classes import LABELS, OUTSIDE, in_order, merge_effects
from medlabel.text.gold import Example
from medlabel.text.spans import Span, overlaps
from medlabel.text.tokens import Token, token_range, tokenise

Level = Literal["token", "strict", "relaxed"]
LEVELS: tuple[Level, ...] = ("token", "strict", "relaxed")


class Score(NamedTuple):
    """Shares from 0 to 1, and the number of gold tokens or spans behind them."""

    precision: float
    recall: float
    f1: float
    support: int


class Gain(NamedTuple):
    """A difference in micro F1, with its 95% interval."""

    difference: float
    low: float
    high: float


class Mistake(NamedTuple):
    """Words that the model got wrong. Equal classes mean that it found the span but drew other edges."""

    words: str
    gold: str
    predicted: str
    times: int


@dataclass(frozen=True)
class Scores:
    labels: tuple[str, ...]
    # post × level × class × (gold found, gold, predicted rightly, predicted)
    counts: NDArray[np.int64] = field(repr=False)

    def by_class(self, level: Level = "token") -> dict[str, Score]:
        """Return the score of each class that gold or the model used."""
        totals = self._at(level).sum(axis=0)
        return {label: score_of(row) for label, row in zip(self.labels, totals, strict=True) if row.any()}

    def micro(self, level: Level = "token") -> Score:
        return score_of(self.by_post(level).sum(axis=0))

    def macro(self, level: Level = "token") -> Score:
        rows = list(self.by_class(level).values()) or [Score(0, 0, 0, 0)]
        precision, recall, f1 = np.mean([row[:3] for row in rows], axis=0).tolist()
        return Score(precision, recall, f1, sum(row.support for row in rows))

    def by_post(self, level: Level = "token") -> NDArray[np.int64]:
        """Return post × (gold found, gold, predicted rightly, predicted), summed over the classes."""
        return self._at(level).sum(axis=1)

    def _at(self, level: Level) -> NDArray[np.int64]:
        if level not in LEVELS:
            raise UserError(f"“{level}” is not a level of scoring. Use one of {', '.join(LEVELS)}.")
        return self.counts[:, LEVELS.index(level)]

    def resampled(self, weights: NDArray) -> NDArray[np.float64]:
        """Return level × (macro, micro) × (precision, recall, F1) × resample, given weights as resample × post."""
        totals = np.tensordot(weights.astype(float), self.counts, 1)
        used = totals.any(axis=-1)  # a class that a resample lacks must not count in it as a score of 0
        macro = (precision_recall_f1(totals) * used).sum(axis=-1) / np.maximum(used.sum(axis=-1), 1)
        return np.stack([macro, precision_recall_f1(totals.sum(axis=2))]).transpose(3, 0, 1, 2)


def score(gold: Sequence[Example], predicted: Sequence[Sequence[Span]], merge: bool = False) -> Scores:
    """Score each post on the classes that it covers. With `merge`, SYM and SD are one class."""
    codes = in_order(set(LABELS).union(*(example.covers for example in gold)))
    labels = tuple(dict.fromkeys(merge_effects(label) if merge else label for label in codes))
    counts = np.zeros((len(gold), len(LEVELS), len(labels), 4), dtype=np.int64)
    for post, example, spans in zip(counts, gold, predicted, strict=True):
        wanted, given = _covered(example, example.spans, merge), _covered(example, spans, merge)
        tokens = tokenise(example.text)
        for column, own, other in ((0, wanted, given), (2, given, wanted)):
            theirs = _classes(tokens, other)
            for label, their_label in zip(_classes(tokens, own), theirs, strict=True):
                if label != OUTSIDE:
                    post[0, labels.index(label), column : column + 2] += (label == their_label, 1)
            for span in own:
                near = [them.edges for them in other if them.label == span.label and overlaps(span, them)]
                post[1:, labels.index(span.label), column : column + 2] += ((span.edges in near, 1), (bool(near), 1))
    return Scores(labels, counts)


def token_classes(example: Example, spans: Iterable[Span], merge: bool = False) -> list[str]:
    """Return the class of each token of the example under these spans, as the scorer sees it."""
    return _classes(tokenise(example.text), _covered(example, spans, merge))


def gain(before: Scores, after: Scores, level: Level = "token", seed: int = 0) -> Gain:
    """Compare two models on the same posts by a paired bootstrap over posts."""
    weights = resampling(len(before.counts), seed=seed)
    differences = (after.resampled(weights) - before.resampled(weights))[LEVELS.index(level), 1, 2]
    return Gain(*with_interval(differences))


def mistakes(gold: Sequence[Example], predicted: Sequence[Sequence[Span]], limit: int = 20) -> list[Mistake]:
    """Return the commonest mistakes: spans missed, invented, given another class or drawn with other edges."""
    tally: Counter[tuple[str, str, str]] = Counter()
    for example, spans in zip(gold, predicted, strict=True):
        wanted, given = _covered(example, example.spans, False), _covered(example, spans, False)
        for span in wanted:
            near = [other for other in given if overlaps(span, other)]
            if not any(other.mark == span.mark for other in near):
                tally[example.text[span.start : span.end].lower(), span.label, near[0].label if near else OUTSIDE] += 1
        for span in given:
            if not any(overlaps(span, other) for other in wanted):
                tally[example.text[span.start : span.end].lower(), OUTSIDE, span.label] += 1
    return [Mistake(*key, times) for key, times in tally.most_common(limit)]


def _covered(example: Example, spans: Iterable[Span], merge: bool) -> list[Span]:
    kept = [span for span in spans if span.label in example.covers]
    return [replace(span, label=merge_effects(span.label)) for span in kept] if merge else kept


def _classes(tokens: Sequence[Token], spans: Iterable[Span]) -> list[str]:
    classes = [OUTSIDE] * len(tokens)
    for span in spans:
        for index in token_range(tokens, span):
            classes[index] = span.label
    return classes


def precision_recall_f1(counts: NDArray) -> NDArray[np.float64]:
    """Turn counts along the last axis into precision, recall and F1 along the first."""
    found, gold, right, predicted = np.moveaxis(counts, -1, 0)
    precision, recall = right / np.maximum(predicted, 1), found / np.maximum(gold, 1)
    return np.array([precision, recall, 2 * precision * recall / np.maximum(precision + recall, 1e-12)])


def score_of(counts: NDArray[np.int64]) -> Score:
    precision, recall, f1 = precision_recall_f1(counts).tolist()
    return Score(precision, recall, f1, int(counts[1]))
