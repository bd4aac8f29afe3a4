"""Rows from JSON: its lines, the objects of a list that is too large to hold, or those inside an API's reply."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import IO, Any

import orjson

from medlabel.errors import UserError
from medlabel.formats.encoding import opened
from medlabel.formats.headers import column_name
from medlabel.formats.limits import MAX_ROW_LENGTH, MEGABYTE

SCRIPT_START = re.compile(r"\s*window\.YTD\.\S+ = ")  # before the list in Twitter's archive of an account

_NOT_A_GAP = re.compile(r"[^\s,]|\Z")
_UNSTORABLE = re.compile(r"(\\\\)|\\u0000|[\ud800-\udfff]")
_MAX_DEPTH = 4


@dataclass(slots=True)
class Row:
    number: int  # as a spreadsheet or an editor shows it
    cells: dict[str, Any]  # by column name; strings, except from JSON and Parquet; empty for an empty row
    problem: str = ""


def parse_json(text: str) -> Any:
    """Parse JSON, with what pandas and cut tweets leave in it. Half an emoji or a NUL, which no database
    stores, becomes U+FFFD.
    """
    try:
        value = orjson.loads(text)
        is_rounded = type(value) is dict and type(value.get("id")) is float  # as orjson gives one beyond 64 bits
        if not is_rounded and "\\u0000" not in text:
            return value
    except orjson.JSONDecodeError:
        pass
    try:
        value = json.loads(text, parse_constant=lambda _: None, parse_int=lambda n: n if len(n) > 18 else int(n))
        again = json.dumps(value, ensure_ascii=False)
        return orjson.loads(_UNSTORABLE.sub(lambda match: match[1] or "\ufffd", again))
    except (ValueError, RecursionError) as error:
        raise UserError(f"This is not valid JSON: {getattr(error, 'msg', 'it is too deep or too long')}.") from error


def json_row(number: int, value: Any) -> Row:
    match value:
        case dict():
            names = _column_names(tuple(value))
            return Row(number, value if names is None else dict(zip(names, value.values(), strict=True)))
        case [str(text), dict(labels)]:  # as spaCy's examples for training are written
            return json_row(number, {**labels, "text": text})
    return Row(number, {}, 'This is not a JSON object, such as {"text": "…"}.')


@lru_cache(maxsize=256)
def _column_names(keys: tuple[str, ...]) -> tuple[str, ...] | None:
    """Return the keys as columns are spelt, or None if they are so already."""
    names = tuple(map(column_name, keys))
    return None if names == keys else names


def flat(cells: dict[str, Any], depth: int = 1) -> dict[str, Any]:
    """Give each nested value a column of its own, such as `user.name`."""
    if dict not in map(type, cells.values()):
        return cells
    result = {}
    for key, cell in cells.items():
        if type(cell) is dict and depth < _MAX_DEPTH and not _is_numbered(cell):
            for name, value in flat(cell, depth + 1).items():
                result[f"{key}.{column_name(name)}"] = value
        else:
            result[key] = cell
    return result


def _is_numbered(cell: Mapping[str, Any]) -> bool:
    """Tell whether an object is really a list, as pandas writes a column."""
    return next(iter(cell), "").isdigit()


def transposed(cells: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Return the rows of a table that pandas wrote column by column, or none if this is something else."""
    if not all(type(cell) is dict and _is_numbered(cell) for cell in cells.values()):
        return []
    return [{name: cell.get(key) for name, cell in cells.items()} for key in next(iter(cells.values()), ())]


def line_rows(lines: Iterable[str]) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        try:
            value = {} if line.isspace() else parse_json(line)
        except UserError as error:
            yield Row(number, {}, str(error))
        else:
            yield json_row(number, value)


def list_rows(file: IO[bytes], name: str, encoding: str) -> Iterator[Row]:
    """Give a row for each object: of a list, or of a file that holds one or more with no list round them."""
    decoder = json.JSONDecoder()
    with opened(file, name, encoding) as text:
        buffer, number, in_list = text.read(MEGABYTE), 1, False
        position = script.end() if (script := SCRIPT_START.match(buffer)) else 0
        while True:
            position = next(_NOT_A_GAP.finditer(buffer, position)).start()
            if buffer.startswith("]" if in_list else "[", position):
                position, in_list = position + 1, not in_list
                continue
            try:
                end = decoder.raw_decode(buffer, position)[1]
            except (ValueError, RecursionError) as error:
                more = text.read(MEGABYTE) if len(buffer) - position < MAX_ROW_LENGTH else ""
                if not more and position < len(buffer):
                    raise UserError(
                        f"{name}: item {number} is not valid JSON, or has more than {MAX_ROW_LENGTH:,} characters."
                    ) from error
                if not more:
                    break
                buffer, position = buffer[position:] + more, 0
            else:
                yield json_row(number, parse_json(buffer[position:end]))
                position, number = end, number + 1
    if in_list:
        raise UserError(f"{name} is cut short after item {number - 1}: its list does not end.")
