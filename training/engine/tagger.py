"""The one tagger interface, and what a tagger learns from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from annotate.text.spans import Span

# Long work calls this with the share done, from 0 to 1. It raises when the work has been cancelled.
Progress = Callable[[float], None]


def silent(share: float) -> None:
    """The progress of work that nobody watches."""


def stage(progress: Progress, start: float, end: float) -> Progress:
    """Return the progress of one step, which fills the whole's from `start` to `end`."""
    return lambda share: progress(start + share * (end - start))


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
