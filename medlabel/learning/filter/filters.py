"""Training, using and storing a filter of any kind. Its threshold comes from posts that its scorer never saw."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_curve

from medlabel.batches import first_batch
from medlabel.formats.masking import FILLER, mask
from medlabel.learning.encoder import EncoderMissing, load_encoder
from medlabel.learning.filter.choices import BERT, DEFAULT, FEWEST, FILTERS
from medlabel.learning.filter.examples import FilterExample
from medlabel.learning.filter.linear import Features, Floats, load_linear, train_linear
from medlabel.learning.model_file import refusing_damage
from medlabel.learning.neural.choices import require_extra
from medlabel.progress import Progress, silent, stage
from medlabel.text.dictionary import Dictionaries
from medlabel.text.digest import digest

if TYPE_CHECKING:
    from medlabel.learning.neural.classifier import Classifier

# The most posts of each answer. Beyond that a filter gains little, and its memory would grow without end.
MOST, MOST_CHARACTERS = 15_000, 5_000_000
BERT_SETS_ASIDE = 8  # one post in this many
_NOISE = re.compile(rf"\bRT\b:?|{FILLER}{{3,}}:?")


class Scorer(Protocol):
    def margins(self, texts: Sequence[str], cache: Path | None, progress: Progress) -> Floats: ...

    def files(self) -> dict[str, bytes]: ...


@dataclass(frozen=True)
class Filter:
    kind: str
    scorer: Scorer
    slope: float
    offset: float
    threshold: float
    note: str = ""  # what its training lacked, for the user

    def scores(self, texts: Sequence[str], cache: Path | None = None, progress: Progress = silent) -> list[float]:
        """Return the probability that each text reports a side effect. From `threshold` up, the answer is yes."""
        plain = [cleaned(text) for text in texts]
        scores = expit(self.slope * self.scorer.margins(plain, cache, progress) + self.offset).tolist()
        return [score if text else 0.0 for text, score in zip(plain, scores, strict=True)]

    def files(self) -> dict[str, bytes]:
        about = {"kind": self.kind, "numbers": [self.slope, self.offset, self.threshold]}
        return {"filter.json": json.dumps(about).encode(), **self.scorer.files()}


@dataclass(frozen=True)
class FineTuned:
    classifier: "Classifier"

    def margins(self, texts: Sequence[str], cache: Path | None, progress: Progress) -> Floats:
        return np.diff(self.classifier.logits(texts, progress))[:, 0]

    def files(self) -> dict[str, bytes]:
        return self.classifier.files()


def cleaned(text: str) -> str:
    """Drop links, mentions and RT, as the paper does, whether or not an import has already masked them."""
    return " ".join(_NOISE.sub(" ", mask(text.encode(errors="replace").decode(), Counter())).split())


def train_filter(
    kind: str,
    examples: Sequence[FilterExample],
    dictionaries: Dictionaries,
    *,
    encoder: str = "",
    seed: int = 0,
    cache: Path | None = None,
    progress: Progress = silent,
) -> Filter | None:
    """Return None if there are too few posts of either answer. `encoder` is the one that BERT starts from."""
    sides = _sides(examples)
    if min(map(len, sides)) < FEWEST:
        return None
    kept = [first_batch(side[:MOST], str, MOST_CHARACTERS) for side in sides]
    texts = [*kept[0], *kept[1]]
    flags = np.arange(len(texts)) >= len(kept[0])
    # Where one answer was sampled down its posts weigh more, so that the probabilities fit all the posts.
    stands_for = np.where(flags, len(sides[1]) / len(kept[1]), len(sides[0]) / len(kept[0]))
    scorer: Scorer
    note, unseen = "", np.ones(len(texts), bool)
    if kind == BERT:
        scorer, unseen, margins = _fine_tune(texts, flags, encoder, seed, progress)
    else:
        try:
            frozen = load_encoder() if kind == DEFAULT else None
        except EncoderMissing as missing:
            frozen, note = None, f"The filter reads words alone. {missing}"
        cut = partial(_cut, flags=flags, weights=stands_for)
        scorer, margins = train_linear(Features(kind, dictionaries), frozen, texts, flags, cut, cache, progress)
    return Filter(kind, scorer, *_calibrate(margins, flags[unseen], stands_for[unseen]), note)


def _sides(examples: Sequence[FilterExample]) -> list[list[str]]:
    """Return the distinct texts without a side effect and those with one, each in a fixed random order.

    A retweet on both sides of the split would flatter the threshold. Copies that disagree go by their majority.
    """
    votes: Counter[str] = Counter()
    for text, side_effect in examples:
        votes[cleaned(text)] += 1 if side_effect else -1
    texts = sorted(filter(None, votes), key=digest)
    return [[text for text in texts if votes[text] < 0], [text for text in texts if votes[text] > 0]]


def _fine_tune(
    texts: Sequence[str], flags: NDArray[np.bool_], encoder: str, seed: int, progress: Progress
) -> tuple[FineTuned, NDArray[np.bool_], Floats]:
    require_extra("The BERT filter")
    from medlabel.learning.neural.classifier import train_classifier

    aside = np.concatenate([np.arange(count) % BERT_SETS_ASIDE == 0 for count in np.bincount(flags)])
    inside, outside = ([texts[index] for index in np.flatnonzero(side).tolist()] for side in (~aside, aside))
    answers = ["yes" if flag else "no" for flag in flags[~aside]]
    scorer = FineTuned(train_classifier(inside, answers, encoder=encoder, seed=seed, progress=stage(progress, 0, 0.95)))
    return scorer, aside, scorer.margins(outside, None, stage(progress, 0.95, 1))


def _calibrate(margins: Floats, flags: NDArray[np.bool_], weights: NDArray) -> tuple[float, float, float]:
    """Return Platt's slope and offset, and the threshold with the best F1.

    For calibrated scores that threshold is half of the best F1, which is far steadier than the peak's own place.
    """
    spread = float(margins.std()) or 1.0
    # Heavier posts mean a lighter penalty, whose own parameter has different names in scikit-learn's releases.
    platt = LogisticRegression().fit(margins[:, None] / spread, flags, sample_weight=10 * weights)
    precision, recall, _ = precision_recall_curve(flags, margins, sample_weight=weights)
    best = np.max(2 * precision * recall / np.maximum(precision + recall, 1e-9))
    # With few posts the fitted slope can be negative, which would reverse the order of the scores.
    return max(float(platt.coef_[0, 0]), 0.01) / spread, float(platt.intercept_[0]), float(best / 2)


def _cut(margins: Floats, flags: NDArray[np.bool_], weights: NDArray) -> float:
    """Return the margin whose score is the threshold."""
    slope, offset, threshold = _calibrate(margins, flags, weights)
    return (logit(threshold) - offset) / slope


def load_filter(files: Mapping[str, bytes]) -> Filter:
    with refusing_damage():
        about = json.loads(files["filter.json"])
        kind, (slope, offset, threshold) = FILTERS[FILTERS.index(about["kind"])], map(float, about["numbers"])
        if kind != BERT:
            return Filter(kind, load_linear(kind, files), slope, offset, threshold)
        require_extra("This model's BERT filter")
        from medlabel.learning.neural.classifier import load_classifier

        return Filter(kind, FineTuned(load_classifier(files)), slope, offset, threshold)
