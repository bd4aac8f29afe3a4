"""People's own lists of terms: one a line, or a table with a column for the class."""

import re
from collections.abc import Iterator, Mapping
from itertools import chain, islice
from typing import IO, Any

from medlabel.errors import UserError
from medlabel.formats.headers import column_name
from medlabel.formats.lexicons.files import Entry, Lexicon
from medlabel.formats.limits import MAX_FILE_BYTES
from medlabel.formats.tables import HEAD, cell_text, read_rows, read_table
from medlabel.text.classes import parse_label
from medlabel.text.dictionary import UMLS_GROUPS

_TERM_COLUMNS = ("term", "terms", "text", "phrase", "phrases", "word", "words", "name", "names")
_LABEL_COLUMNS = ("label", "class", "dictionary", "tag", "category")
# These may be terms too, so they head a table only if no other cell names a class.
_SUBJECT_COLUMNS = tuple(
    name + ending
    for name in ("side_effect", "adverse_effect", "symptom", "drug", "drug_name", "medication", "body_part", "keyword")
    for ending in ("", "s")
)
# What people write above a single column, in place of “term”.
_HEADINGS = re.compile(r"# .*|(drug|symptom|side.effect|body.part)s?", re.IGNORECASE)


def parse_dictionary(typed: str) -> str:
    """Return the class or the UMLS group that a user typed."""
    group = typed.strip().upper()
    return group if group in UMLS_GROUPS else parse_label(typed)


def entries(lexicon: Lexicon, label: str = "") -> Iterator[Entry]:
    """Stream a list's terms. `label` is the class of those whose row gives none."""
    with lexicon.unpacked(MAX_FILE_BYTES) as file:
        name = lexicon.name.removesuffix(".gz")
        # Rows above a header are taken for a title, and in a plain list “words” is more likely a term than a header.
        expected: tuple[str, ...] = (
            ("term", "label") if name.lower().endswith(".txt") else _TERM_COLUMNS + _LABEL_COLUMNS
        )
        if label and _is_headed_by_subject(file, name):
            expected = (*expected, *_SUBJECT_COLUMNS)
        for row in read_rows(file, name, expected, headerless=("term", "label")):
            try:
                if entry := _entry(row.cells, label):
                    yield entry
            except UserError as error:
                raise UserError(f"{lexicon.name}, row {row.number}: {error}") from error


def _is_headed_by_subject(file: IO[bytes], name: str) -> bool:
    numbered = [str(number) for number in range(100)]
    head = islice(read_table(file, name, (), numbered).rows, HEAD)
    rows = [[cell for value in row.cells.values() if (cell := cell_text(value).strip())] for row in head]
    header, *others = [cells for cells in rows if len(cells) > 1] or [[]]
    beside = [cell for cell in header if column_name(cell) not in _SUBJECT_COLUMNS]
    return bool(others) and len(beside) < len(header) and not any(map(_is_dictionary, chain(beside, *others)))


def _is_dictionary(typed: str) -> bool:
    try:
        parse_dictionary(typed)
    except UserError:
        return False
    return True


def _entry(cells: Mapping[str, Any], label: str) -> Entry | None:
    others = [column for column in cells if column not in _LABEL_COLUMNS]
    column = next((column for column in _TERM_COLUMNS + _SUBJECT_COLUMNS if column in cells), None)
    column = others[0] if column is None and len(others) == 1 else column
    if column is None:
        raise UserError(f"None of the columns ({', '.join(cells)}) is called “term”.")
    term = cell_text(cells[column]).strip()
    typed = next((cell_text(cells[column]).strip() for column in _LABEL_COLUMNS if column in cells), "")
    if not term or (not typed and _HEADINGS.fullmatch(term)):
        return None
    if not typed and not label:
        raise UserError(f"“{term[:60]}” has no class. Choose one for the file (--label SD), or add a column “label”.")
    return Entry(term, parse_dictionary(typed) if typed else label)
