"""Read the rows of whatever a user brings: files, folders and zips, packed or not, in any format that we know."""

import re
from collections.abc import Generator, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from medlabel.errors import UserError
from medlabel.formats import (
    brat,
    columns,
    conll,
    corpora,
    docbin,
    doccano,
    json_rows,
    label_studio,
    limits,
    parquet,
    prodigy,
    rows,
    sites,
    tables,
)
from medlabel.formats.account import FileAccount, Item, Notice, Problem, Skipped
from medlabel.formats.detection import BY_SUFFIX, ZIP, detect, suffix_of
from medlabel.formats.headers import column_name
from medlabel.formats.json_rows import Row
from medlabel.formats.options import ENCODINGS, ReadOptions, format_name
from medlabel.formats.records import Record, Source
from medlabel.formats.sources import PACKED_SUFFIX, OpenFile, from_zip, random_access, unpacked
from medlabel.formats.standoff import INDEX

_HIDDEN = re.compile(r"(^|/)(\.|__MACOSX/|~\$)|\.conf$")
_ABOUT = re.compile(r"(read_?me|licen[cs]e|copying|changelog|notice|citation|sources?)\.txt", re.IGNORECASE)
_JSON = ("json", "jsonl", "reddit", "twitter", "doccano", "label-studio", "prodigy")


def read(sources: Iterable[Source], options: ReadOptions) -> Generator[Item, None, None]:
    """Stream the files' records, with their problems, notices and accounts."""
    yield from _read_all(list(sources), replace(options, format=format_name(options.format)), limits.MAX_UNPACKED_BYTES)


def _read_all(sources: list[Source], options: ReadOptions, room: int) -> Iterator[Item]:
    """Read the files that were given, or those of one zip. A packed one may unpack to `room` bytes."""
    sources = [source for source in sources if not (source.container and _HIDDEN.search(source.name))]
    standoffs = [source for source in sources if suffix_of(source.name) == ".ann"]
    stems = {PurePosixPath(source.name).stem for source in standoffs}
    documents, indexes = [], []
    for source in sources:
        suffix, path = suffix_of(source.name), PurePosixPath(source.name)
        is_text = path.suffix.lower() == ".txt"
        if is_text and source.container and path.stem not in stems and _ABOUT.fullmatch(path.name):
            yield Notice(source.container, source.name, "Files of other kinds skipped")
        elif is_text and (path.stem in stems or _is_document(source, options)):
            documents.append(source)
        elif path.name == INDEX and (source.container or standoffs or documents):
            indexes.append(source)
        elif source.container and suffix not in (*BY_SUFFIX, ".txt", ".ann") and not PACKED_SUFFIX.search(path.name):
            yield Notice(source.container, source.name, "Files of other kinds skipped")
        elif suffix != ".ann":
            yield from _read_source(source, options, room)
    if documents or standoffs:
        yield from brat.read(documents, standoffs, indexes, options)


def _is_document(source: Source, options: ReadOptions) -> bool:
    """In a folder or zip, a file of plain text is one post."""
    if options.format or not source.container:
        return options.format == "brat"
    try:
        with source.open() as stream:
            return detect(OpenFile(stream, options, FileAccount(source.name))) in ("text", "")
    except (UserError, OSError):
        return False  # reading it reports the cause


