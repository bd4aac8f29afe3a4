"""A lexicon's file, packed or not, and what its readers give."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, NamedTuple, cast

from annotate.errors import UserError
from annotate.formats import decoding


class Entry(NamedTuple):
    term: str  # as the file spells it
    label: str  # a class or a UMLS group


@dataclass(frozen=True)
class Lexicon:
    file: IO[bytes]  # seekable
    name: str

    @contextmanager
    def unpacked(self) -> Iterator[IO[bytes]]:
        """Give the file from its start. Browsers unpack a download and keep its name, so the bytes decide."""
        self.file.seek(0)
        packed = self.file.read(2) == b"\x1f\x8b"
        self.file.seek(0)
        try:
            yield cast("IO[bytes]", gzip.GzipFile(fileobj=self.file, mode="rb")) if packed else self.file
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise UserError(f"{self.name} is damaged or cut short. Download it again.") from error

    def lines(self) -> Iterator[tuple[int, str]]:
        """Stream the lines that hold something, with their numbers and without their line ends."""
        with self.unpacked() as file:
            for number, line in enumerate(decoding.lines(file, self.name), 1):
                if not line.isspace():
                    yield number, line.rstrip("\r\n")

    def refusal(self, number: int, expected: str) -> UserError:
        return UserError(f"{self.name}, line {number}: this is not {expected}. The file may be damaged or cut short.")
