"""How much input is taken. docs/formats.md states the same figures."""

import zipfile
from typing import IO

from medlabel.errors import UserError

MEGABYTE = 1 << 20
MAX_POST_LENGTH = 50_000
MAX_DETAIL_LENGTH = 255  # of an id, a drug or a source
MAX_ANNOTATOR_LENGTH = 150
MAX_CODE_LENGTH = 64
MAX_ROW_LENGTH = 4_000_000  # of a line, a cell or an item of a JSON list, in characters
MAX_COLUMNS = 5000
MAX_FILE_BYTES = 500 * MEGABYTE
MAX_UNPACKED_BYTES = 1000 * MEGABYTE
MAX_ZIP_ENTRIES = 500_000


def check_size(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise UserError(f"{name} is larger than the limit of {MAX_FILE_BYTES // MEGABYTE} MB. Split it.")


def check_post(text: str) -> None:
    if len(text) > MAX_POST_LENGTH:
        raise UserError(f"The post is longer than the limit of {MAX_POST_LENGTH:,} characters. Split it.")


def check_columns(name: str, count: int) -> None:
    if count > MAX_COLUMNS:
        raise UserError(f"{name} has more than the limit of {MAX_COLUMNS:,} columns.")


def unpacks_too_far(name: str, limit: int) -> UserError:
    return UserError(f"{name} unpacks to more than the limit of {limit // MEGABYTE:,} MB. Split it.")


def open_zip(file: IO[bytes], name: str) -> zipfile.ZipFile:
    """Open a zip of bearable size. zipfile never unpacks more than an entry declares."""
    try:
        archive = zipfile.ZipFile(file)
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise UserError(f"{name} is damaged, or is not what its name says: {error}.") from error
    if len(archive.infolist()) > MAX_ZIP_ENTRIES:
        raise UserError(f"{name} holds more than the limit of {MAX_ZIP_ENTRIES:,} files. Split it.")
    if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise unpacks_too_far(name, MAX_UNPACKED_BYTES)
    return archive
