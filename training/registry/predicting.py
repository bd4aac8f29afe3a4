"""A model file put to work: all that it says of a text."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from annotate.text.classes import LABELS
from annotate.text.spans import Span
from training.engine import model_file
from training.engine.crf import Crf, Reading

# Opening a post costs as much as reading this many tokens, so a doubtful one-word post does not come first.
_OPENING_TOKENS = 10


class Prediction(NamedTuple):
    spans: list[Span] | None  # None from a model with no tagger
    priority: float  # the tokens that it expects to get wrong, for each token read
    side_effect: float | None = None  # the filter's probability


class Predictor:
    def __init__(self, content: bytes) -> None:
        self.tagger = model_file.load(content) if model_file.kind_of(content) else None

    def predict(self, texts: Sequence[str], labels: Collection[str] = LABELS) -> list[Prediction]:
        if self.tagger is None:
            return [Prediction(None, 0.0) for _ in texts]
        if isinstance(self.tagger, Crf):
            readings = self.tagger.read(texts)
        else:
            readings = list(map(_reading, texts, self.tagger.tag(texts)))
        return [
            Prediction([span for span in spans if span.label in labels], wrong / (tokens + _OPENING_TOKENS))
            for spans, wrong, tokens in readings
        ]


def _reading(text: str, spans: list[Span]) -> Reading:
    """Estimate a tagger's doubt from its spans alone."""
    wrong = sum((1 - span.confidence) * len(text[span.start : span.end].split()) for span in spans)
    return Reading(spans, wrong, len(text.split()))
