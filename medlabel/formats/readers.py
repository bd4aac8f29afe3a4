"""Read posts from whatever a user brings: files, folders and zips, in any format that we know."""

import re
from collections.abc import Generator, Iterable, Iterator, Mapping
from pathlib import PurePosixPath
from typing import IO

from medlabel.errors import UserError
from medlabel.formats import brat, columns, conll, doccano, json_list, label_studio, rows, tables
from medlabel.formats.account import Item, Notice, Problem
from medlabel.formats.encoding import lines, opened
from medlabel.formats.headers import column_name
from medlabel.formats.options import ReadOptions, format_name
from medlabel.formats.records import Record, Source
from medlabel.formats.sources import from_zip

_BY_SUFFIX = {
    **{".csv": "csv", ".tsv": "tsv", ".tab": "tsv", ".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "json"},
    **dict.fromkeys(tables.WORKBOOKS, "excel"),
    **dict.fromkeys((".conll", ".conll2003", ".iob", ".iob2", ".bio", ".bioes"), "conll"),
}
_EMPTY_FILE = "Empty files skipped"


def read(sources: Iterable[Source], options: ReadOptions) -> Generator[Item, None, None]:
    """Stream the files' records, with their problems and notices."""
    groups: dict[str, list[Source]] = {}
    for source in sources:
        groups.setdefault(source.container, []).append(source)
    for group in groups.values():
        yield from _read_group(group, format_name(options.format), options.columns)


def _suffix(source: Source) -> str:
    return PurePosixPath(source.name).suffix.lower()


def _read_group(group: list[Source], kind: str, wanted: Mapping[str, str]) -> Iterator[Item]:
    """Read the files of one folder or zip, or those that were given one by one."""
    group = [s for s in group if not (s.container and re.search(r"(^|/)(\.|__MACOSX/|~\$)|\.conf$", s.name))]
    standoffs = {source.name[:-4]: source for source in group if _suffix(source) == ".ann"}
    documents, indexes = [], []
    for source in group:
        suffix, name = _suffix(source), PurePosixPath(source.name).name
        if suffix == ".txt" and (source.name[:-4] in standoffs or _is_document(source, kind)):
            documents.append((source, standoffs.pop(source.name[:-4], None)))
        elif name == brat.INDEX and (source.container or standoffs or documents):
            indexes.append(source)
        elif source.container and suffix not in (*_BY_SUFFIX, ".txt", ".ann"):
            yield Notice(source.container, source.name, "Files of other kinds skipped")
        elif suffix != ".ann":
            yield from _read_source(source, kind, wanted)
    for source in standoffs.values():
        yield Problem(source.container, source.name, "Its .txt file is missing. brat's files come in pairs.")
    yield from brat.read(documents, indexes)


def _is_document(source: Source, kind: str) -> bool:
    if kind or not source.container:
        return kind == "brat"
    try:
        with source.open() as file:
            return _detect(file, source.name) in ("text", "")
    except UserError:
        return True  # reading it reports the cause


def _read_source(source: Source, kind: str, wanted: Mapping[str, str]) -> Iterator[Item]:
    name = f"{source.container}/{source.name}" if source.container else source.name
    try:
        with source.open() as file:
            if _suffix(source) == ".zip":
                with from_zip(file, name) as entries:
                    yield from _read_group(entries, kind, wanted)
            else:
                yield from _read_file(file, name, kind, wanted, bool(source.container))
    except UserError as error:
        yield Problem(name, 0, str(error))
    except PermissionError as error:
        yield Problem(name, 0, f"{name} cannot be read: {error.strerror}.")


def _detect(file: IO[bytes], name: str) -> str:
    """Return a file's format, or nothing if it is empty."""
    file.seek(0)
    if not file.read(1):
        return ""
    by_suffix = _BY_SUFFIX.get(PurePosixPath(name).suffix.lower())
    if by_suffix == "excel":
        return by_suffix
    with opened(file, name) as text:
        start = text.read(1 << 14)
    head = start.strip().splitlines()[:50]
    if not head:
        return "text" if len(start) == 1 << 14 else ""
    if re.match(r'\s*(\[\s*(\{|\]\s*$)|\{\s*\n\s*")', start):
        return "json"
    if re.match(r'\s*\{\s*"', start):
        return "json" if by_suffix == "json" and len(head) == 1 else "jsonl"
    if by_suffix in (None, "tsv") and conll.looks_like(head):
        return "conll"
    if by_suffix:
        return by_suffix
    names = [column_name(cell.strip('" ')) for cell in re.split("[\t,;]", head[0][:500])]
    return "csv" if "text" in names or sum(name in columns.HEADERS for name in names) > 1 else "text"


def _read_file(file: IO[bytes], name: str, kind: str, wanted: Mapping[str, str], contained: bool) -> Iterator[Item]:
    found = _detect(file, name)
    if not found:
        yield Notice(name, 0, _EMPTY_FILE)
    elif kind == "brat":
        raise UserError(f"{name} is not brat: that is a folder or zip of .txt and .ann files.")
    elif (kind or found) == "conll":
        yield from conll.read(file, name)
    elif (kind or found) == "text":
        if not kind and PurePosixPath(name).suffix.lower() not in ("", ".txt", ".text"):
            raise UserError(f"The format of {name} is not known. Save it as CSV, or choose a format.")
        for number, line in enumerate(lines(file, name), 1):
            yield Record("", line.strip(), file=name, row=number)
    elif found in ("json", "jsonl") or kind in ("json", "jsonl", "doccano", "label-studio"):
        yield from _read_json(file, name, kind, found, wanted, contained)
    else:
        yield from _read_table(file, name, wanted)


def _read_json(
    file: IO[bytes], name: str, kind: str, found: str, wanted: Mapping[str, str], contained: bool
) -> Iterator[Item]:
    head, every = rows.peek(json_list.rows(file, name) if found == "json" else tables.json_rows(lines(file, name)))
    if head and label_studio.is_task(head[0].cells):
        return label_studio.read(name, head, every, wanted)
    if kind == "doccano" or any(doccano.is_export(row.cells) for row in head):
        annotator = PurePosixPath(name).stem if contained else ""  # its zip has a file for each
        return doccano.read(name, head, every, wanted, annotator)
    return rows.read(rows.Layout(name, [row.cells for row in head], wanted), every)


def _is_prose(column: str) -> bool:
    return column.count("_") > 3 or bool(re.match(r"(i|i['’]m|i['’]ve|my)_|.*_.*[.!]$", column))


def _read_table(file: IO[bytes], name: str, wanted: Mapping[str, str]) -> Iterator[Item]:
    expected = columns.HEADERS | {column_name(column) for column in wanted.values() if column}
    table = tables.read_table(file, name, expected)
    if columns.HEADERS.isdisjoint(table.columns) and any(map(_is_prose, table.columns)):
        numbered = [f"column_{number}" for number in range(1, len(table.columns) + 1)]
        table = tables.read_table(file, name, (), numbered)  # its first row is a post, not a header
    if table.notice:
        yield Notice(name, 0, table.notice)
    head, every = rows.peek(table.rows)
    yield from rows.read(rows.Layout(name, [row.cells for row in head], wanted), every)
