"""The one tagger interface, and the tagger that needs no training."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from medlabel.learning.model_file import dictionary_files
from medlabel.text.dictionary import Dictionaries
from medlabel.text.spans import Span

# Opening a post costs as much as reading this many tokens, so a doubtful one-word post does not come first.
_OPENING_TOKENS = 10


@dataclass(frozen=True, slots=True)
class Prediction:
    spans: list[Span] | None  # None from a model with no tagger
    priority: float = 0.0  # the tokens that the tagger expects to get wrong, for each token read


class Tagger(Protocol):
    @property
    def kind(self) -> str:
        """The name that `--tagger` takes, by which a stored model finds its loader."""

    @property
    def classes(self) -> frozenset[str]:
        """The classes that it was trained on."""

    @property
    def dictionaries(self) -> Dictionaries:
        """Its features, and the source of its spans in the classes that it was not trained on."""

    def tag(self, texts: Sequence[str]) -> list[list[Span]]:
        """Return each text's spans, in order and with their confidence."""

    def predict(self, texts: Sequence[str]) -> list[Prediction]:
        """Return the same spans, and how much each text is worth labelling."""

    def files(self) -> dict[str, bytes]:
        """Return all that loading it needs, as JSON and safetensors: nothing that runs code."""


@dataclass(frozen=True)
class DictionaryTagger:
    dictionaries: Dictionaries
    kind = "dictionary"
    classes = frozenset[str]()

    def tag(self, texts: Sequence[str]) -> list[list[Span]]:
        return [self.dictionaries.label(text) for text in texts]

    def predict(self, texts: Sequence[str]) -> list[Prediction]:
        return list(map(Prediction, self.tag(texts)))

    def files(self) -> dict[str, bytes]:
        return dictionary_files(self.dictionaries)


def prediction(spans: list[Span], expected_wrong: float, tokens: int) -> Prediction:
    return Prediction(spans, expected_wrong / (tokens + _OPENING_TOKENS))
