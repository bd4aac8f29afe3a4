"""Rows of CSV, TSV, Excel and JSONL files as people save them, and CSV that is safe in a spreadsheet."""

import csv
import datetime
import io
import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from pathlib import PurePath
from typing import IO, Any, NamedTuple

import orjson

from medlabel.errors import UserError
from medlabel.formats.encoding import lines
from medlabel.formats.headers import column_name, find_header, known_names
from medlabel.formats.limits import MAX_ROW_LENGTH, open_zip

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
HEAD = 200  # the rows in which the header and the separator are looked for

_SEPARATORS = ("\t", ",", ";", "|")
_NO_SEPARATOR = "\x1f"
# Apostrophes that the text itself starts with count too, so that removing one is always right.
_FORMULA = re.compile(r"'*(?:\s*[=+\-@]|[\t\r])")
_UNSTORABLE = re.compile(r"(\\\\)|\\u0000|[\ud800-\udfff]")

csv.field_size_limit(MAX_ROW_LENGTH)

Line = tuple[int, list[str] | str]  # a row's number, and its cells or what is wrong with it


class Row(NamedTuple):
    number: int  # as a spreadsheet or an editor shows it
    cells: dict[str, Any]  # by column name; strings, except from JSONL; empty for an empty row
    problem: str = ""


@dataclass(frozen=True)
class Table:
    columns: list[str]
    rows: Iterator[Row]
    notice: str = ""


def read_rows(file: IO[bytes], name: str, expected: Collection[str], headerless: Sequence[str] = ()) -> Iterator[Row]:
    """Stream the rows that hold something, and refuse the file at its first bad one. See `read_table`."""
    for row in read_table(file, name, expected, headerless).rows:
        if row.problem:
            raise UserError(f"{name}, row {row.number}: {row.problem}")
        if row.cells:
            yield row


def read_table(file: IO[bytes], name: str, expected: Collection[str], headerless: Sequence[str] = ()) -> Table:
    """Open a seekable file as a table, which holds its empty and its bad rows too.

    The header is the first row that names one of the `expected` columns. If none does, the columns are
    called `headerless` and every row is data; without those names the first full row is the header.
    """
    suffix = PurePath(name).suffix.lower()
    if suffix in WORKBOOKS:
        sheet, notice = _sheet(file, name, expected)
        return _table(sheet, name, expected, headerless, notice)
    rest = lines(file, name)
    head = list(islice(rest, HEAD))
    first = next((line.strip() for line in head if line.strip()), "")
    if suffix in (".jsonl", ".ndjson") or re.match(r'\{\s*"', first):
        columns = {column: None for row in json_rows(head) for column in row.cells}
        return Table(list(columns), json_rows(chain(head, rest)))
    if not head:
        raise UserError(f"{name} is empty.")
    if re.fullmatch(r'"?sep=."?', first):
        head[0] = "\n"
    dialect = _dialect(head, expected, bool(headerless), suffix)
    return _table(_csv_lines(chain(head, rest), dialect), name, expected, headerless)


def json_rows(source: Iterable[str]) -> Iterator[Row]:
    for number, line in enumerate(source, 1):
        try:
            value = {} if line.isspace() else parse_json(line)
        except UserError as error:
            yield Row(number, {}, str(error))
        else:
            yield json_row(number, value)


def parse_json(text: str) -> Any:
    """Parse JSON, with what pandas and cut tweets leave in it. Half an emoji or a NUL, which no database
    stores, becomes U+FFFD.
    """
    if "\\u0000" not in text:
        with suppress(orjson.JSONDecodeError):
            value = orjson.loads(text)
            if not (type(value) is dict and type(value.get("id")) is float):  # as orjson gives one beyond 64 bits
                return value
    try:
        value = json.loads(text, parse_constant=lambda _: None, parse_int=lambda n: n if len(n) > 18 else int(n))
        again = json.dumps(value, ensure_ascii=False)
        return orjson.loads(_UNSTORABLE.sub(lambda match: match[1] or "\ufffd", again))
    except (ValueError, RecursionError) as error:
        raise UserError(f"This is not valid JSON: {getattr(error, 'msg', 'it is too deep or too long')}.") from error


def json_row(number: int, value: Any) -> Row:
    if not isinstance(value, dict):
        return Row(number, {}, 'This is not a JSON object, such as {"text": "…"}.')
    names = _column_names(tuple(value))
    return Row(number, value if names is None else dict(zip(names, value.values(), strict=True)))


@lru_cache(maxsize=256)
def _column_names(keys: tuple[str, ...]) -> tuple[str, ...] | None:
    """Return the keys as columns are spelt, or None if they are so already."""
    names = tuple(map(column_name, keys))
    return None if names == keys else names


def _csv_lines(source: Iterable[str], dialect: dict[str, Any]) -> Iterator[Line]:
    reader = csv.reader(source, strict=True, **dialect)
    number = 0
    while True:
        number += 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            yield number, f"A quotation mark is not closed, or is not doubled inside its cell ({error})."
        else:
            yield number, [cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell for cell in cells]


