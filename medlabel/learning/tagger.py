"""The one tagger interface."""

from collections.abc import Sequence
from typing import Protocol

from medlabel.text.spans import Span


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
