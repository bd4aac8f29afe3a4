"""Bytes to text."""

import codecs
import io
import re
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import IO

from medlabel.errors import UserError
from medlabel.formats.limits import MAX_ROW_LENGTH

_WESTERN = ("utf-8", "utf-8-sig", "utf-16", "cp1252")
# Candidates only where a whole word is neither ASCII nor UTF-8: a lone “à” would pass for the Russian word “а”.
_OTHER_SCRIPTS = ("cp1251", "cp1253", "cp1255", "cp1256", "cp932", "gb18030", "big5hkscs", "cp949")
_FOREIGN_WORD = re.compile("(?:(?![\udc85\udc91-\udc97])[\udc80-\udcff]){4}")  # those left out are “…—” and the like
_MAC_APOSTROPHE = re.compile(rb"[a-z]\xd5[a-z]")
_UNMARKED_UTF16 = re.compile(rb"\0?(?:[^\0]\0){4}")
# A file that mixes UTF-8 with Windows-1252 has bytes that only ftfy's codec reads. The text is repaired afterwards.
_CODECS = {"utf-8": "utf-8-sig", "cp1252": "sloppy-windows-1252"}


def detect(file: IO[bytes], name: str) -> str:
    import chardet

    file.seek(0)
    # ASCII reads the same in every encoding, so the first block that is not ASCII is the one to show.
    blocks = iter(lambda: file.read(1 << 16), b"")
    sample = next((block for block in blocks if not block.isascii() or _UNMARKED_UTF16.match(block)), b"")
    sample += file.read(1 << 12)
    encoding = chardet.detect(sample, include_encodings=_candidates(sample), compat_names=False)["encoding"]
    if encoding is None:
        raise UserError(f"{name} is not a text file. Save it as CSV or Excel.")
    return encoding.removesuffix("-sig")


def _candidates(sample: bytes) -> list[str]:
    return [
        *_WESTERN,
        *(_OTHER_SCRIPTS if _FOREIGN_WORD.search(sample.decode(errors="surrogateescape")) else ()),
        *(["mac-roman"] if _MAC_APOSTROPHE.search(sample) else ()),
        *(("utf-16-le", "utf-16-be") if _UNMARKED_UTF16.match(sample) else ()),
    ]


@contextmanager
def opened(file: IO[bytes], name: str, encoding: str = "") -> Iterator[IO[str]]:
    """Read a seekable file as text from its start, with its line ends as they are. The file stays open."""
    encoding = codecs.lookup(encoding or detect(file, name)).name
    try:
        with _wrapped(file, encoding, "strict") as text:
            yield text
    except UnicodeError as error:
        with _wrapped(file, encoding, "backslashreplace") as text:
            raise UserError(
                f"{name}, line {_first_bad_line(text)} is not {encoding.upper()} text. "
                "Save the whole file as UTF-8, or choose its encoding."
            ) from error


@contextmanager
def _wrapped(file: IO[bytes], encoding: str, errors: str) -> Iterator[IO[str]]:
    if encoding == "cp1252":
        import ftfy.bad_codecs  # noqa: F401
    file.seek(0)
    text = io.TextIOWrapper(file, _CODECS.get(encoding, encoding), errors, newline="")
    try:
        yield text
    finally:
        if not file.closed:
            text.detach()


def _first_bad_line(text: IO[str]) -> int:
    try:
        every = enumerate(iter(lambda: text.readline(MAX_ROW_LENGTH), ""), 1)
        return next((number for number, line in every if re.search(r"\\x[0-9a-f]{2}", line)), 1)
    except UnicodeError:  # UTF-16 without its mark
        return 1


def lines(file: IO[bytes], name: str, encoding: str = "") -> Generator[str, None, None]:
    """Stream a file's lines, each with its line end."""
    with opened(file, name, encoding) as text:
        while line := text.readline(MAX_ROW_LENGTH):
            if len(line) == MAX_ROW_LENGTH:
                raise UserError(f"{name} has a line of more than the limit of {MAX_ROW_LENGTH:,} characters.")
            yield line.replace("\0", "\ufffd")  # PostgreSQL cannot store a NUL
