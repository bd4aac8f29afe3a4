"""People's own lists of terms: one a line, or a table with a column for the class."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import chain, islice
from typing import IO, Self

from medlabel.errors import UserError
from medlabel.formats.headers import column_name
from medlabel.formats.json_rows import Row
from medlabel.formats.lexicons.files import Entry, Lexicon
from medlabel.formats.limits import MAX_FILE_BYTES
from medlabel.formats.tables import HEAD, cell_text, read_rows, read_table
from medlabel.text.classes import CLASSES, OUTSIDE, SpanClass, parse_label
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
_TITLE = re.compile(
    r":$|\b(lists?|terms|dictionary|lexicon|vocabulary|glossary|export(ed)?)\b.|. (list|terms|dictionary|lexicon)$"
    r"|^((my|our|common|known) )?(drugs|medications|medicines|symptoms|(side|adverse).(effects|events|reactions)) .",
    re.IGNORECASE,
)
_TITLE_LINES = 2


def parse_dictionary(typed: str, classes: Sequence[SpanClass] = CLASSES) -> str:
    """Return the class or the UMLS group that a user typed. Part of a class's name will do, such as “Drugs”."""
    if (group := typed.strip().upper()) in UMLS_GROUPS:
        return group
    try:
        return parse_label(typed, classes)
    except UserError:
        named = [entry.code for entry in classes if entry.code != OUTSIDE and _singular(typed) in _short_names(entry)]
        if len(named) != 1:
            raise
        return named[0]


def _short_names(entry: SpanClass) -> set[str]:
    return {_singular(name) for name in (entry.name, entry.name.split()[0], *entry.name.split(" or "))}


def _singular(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold()).removesuffix("s")


@dataclass(frozen=True)
class _ListRow:
    number: int
    term: str
    label: str  # as typed

    @classmethod
    def of(cls, lexicon: Lexicon, row: Row) -> Self:
        cells = row.cells
        others = [column for column in cells if column not in _LABEL_COLUMNS]
        column = next((column for column in _TERM_COLUMNS + _SUBJECT_COLUMNS if column in cells), None)
        column = others[0] if column is None and len(others) == 1 else column
        if column is None:
            where = f"{lexicon.name}, row {row.number}"
            raise UserError(f"{where}: None of the columns ({', '.join(cells)}) is called “term”.")
        typed = next((cell_text(cells[column]).strip() for column in _LABEL_COLUMNS if column in cells), "")
        return cls(row.number, cell_text(cells[column]).strip(), typed)

    def parted(self, dictionary: Callable[[str], str]) -> Self:
        """Return the row with the class that ends its text, as in “itch,SD”, taken for its class."""
        if not self.label and (match := re.fullmatch(r"(.+)[,;|]([^,;|]+)", self.term)):
            with suppress(UserError):
                return replace(self, term=match[1].strip(' "'), label=dictionary(match[2].strip(' "')))
        return self


def entries(lexicon: Lexicon, label: str = "", classes: Sequence[SpanClass] = CLASSES) -> Iterator[Entry]:
    """Stream a list's terms. `label` is the class of those whose row gives none."""
    with lexicon.unpacked(MAX_FILE_BYTES) as file:
        name = lexicon.name.removesuffix(".gz")
        # Rows above a header are taken for a title, and in a plain list “words” is more likely a term than a header.
        expected: tuple[str, ...] = (
            ("term", "label") if name.lower().endswith(".txt") else _TERM_COLUMNS + _LABEL_COLUMNS
        )
        if label and _is_headed_by_subject(file, name, classes):
            expected = (*expected, *_SUBJECT_COLUMNS)
        dictionary = lru_cache(256)(partial(parse_dictionary, classes=classes))
        rows = (_ListRow.of(lexicon, row) for row in read_rows(file, name, expected, headerless=("term", "label")))
        filled = (row for row in rows if row.term)
        head = list(islice(filled, HEAD))
        # A title, or the name .txt, can hide from the table's reader that each line ends in a class.
        if 2 * sum(row.parted(dictionary) != row for row in head) > len(head):
            head, filled = [row.parted(dictionary) for row in head], (row.parted(dictionary) for row in filled)
        for _ in range(_TITLE_LINES):
            if len(head) > 1 and _is_title(head, label):
                lexicon.headings.append(head.pop(0).term[:60])
        for row in chain(head, filled):
            if not row.label and _HEADINGS.fullmatch(row.term):
                continue
            try:
                if not row.label and not label:
                    advice = "Choose one for the file (--label SD), or add a column “label”."
                    raise UserError(f"“{row.term[:60]}” has no class. {advice}")
                yield Entry(row.term, dictionary(row.label) if row.label else label)
            except UserError as error:
                raise UserError(f"{lexicon.name}, row {row.number}: {error}") from error


def _is_title(head: Sequence[_ListRow], label: str) -> bool:
    """Tell whether the first of a list's rows says what the list is, and is no term."""
    first, *rest = head
    if first.label or first.number > _TITLE_LINES + 1 or first.term.startswith("# "):
        return False
    stands_apart = rest[0].number > first.number + 1 and len(rest) > 1 and rest[-1].number - rest[0].number < len(rest)
    alone_without_class = all(row.label for row in rest) and (not label or first.term.count(" ") > 2)
    worded = " " in first.term and first.term[0].isupper()
    return bool(_TITLE.search(first.term)) or (worded and (stands_apart or alone_without_class))


def _is_headed_by_subject(file: IO[bytes], name: str, classes: Sequence[SpanClass]) -> bool:
    numbered = [str(number) for number in range(100)]
    head = islice(read_table(file, name, (), numbered).rows, HEAD)
    rows = [[cell for value in row.cells.values() if (cell := cell_text(value).strip())] for row in head]
    header, *others = [cells for cells in rows if len(cells) > 1] or [[]]
    beside = [cell for cell in header if column_name(cell) not in _SUBJECT_COLUMNS]
    codes = {name.casefold() for entry in classes if entry.code != OUTSIDE for name in (entry.code, entry.name)}
    return (
        bool(others) and len(beside) < len(header) and not codes & {cell.casefold() for cell in chain(beside, *others)}
    )
