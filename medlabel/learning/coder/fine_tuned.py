"""The KFU paper's coder: a softmax over the known codes, on a fine-tuned encoder. It needs the neural extra."""

import hashlib
import json
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from medlabel.batches import batches
from medlabel.errors import UserError
from medlabel.learning import model_file
from medlabel.learning.coder.nearest import Coder, Guess, Meanings
from medlabel.learning.neural import classifier
from medlabel.learning.neural.choices import SMALL_ENCODER
from medlabel.progress import Progress, stage
from medlabel.text.vocabulary import Votes

_MOST_PHRASES = 30_000  # those with the most votes, which puts people's codes before a large vocabulary's names
_EFFORT = 1500
_GROWTH = 1.25
_AT_ONCE = 1000


class FineTunedCoder(Coder):
    """`cache` keeps the classifier, which takes minutes to train, until the codes change or the phrases have grown."""

    def __init__(self, votes: Votes, pretrained: str, cache: Path | None, lay: Mapping[str, str] | None = None) -> None:
        super().__init__(votes, None, cache, lay)
        self._pretrained = pretrained or SMALL_ENCODER
        self._classifier: classifier.Classifier | None = None

    def _unseen(self, phrases: Sequence[str], progress: Progress, meanings: Meanings) -> list[Guess]:
        if self._classifier is None:
            self._classifier = self._trained(stage(progress, 0, 0.9))
        guesses: list[Guess] = []
        for part in batches(phrases, _AT_ONCE):
            progress(0.9 + 0.1 * len(guesses) / len(phrases))
            rows = self._classifier.probabilities(part)
            guesses += [Guess(self._classifier.labels[row.argmax()], float(row.max())) for row in rows]
        return guesses

    def _trained(self, progress: Progress) -> classifier.Classifier:
        phrases = sorted(self._known, key=lambda phrase: -self._known[phrase].total())[:_MOST_PHRASES]
        codes = [self._seen(phrase).code for phrase in phrases]
        basis = json.dumps([self._pretrained, sorted(set(codes)), int(math.log(len(phrases), _GROWTH))])
        path = self._cache and self._cache / f"coder-{hashlib.sha256(basis.encode()).hexdigest()[:16]}.zip"
        if path:
            with suppress(OSError, UserError):  # absent or half written
                return classifier.load_classifier(model_file.part(path.read_bytes(), "coder"))
        trained = classifier.train_classifier(
            phrases, codes, encoder=self._pretrained, effort=_EFFORT, progress=progress
        )
        if path:
            with suppress(OSError):  # a full disk costs time, and must not fail the job
                path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                for stale in path.parent.glob("coder-*.zip"):
                    stale.unlink()
                path.write_bytes(model_file.pack(None, {"coder": trained.files()}))
        return trained
