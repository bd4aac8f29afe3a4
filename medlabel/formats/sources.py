"""The files that paths, zips and packed files hold."""

import bz2
import gzip
import io
import lzma
import os
import re
import shutil
import sys
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, cast

from medlabel.errors import UserError
from medlabel.formats import encoding, limits
from medlabel.formats.account import FileAccount
from medlabel.formats.options import ReadOptions
from medlabel.formats.records import Source

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

PACKED_SUFFIX = re.compile(r"\.(gz|zstd?|bz2|xz)$", re.IGNORECASE)
_REDDIT_WINDOW = 31  # its dumps are packed with a window of 2³¹ bytes, which zstd refuses unless told


@dataclass(frozen=True)
class OpenFile:
    """A file that is being read. Its reader notes in the account how it reads it."""

    stream: IO[bytes]  # seekable
    options: ReadOptions
    account: FileAccount
    contained: bool = False  # in a folder or zip

    @property
    def name(self) -> str:
        return self.account.name

    def lines(self) -> Iterator[str]:
        return encoding.lines(self.stream, self.name, self.account.encoding)


def from_paths(paths: Iterable[Path]) -> list[Source]:
    """Return the files that paths name. Either half of a brat document brings the other."""
    paths = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100 (a link keeps its own name)
    if not paths:
        raise UserError("Name a file or a folder to read.")
    root = os.path.commonpath([path.parent for path in paths])
    sources: dict[Path, Source] = {}
    for path in paths:
        if path.is_dir():
            files, folder = sorted(filter(Path.is_file, path.rglob("*"))), _printable(path.relative_to(root))
        elif path.is_file():
            pair = [path.with_suffix(".txt"), path.with_suffix(".ann")]
            files, folder = pair if path in pair and all(map(Path.is_file, pair)) else [path], ""
        else:
            raise UserError(f"There is no file or folder {_printable(path)}.")
        for file in files:
            name = _printable(file.relative_to(path if folder else root))
            limits.check_size(name, file.stat().st_size)
            sources[file] = Source(name, partial(_binary, file), folder)
    return list(sources.values())


def _binary(path: Path) -> IO[bytes]:
    return path.open("rb")


def _printable(path: Path) -> str:
    return os.fsencode(path).decode(errors="replace")


@contextmanager
def from_zip(file: IO[bytes], name: str) -> Iterator[list[Source]]:
    """Give a zip's files, which are unpacked only as they are read."""
    with limits.open_zip(file, name) as archive:
        entries = sorted((e for e in archive.infolist() if e.filename and not e.is_dir()), key=lambda e: e.filename)
        if any(entry.flag_bits & 1 for entry in entries):
            raise UserError(f"{name} has a password. Unpack it, and import its files.")
        if any(
            e.header_offset < 0 or e.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for e in entries
        ):
            raise UserError(f"{name} is damaged, or packed in an unusual way. Unpack it, and zip it again.")
        yield [Source(entry.filename, partial(_entry, archive, entry), name) for entry in entries]


@contextmanager
def _entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Iterator[IO[bytes]]:
    try:
        with archive.open(entry) as file:
            yield file
    except (zipfile.BadZipFile, zlib.error, NotImplementedError, EOFError, UnicodeError) as error:
        raise UserError(f"{entry.filename} is damaged in its zip.") from error


@contextmanager
def unpacked(file: IO[bytes], name: str, limit: int) -> Iterator[IO[bytes]]:
    """Give a file from its start, unpacking as it is read. Browsers keep a name such as .gz, so the bytes decide."""
    file.seek(0)
    mark = file.read(10)
    file.seek(0)
    inner: Any
    if mark.startswith(b"\x1f\x8b"):
        inner = gzip.GzipFile(name, "rb", fileobj=file)
    elif re.match(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18", mark):
        inner = zstd.ZstdFile(file, options={zstd.DecompressionParameter.window_log_max: _REDDIT_WINDOW})
    elif re.match(rb"BZh\d1AY&SY", mark):
        inner = bz2.BZ2File(file)
    elif mark.startswith(b"\xfd7zXZ\0"):
        inner = lzma.LZMAFile(file)  # noqa: SIM115
    else:
        yield file
        return
    with inner:
        yield cast("IO[bytes]", io.BufferedReader(_Unpacking(inner, name, limit), 1 << 16))


class _Unpacking(io.RawIOBase):
    """Stops at a limit, since a packed file says nothing reliable about its own size."""

    def __init__(self, inner: Any, name: str, limit: int) -> None:
        self._inner, self._name, self._limit = inner, name, limit

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._inner.seek(offset, whence)

    def tell(self) -> int:
        return self._inner.tell()

    def readinto(self, buffer: Any) -> int:
        try:
            count = self._inner.readinto(buffer)
        except (OSError, EOFError, zlib.error, zstd.ZstdError, lzma.LZMAError) as error:
            raise UserError(f"{self._name} is damaged or cut short. Download it again.") from error
        if self.tell() > self._limit:
            raise limits.unpacks_too_far(self._name, self._limit)
        return count


@contextmanager
def random_access(file: IO[bytes]) -> Iterator[IO[bytes]]:
    """Give a file in which seeking is quick. One that is packed would be unpacked again at each step back."""
    if not isinstance(file, zipfile.ZipExtFile) and not isinstance(getattr(file, "raw", None), _Unpacking):
        yield file
        return
    with TemporaryFile() as copy:
        file.seek(0)
        shutil.copyfileobj(file, copy)
        copy.seek(0)
        yield copy
