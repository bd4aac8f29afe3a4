"""Rows of CSV, TSV, Excel and JSONL files as people save them, and CSV that is safe in a spreadsheet."""

import csv
import datetime
import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import PurePath
from typing import IO, Any

from medlabel.errors import UserError
from medlabel.formats.encoding import lines
from medlabel.formats.headers import Header, column_name, find_header, known_names
from medlabel.formats.json_rows import Row, line_rows
from medlabel.formats.limits import MAX_ROW_LENGTH, check_columns, open_zip
from medlabel.formats.options import ReadOptions

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
HEAD = 200  # the rows in which the header and the separator are looked for

_SEPARATORS = ("\t", ",", ";", "|")
_NO_SEPARATOR = "\x1f"
# Apostrophes that the text itself starts with count too, so that removing one is always right.
_FORMULA = re.compile(r"'*(?:\s*[=+\-@]|[\t\r])")
_ABOUT = re.compile(r"read_?me|^(about|notes?|info|legend|licen[cs]e|cover|contents|instructions|codebook|metadata)$")
_GUESS = ReadOptions()

csv.field_size_limit(MAX_ROW_LENGTH)

Line = tuple[int, list[str] | str]  # a row's number, and its cells or what is wrong with it


@dataclass
class Table:
    columns: list[str]
    rows: Iterator[Row]
    header_row: int = 0  # 0 if it has none
    is_named: bool = True  # whether the header was chosen, or has an expected name
    titles: list[int] = field(default_factory=list)  # the numbers of the rows above the header
    separator: str = ""
    sheet: str = ""
    sheets: list[str] = field(default_factory=list)


def read_rows(file: IO[bytes], name: str, expected: Collection[str], headerless: Sequence[str] = ()) -> Iterator[Row]:
    """Stream the rows that hold something, and refuse the file at its first bad one. See `read_table`."""
    for row in read_table(file, name, expected, headerless).rows:
        if row.problem:
            raise UserError(f"{name}, row {row.number}: {row.problem}")
        if row.cells:
            yield row


def read_table(
    file: IO[bytes], name: str, expected: Collection[str], headerless: Sequence[str] = (), options: ReadOptions = _GUESS
) -> Table:
    """Open a seekable file as a table, which holds its empty and its bad rows too.

    The header is the first row that names one of the `expected` columns. If none does, the columns are
    called `headerless` and every row is data; without those names the first full row is the header.
    """
    suffix = PurePath(name).suffix.lower()
    if suffix in WORKBOOKS or options.format == "excel":
        sheet, sheets = _sheet(file, name, expected, options.sheet)
        table = _table(_sheet_lines(sheet), name, expected, headerless, options.header_row)
        table.sheet, table.sheets = sheet.name, sheets
        return table
    rest = lines(file, name, options.encoding)
    head = list(islice(rest, HEAD))
    first = next((line.strip() for line in head if line.strip()), "")
    if suffix in (".jsonl", ".ndjson") or re.match(r'\{\s*"', first):
        columns = {column: None for row in line_rows(head) for column in row.cells}
        return Table(list(columns), line_rows(chain(head, rest)))
    if not head:
        raise UserError(f"{name} is empty.")
    if re.fullmatch(r'"?sep=."?', first):
        head[0] = "\n"
    dialect = _dialect(head[max(options.header_row - 1, 0) :] or head, expected, bool(headerless), suffix)
    table = _table(_csv_lines(chain(head, rest), dialect), name, expected, headerless, options.header_row)
    table.separator = dialect["delimiter"]
    return table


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


def _filled(head: Iterable[Line]) -> dict[int, list[str]]:
    return {number: cells for number, cells in head if isinstance(cells, list) and any(map(str.strip, cells))}


