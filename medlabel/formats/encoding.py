"""Bytes to text."""

import io
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import IO

from medlabel.errors import UserError
from medlabel.formats.limits import MAX_ROW_LENGTH

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252")


@contextmanager
def opened(file: IO[bytes], name: str) -> Iterator[IO[str]]:
    """Read a seekable file as text from its start, with its line ends as they are. The file stays open."""
    import chardet

    file.seek(0)
    # ASCII reads the same in every encoding, so the first block that is not ASCII is the one to show.
    sample = next((block for block in iter(lambda: file.read(1 << 16), b"") if not block.isascii()), b"")
    encoding = chardet.detect(sample + file.read(1 << 12), include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise UserError(f"{name} is not a text file. Save it as CSV or Excel.")
    file.seek(0)
    text = io.TextIOWrapper(file, encoding, newline="")
    try:
        yield text
    except UnicodeError as error:
        raise UserError(f"{name} is not all in one encoding. Save it as UTF-8.") from error
    finally:
        if not file.closed:
            text.detach()


def lines(file: IO[bytes], name: str) -> Generator[str, None, None]:
    """Stream a file's lines, each with its line end."""
    with opened(file, name) as text:
        while line := text.readline(MAX_ROW_LENGTH):
            if len(line) == MAX_ROW_LENGTH:
                raise UserError(f"{name} has a line of more than the limit of {MAX_ROW_LENGTH:,} characters.")
            yield line.replace("\0", "\ufffd")  # PostgreSQL cannot store a NUL


def decode(data: bytes, name: str) -> str:
    with opened(io.BytesIO(data), name) as text:
        return text.read()