def _read_source(source: Source, options: ReadOptions, room: int) -> Iterator[Item]:
    name = f"{source.container}/{source.name}" if source.container else source.name
    try:
        with source.open() as packed, unpacked(packed, name, room) as stream:
            file = OpenFile(stream, options, FileAccount(name), bool(source.container))
            found = detect(file)
            if found == ZIP and not file.contained:
                with random_access(stream) as archive, from_zip(archive, name) as entries:
                    shares = sum(bool(PACKED_SUFFIX.search(entry.name)) for entry in entries)  # of the zip's limit
                    yield from _read_all(entries, options, room // max(shares, 1))
            elif found == ZIP:
                yield Notice(source.container, source.name, "Files of other kinds skipped")
            elif not found:
                yield Notice(name, 0, "Empty files skipped")
            else:
                file.account.format = options.format or found
                yield file.account
                if not options.encoding and file.account.encoding in ENCODINGS.keys() - {"utf-8", "utf-16"}:
                    guess = ENCODINGS[file.account.encoding]
                    yield Notice(name, 0, f"Files read as {guess}. If letters look wrong, choose another encoding")
                yield from _read_file(file, found)
    except UserError as error:
        yield Problem(name, 0, str(error))
    except PermissionError as error:
        yield Problem(name, 0, f"{name} cannot be read: {error.strerror}.")


def _read_file(file: OpenFile, found: str) -> Iterator[Item]:
    kind = file.account.format
    if kind == "brat":
        raise UserError(f"{file.name} is not brat: that is a folder or zip of .txt and .ann files.")
    if found in ("excel", "parquet", "spacy"):
        kind = file.account.format = found
    if kind == "parquet":
        with random_access(file.stream) as stream:
            yield from _read_objects(file, parquet.rows(stream, file.name))
    elif kind == "spacy":
        yield from docbin.read(file)
    elif kind == "text":
        yield from _read_lines(file)
    elif found == "json":
        yield from _read_objects(file, json_rows.list_rows(file.stream, file.name, file.account.encoding))
    elif found == "jsonl" or kind in _JSON:
        yield from _read_objects(file, json_rows.line_rows(file.lines()))
    elif kind == "bioc":
        yield from corpora.read_bioc(file, corpora.bioc_xml_rows(file))
    elif reader := {"conll": conll.read, "pubtator": corpora.read_pubtator, "webanno": corpora.read_webanno}.get(kind):
        yield from reader(file)
    else:
        yield from _read_table(file)


def _read_lines(file: OpenFile) -> Iterator[Item]:
    if not file.options.format and suffix_of(file.name) not in ("", ".txt", ".text"):
        raise UserError(f"The format of {file.name} is not known. Save it as CSV, or choose a format.")
    for number, line in enumerate(file.lines(), 1):
        text, originals = ("", (line,)) if rows.REMOVED.fullmatch(line) else (line.strip(), ())
        yield Record("", text, originals=originals, file=file.name, row=number)


def _read_objects(file: OpenFile, every: Iterable[Row]) -> Iterator[Item]:
    """Read rows of JSON or Parquet in the way of the tool or site that wrote them."""
    head, every = rows.peek(every)
    if any(map(sites.is_envelope, head)):
        head, every = rows.peek(sites.unwrapped(every))
    signs = {
        "bioc": lambda cells: isinstance(cells.get("passages"), list),
        "label-studio": label_studio.is_task,
        "prodigy": prodigy.is_answer,
        "doccano": doccano.is_export,
        "twitter": sites.is_tweet,
        "reddit": sites.is_reddit,
    }
    chosen = file.options.format if file.options.format in signs else ""
    kind = chosen or next((kind for kind, sign in signs.items() if any(map(sign, head))), "")
    file.account.format = kind or file.account.format
    if kind == "bioc":
        return corpora.read_bioc(file, every)
    if tool := {"label-studio": label_studio.read, "prodigy": prodigy.read, "doccano": doccano.read}.get(kind):
        return tool(file, head, every)
    if kind == "twitter":
        tweets = [sites.whole_tweet(cells) for cells in head if not sites.is_twitter_notice(cells)]
        layout = rows.Layout(file.account, file.options, tweets, taken=sites.TWEET_COLUMNS)
        return rows.read(layout, every, partial(_tweet, layout))
    return rows.read(rows.Layout(file.account, file.options, head), every)


def _tweet(layout: rows.Layout, number: int, cells: dict[str, Any]) -> Iterator[Item]:
    if sites.is_twitter_notice(cells):
        yield Skipped(layout.file, number, "Twitter's notices of limits, deletions and empty pages skipped")
        return
    record = layout.record(number, sites.whole_tweet(cells))
    given = (cells.get("text"), cells.get("full_text"))
    if cut := [text for text in given if isinstance(text, str) and text != record.text]:
        record.originals = (*cut, record.text)
    record.note("Tweets that are cut short, as their file lacks the full text", sites.is_cut_short(cells))
    yield record


def _is_prose(column: str) -> bool:
    return column.count("_") > 3 or bool(re.match(r"(i|i['’]m|i['’]ve|my)_|.*_.*[.!]$|\d{5,}$", column))


def _read_table(file: OpenFile) -> Iterator[Item]:
    account, name = file.account, PACKED_SUFFIX.sub("", file.name)
    typed = (part for column in file.options.columns.values() for part in (column, *column.split(columns.AND)))
    expected = columns.HEADERS | {column_name(column) for column in typed if column}
    options = replace(file.options, encoding=account.encoding, format=account.format)
    with random_access(file.stream) if account.format == "excel" else nullcontext(file.stream) as stream:
        table = tables.read_table(stream, name, expected, options=options)
        if not table.is_named and any(map(_is_prose, table.columns)):  # its first row is a post
            numbered = [f"column_{number}" for number in range(1, len(table.columns) + 1)]
            table = tables.read_table(stream, name, (), numbered, options)
    account.header_row, account.sheet, account.sheets = table.header_row, table.sheet, table.sheets
    if account.format in ("csv", "tsv"):
        account.format = "tsv" if table.separator == "\t" else "csv"
    if others := [sheet for sheet in table.sheets if sheet != table.sheet]:
        yield Notice(name, 0, f"Workbooks of which only “{table.sheet}” was read, and not {columns.listed(others)}")
    if not table.header_row and len(table.columns) > 1:
        yield Notice(
            name, 0, "Tables with no header, in which no ids or labels can be found. Add a header to read them"
        )
    if not table.is_named:
        yield Notice(name, 0, f"Row {table.header_row} was taken for the columns' names. If it is a post, add a header")
    yield from (Skipped(name, number, "Rows above the header skipped") for number in table.titles)
    head, every = rows.peek(table.rows)
    yield from rows.read(rows.Layout(account, options, head), every)