def _dialect(head: list[str], expected: Collection[str], headerless: bool, suffix: str) -> dict[str, Any]:
    """Choose the separator under which a header appears, or else under which most rows are equally wide."""

    def fit(separator: str) -> tuple[float, float]:
        filled = _filled(_csv_lines(head, {"delimiter": separator, "skipinitialspace": True}))
        if not filled:
            return 0, 0
        header = find_header(filled, expected)
        top = filled[header.at]
        widths = [len(cells) for key, cells in filled.items() if headerless or key > header.at] or [len(top)]
        width, count = Counter(widths).most_common(1)[0]
        share = count / len(widths)
        if separator == _NO_SEPARATOR:  # a list of terms or posts may hold a comma here and there, or in every line
            return header.names * 0.5, 0.9 if headerless else 0.1
        if len(top) < 2 or (width < 2 and header.names < 2):
            return 0, 0
        if header.names and (header.fits or header.names > 1 or header.at == min(filled)):
            return header.names, len(top)
        if header.fits and share > 0.9 and not headerless and f"{separator} " not in head[header.at - 1]:
            return 0.75, share  # rather than a title that is a usual name, such as "Reviews"
        return 0, 0 if suffix == ".txt" and separator != "\t" and headerless else share

    separator = max((*_SEPARATORS, _NO_SEPARATOR), key=fit)
    top = next((line for line in head if known_names(line.replace('"', "").split(separator), expected)), head[0])
    dialect = {"delimiter": separator, "skipinitialspace": separator + " " in top}
    parsed = [cells for _, cells in _csv_lines(head, dialect)]
    broken = any(isinstance(cells, str) and "end of data" not in cells for cells in parsed)
    tabs = {line.count("\t") for line in head if line.strip()}
    if len(tabs) == 1 and 0 not in tabs:  # each line is a whole row, so no quotation may run on to the next
        broken = len(parsed) < len(head) or any(isinstance(cells, str) for cells in parsed)
    if broken and (separator == "\t" or (separator == _NO_SEPARATOR and suffix != ".csv")):
        return {**dialect, "quoting": csv.QUOTE_NONE}  # scripts write such files without quoting
    return dialect


def _sheet(file: IO[bytes], name: str, expected: Collection[str], wanted: str) -> tuple[Any, list[str]]:
    """Return the wanted sheet, or else the first that looks like the data, and the names of all that hold something."""
    from python_calamine import CalamineError, CalamineWorkbook

    file.seek(0)
    if file.read(4) != b"\xd0\xcf\x11\xe0":  # the old .xls
        open_zip(file, name)
    file.seek(0)
    try:
        workbook = CalamineWorkbook.from_filelike(file)
        every = [workbook.get_sheet_by_name(title, load_merged_cells=False) for title in workbook.sheet_names]
    except CalamineError as error:
        raise UserError(f"{name} cannot be read as a workbook: {error}.") from error
    sheets = [sheet for sheet in every if sheet.start]
    titles = [sheet.name for sheet in sheets]
    if not sheets:
        raise UserError(f"{name} is empty.")
    if wanted:
        named = [sheet for sheet in sheets if column_name(sheet.name) == column_name(wanted)]
        numbered = [sheet for number, sheet in enumerate(every, 1) if str(number) == wanted.strip() and sheet.start]
        if not named and not numbered:
            raise UserError(f"{name} has no sheet “{wanted}” that holds anything. Its sheets are: {', '.join(titles)}.")
        return (named or numbered)[0], titles

    def fitness(sheet: Any) -> tuple[bool, bool, int]:
        filled = _filled(islice(_sheet_lines(sheet), HEAD))
        header = find_header(filled, expected) if filled else Header(0, 0, False)
        return not _ABOUT.search(column_name(sheet.name)), header.fits and bool(header.names), min(header.names, 2)

    return max(sheets, key=fitness), titles


def _sheet_lines(sheet: Any) -> Iterator[Line]:
    return enumerate(([cell_text(cell) for cell in row] for row in sheet.iter_rows()), 1)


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
    source: Iterator[Line], name: str, expected: Collection[str], headerless: Sequence[str], header_row: int
) -> Table:
    head = list(islice(source, HEAD + header_row))
    filled = _filled(head)
    if not filled:
        raise UserError(next((f"{name}, row {n}: {c}" for n, c in head if isinstance(c, str)), f"{name} is empty."))
    if header_row and header_row not in filled:
        raise UserError(f"Row {header_row} of {name} is empty, so it cannot be the header.")
    header = Header(header_row, 1, True) if header_row else find_header(filled, expected)
    if headerless and not (header.names and header.at in list(filled)[:5]):
        return Table(list(headerless), _rows(chain(head, source), list(headerless)))
    check_columns(name, len(filled[header.at]))
    columns: list[str] = []
    for position, cell in enumerate(filled[header.at], 1):
        column = column_name(cell) or f"column_{position}"
        columns.append(f"{column}_{position}" if column in columns else column)
    rows = _rows(chain(head[header.at :], source), columns, filled[header.at])
    return Table(columns, rows, header.at, bool(header.names), [number for number in filled if number < header.at])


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
