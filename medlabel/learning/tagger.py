"""The one tagger interface, and what a tagger learns from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from medlabel.text.spans import Span


@dataclass(frozen=True)
class Example:
    """A labelled post or sentence. It says nothing of the classes that it does not cover."""

    text: str
    spans: tuple[Span, ...]
    covers: frozenset[str]


class Tagger(Protocol):
    @property
    def kind(self) -> str:
        """The name that `--tagger` takes, by which a stored model finds its loader."""

    @property
    def classes(self) -> frozenset[str]:
        """The classes that it was trained on."""

    def tag(self, texts: Sequence[str]) -> list[list[Span]]:
        """Return each text's spans, in order and with their confidence."""

    def files(self) -> dict[str, bytes]:
        """Return all that loading it needs, as JSON and safetensors: nothing that runs code."""
