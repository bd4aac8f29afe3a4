"""What one process keeps between rounds. It only saves time: a fresh one gives the same results."""

from collections.abc import Mapping
from pathlib import Path

from medlabel.learning.crf.corpus import Corpus, Memory, encode


class Workspace:
    """It holds posts' text in memory, so drop it when the run ends."""

    def __init__(self, cache: Path | None = None) -> None:
        self.cache = cache  # the folder for the encoder's vectors
        self.memory = Memory()

    def pool(self, texts: Mapping[int, str]) -> Corpus:
        """Return the pool, encoded in the order of its keys."""
        ordered = [texts[key] for key in sorted(texts)]
        return self.memory.recall("pool", ordered, lambda: encode(ordered))
