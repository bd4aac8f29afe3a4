"""A model file put to work: all that it says of a text."""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from medlabel.errors import UserError
from medlabel.learning import model_file
from medlabel.learning.crf.model import Crf, Reading
from medlabel.text.classes import LABELS
from medlabel.text.spans import Span

if TYPE_CHECKING:
    from medlabel.learning.filter.filters import Filter

# Opening a post costs as much as reading this many tokens, so a doubtful one-word post does not come first.
_OPENING_TOKENS = 10


class Prediction(NamedTuple):
    spans: list[Span] | None  # None from a model with no tagger
    priority: float  # the tokens that it expects to get wrong, for each token read


class Predictor:
    def __init__(self, content: bytes) -> None:
        self.tagger = model_file.load(content) if model_file.kind_of(content) else None
        self._filter_files = model_file.part(content, "filter")

    @cached_property
    def _filter(self) -> "Filter":
        from medlabel.learning.filter.filters import load_filter

        try:
            return load_filter(self._filter_files)
        except UserError as error:
            if self.tagger is None:
                raise
            raise UserError(f"{error} Only the filter is affected: `medlabel tag --no-filter` marks spans.") from error

    def side_effects(self, texts: Sequence[str]) -> Sequence[bool | None]:
        """Return whether each text reports a side effect, if the model has a filter."""
        if not self._filter_files:
            return [None] * len(texts)
        return [score >= self._filter.threshold for score in self._filter.scores(texts)]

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