def _dialect(head: list[str], expected: Collection[str], headerless: bool, suffix: str) -> dict[str, Any]:
    """Choose the separator under which a header appears, or else under which most rows are equally wide."""

    def fit(separator: str) -> tuple[bool, float]:
        rows = [cells for _, cells in _csv_lines(head, {"delimiter": separator, "skipinitialspace": True})]
        filled = [cells for cells in rows if isinstance(cells, list) and any(cells)]
        header = next((cells for cells in filled if known_names(cells, expected)), None)
        if header is not None:
            return True, len(header) if len(header) > 1 else 1.5 * (separator == _NO_SEPARATOR)
        width, count = Counter(map(len, filled)).most_common(1)[0] if filled else (0, 0)
        if width < 2:  # a list of terms or posts may hold a comma here and there, or in every line
            return False, 0.9 if headerless and separator == _NO_SEPARATOR else 0.1 * (separator == _NO_SEPARATOR)
        return False, 0 if suffix == ".txt" and separator != "\t" and headerless else count / len(filled)

    separator = max((*_SEPARATORS, _NO_SEPARATOR), key=fit)
    top = next((line for line in head if known_names(line.replace('"', "").split(separator), expected)), head[0])
    dialect = {"delimiter": separator, "skipinitialspace": separator + " " in top}
    broken = any(isinstance(cells, str) and "end of data" not in cells for _, cells in _csv_lines(head, dialect))
    if broken and (separator == "\t" or (separator == _NO_SEPARATOR and suffix != ".csv")):
        return {**dialect, "quoting": csv.QUOTE_NONE}  # scripts write such files without quoting
    return dialect


def _sheet(file: IO[bytes], name: str, expected: Collection[str]) -> tuple[Iterator[Line], str]:
    """Return the rows of the first sheet that has a header, or else of the first that has anything."""
    from python_calamine import CalamineError, CalamineWorkbook

    if not name.lower().endswith(".xls"):
        open_zip(file, name)
    file.seek(0)
    try:
        workbook = CalamineWorkbook.from_filelike(file)
        every = (workbook.get_sheet_by_name(title, load_merged_cells=False) for title in workbook.sheet_names)
        sheets = [sheet for sheet in every if sheet.start]
    except CalamineError as error:
        raise UserError(f"{name} cannot be read as a workbook: {error}.") from error
    if not sheets:
        raise UserError(f"{name} is empty.")
    headed = (
        s for s in sheets if any(known_names(list(map(str, row)), expected) for row in islice(s.iter_rows(), HEAD))
    )
    chosen = next(headed, sheets[0])
    notice = f"{name} has {len(sheets)} sheets. Only “{chosen.name}” was read." if len(sheets) > 1 else ""
    return enumerate(([cell_text(cell) for cell in row] for row in chosen.iter_rows()), 1), notice


def cell_text(value: Any) -> str:
    """Return a workbook's or JSON's value as it was typed: 12, not 12.0."""
    if isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime.date):
        return value.isoformat()
    return "" if value is None else str(value)


def _table(
    source: Iterator[Line], name: str, expected: Collection[str], headerless: Sequence[str], notice: str = ""
) -> Table:
    head = list(islice(source, HEAD))
    filled = {at: cells for at, (_, cells) in enumerate(head) if isinstance(cells, list) and any(map(str.strip, cells))}
    if not filled:
        raise UserError(next((f"{name}, row {n}: {c}" for n, c in head if isinstance(c, str)), f"{name} is empty."))
    top, is_named = find_header(filled, expected)
    if headerless and not (is_named and top in list(filled)[:5]):
        return Table(list(headerless), _rows(chain(head, source), list(headerless)), notice)
    if not is_named:
        notice += f" Row {head[top][0]} of {name} was taken for the columns' names. If it is a post, add a header."
    columns: list[str] = []
    for position, cell in enumerate(filled[top], 1):
        column = column_name(cell) or f"column_{position}"
        columns.append(f"{column}_{position}" if column in columns else column)
    return Table(columns, _rows(chain(head[top + 1 :], source), columns, filled[top]), notice.strip())


def _rows(source: Iterable[Line], columns: list[str], header: Sequence[str] = ()) -> Iterator[Row]:
    width = len(columns)
    for number, cells in source:
        if isinstance(cells, str):
            yield Row(number, {}, cells)
        elif not any(map(str.strip, cells)) or (cells == header and width > 1):  # files joined end to end repeat it
            yield Row(number, {})
        elif len(cells) > width and any(map(str.strip, cells[width:])):
            problem = f"It has {len(cells)} cells for {width} columns. Put quotation marks round a text with commas."
            yield Row(number, {}, problem)
        else:
            yield Row(number, dict(zip(columns, cells + [""] * (width - len(cells)), strict=False)))


def csv_chunks(header: Sequence[str], rows: Iterable[Iterable[Any]]) -> Iterator[bytes]:
    """Stream CSV that Excel opens as UTF-8, and in which no text is taken for a formula.

    Such a text gets an apostrophe before it, which `read_table` removes. Pass numbers as numbers.
    """
    buffer = io.StringIO()
    buffer.write("\ufeff")
    writer = csv.writer(buffer)
    for row in chain([header], rows):
        writer.writerow(["'" + cell if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row])
        if buffer.tell() > 1 << 16:
            yield buffer.getvalue().encode()
            buffer = io.StringIO()
            writer = csv.writer(buffer)
    yield buffer.getvalue().encode()
