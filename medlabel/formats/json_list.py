"""Streaming the objects of a JSON list, which may be too large to hold."""

import json
import re
from collections.abc import Iterator
from typing import IO

from medlabel.errors import UserError
from medlabel.formats.encoding import opened
from medlabel.formats.limits import MAX_ROW_LENGTH, MEGABYTE
from medlabel.formats.tables import Row, json_row, parse_json

_NOT_A_GAP = re.compile(r"[^\s,]|\Z")


def rows(file: IO[bytes], name: str) -> Iterator[Row]:
    """Give a row for each object: of a list, or of a file that holds one or more with no list round them."""
    decoder = json.JSONDecoder()
    with opened(file, name) as text:
        buffer, position, number, in_list = "", 0, 1, False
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
                    raise UserError(f"{name}: item {number} is not valid JSON, or is too long.") from error
                if not more:
                    break
                buffer, position = buffer[position:] + more, 0
            else:
                yield json_row(number, parse_json(buffer[position:end]))
                position, number = end, number + 1
    if in_list:
        raise UserError(f"{name} is cut short after item {number - 1}: its list does not end.")
