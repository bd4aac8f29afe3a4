"""People's own lists of terms: one a line, or a table with a column for the class."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from annotate.errors import UserError
from annotate.formats.limits import MAX_FILE_BYTES
from annotate.formats.tables import cell_text, read_rows
from annotate.lexicons.files import Entry, Lexicon
from annotate.text.classes import parse_label
from annotate.text.dictionary import UMLS_GROUPS

_TERM_COLUMNS = ("term", "terms", "text", "phrase", "phrases", "word", "words", "name", "names")
_LABEL_COLUMNS = ("label", "class", "dictionary", "tag", "category")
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
        expected = ("term", "label") if name.lower().endswith(".txt") else _TERM_COLUMNS + _LABEL_COLUMNS
        for row in read_rows(file, name, expected, headerless=("term", "label")):
            try:
                if entry := _entry(row.cells, label):
                    yield entry
            except UserError as error:
                raise UserError(f"{lexicon.name}, row {row.number}: {error}") from error


def _entry(cells: Mapping[str, Any], label: str) -> Entry | None:
    others = [column for column in cells if column not in _LABEL_COLUMNS]
    column = next((column for column in _TERM_COLUMNS if column in cells), others[0] if len(others) == 1 else None)
    if column is None:
        raise UserError(f"None of the columns ({', '.join(cells)}) is called “term”.")
    term = cell_text(cells[column]).strip()
    typed = next((cell_text(cells[column]).strip() for column in _LABEL_COLUMNS if column in cells), "")
    if not term or (not typed and _HEADINGS.fullmatch(term)):
        return None
    if not typed and not label:
        raise UserError(f"“{term[:60]}” has no class. Choose one for the file (--label SD), or add a column “label”.")
    return Entry(term, parse_dictionary(typed) if typed else label)
