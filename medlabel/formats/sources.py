"""The files that paths and zips hold."""

import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

from medlabel.errors import UserError
from medlabel.formats import limits
from medlabel.formats.records import Source


def from_paths(paths: Iterable[Path]) -> list[Source]:
    """Return the files that paths name. Either half of a brat document brings the other."""
    paths = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100 (a link keeps its own name)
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
        yield [Source(entry.filename, partial(_unpacked, archive, entry), name) for entry in entries]


@contextmanager
def _unpacked(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Iterator[IO[bytes]]:
    try:
        with archive.open(entry) as file:
            yield file
    except (zipfile.BadZipFile, zlib.error, NotImplementedError, EOFError, UnicodeError) as error:
        raise UserError(f"{entry.filename} is damaged in its zip.") from error
