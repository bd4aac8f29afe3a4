"""An import's progress through its files."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import IO, Any

from medlabel.formats.records import Source


class Meter:
    """Tells how far the reading of some files is, from the position in the one that is open."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self.sources = [source._replace(open=partial(self._open, source)) for source in sources]
        self._opened: set[Source] = set()
        self._file: Any = None

    @contextmanager
    def _open(self, source: Source) -> Iterator[IO[bytes]]:
        with source.open() as self._file:
            self._opened.add(source)
            yield self._file

    def share(self) -> float:
        file = self._file
        ahead = 0 if file.closed else 1 - file.tell() / max(os.fstat(file.fileno()).st_size, 1)
        return (len(self._opened) - ahead) / len(self.sources)
