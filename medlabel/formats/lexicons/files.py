"""A lexicon's file, packed or not, and what its readers give."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from medlabel.errors import UserError
from medlabel.formats import encoding
from medlabel.formats.limits import MEGABYTE
from medlabel.formats.records import Source
from medlabel.formats.sources import unpacked

MAX_SOURCE_BYTES = 20_000 * MEGABYTE  # unpacked; the whole UMLS is a tenth of it
MAX_LINE_LENGTH = 1_000_000


class Entry(NamedTuple):
    term: str  # as the file spells it
    label: str  # a class or a UMLS group


@dataclass(frozen=True)
class Lexicon:
    file: IO[bytes]  # seekable
    name: str
    headings: list[str] = field(default_factory=list, compare=False)  # lines that a reader took for titles

    def unpacked(self, limit: int = MAX_SOURCE_BYTES) -> AbstractContextManager[IO[bytes]]:
        return unpacked(self.file, self.name, limit)

    def lines(self) -> Iterator[tuple[int, str]]:
        """Stream the lines that hold something, with their numbers and without their line ends."""
        with self.unpacked() as file, encoding.opened(file, self.name) as text:
            for number, line in enumerate(iter(partial(text.readline, MAX_LINE_LENGTH), ""), 1):
                if len(line) == MAX_LINE_LENGTH:
                    raise UserError(f"{self.name}, line {number} is past the limit of {MAX_LINE_LENGTH:,} characters.")
                if not line.isspace():
                    yield number, line.rstrip("\r\n")

    def refusal(self, number: int, expected: str) -> UserError:
        return UserError(f"{self.name}, line {number}: this is not {expected}. The file may be damaged or cut short.")


@contextmanager
def opened_lexicons(sources: Sequence[Source]) -> Iterator[list[Lexicon]]:
    with ExitStack() as stack:
        yield [Lexicon(stack.enter_context(source.open()), source.name) for source in sources]


def with_companions(paths: Sequence[Path]) -> list[Path]:
    """Return the files, with the MRSTY that lies beside an MRCONSO. Refuse what is no file."""
    for path in paths:
        if not path.is_file():
            raise UserError(f"{path} is a folder. Name the files in it." if path.is_dir() else f"No such file: {path}.")
    if any("mrsty" in path.name.lower() for path in paths):
        return list(paths)
    beside = (other for path in paths if "mrconso" in path.name.lower() for other in sorted(path.parent.iterdir()))
    return [*paths, *[other for other in beside if other.name.lower().startswith("mrsty.rrf")][:1]]
