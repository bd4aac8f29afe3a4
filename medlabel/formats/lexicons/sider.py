"""SIDER's tables of side effects and indications, which all end in a MedDRA type, a concept and its name."""

import csv
import re
from collections.abc import Iterator
from itertools import dropwhile
from typing import NamedTuple

from medlabel.formats.lexicons.files import Entry, Lexicon

# Tabs as published; or commas, semicolons and quotation marks once a spreadsheet has saved it.
_ROW = re.compile(r'(?P<drug>CID\d{9})[\t,;"]+(?:CID\d{9}[\t,;"]+)?(?P<concept>C\d{7})"?(?P<separator>[\t,;])')
_INDICATIONS = ("text_mention", "NLP_indication", "NLP_precondition")


class SiderRow(NamedTuple):
    drug: str  # the flat STITCH id, which drug_names.tsv names
    label_concept: str  # the UMLS concept as the drug's label gave it; an LLT row and its PT rows share it
    term_type: str  # "LLT", "PT", or "" where MedDRA has no term
    concept: str
    name: str
    indication: bool


def recognises(line: str) -> bool:
    return bool(_ROW.search(line))


def rows(lexicon: Lexicon) -> Iterator[SiderRow]:
    """Stream meddra_all_se, meddra_all_label_se, meddra_freq or meddra_all_indications, from below any header."""
    for number, line in dropwhile(lambda numbered: not recognises(numbered[1]), lexicon.lines()):
        if start := _ROW.search(line):
            separator, rest = start["separator"], line[start.end() :]
            cells = next(csv.reader([rest], delimiter=separator)) if '"' in rest else rest.split(separator)
            indication = bool(cells) and cells[0] in _INDICATIONS
            # Before MedDRA's three columns, an indication has two of its own and a frequency has four.
            at = 2 if indication else 4 if len(cells) >= 7 else 0
            if len(cells) >= at + 3 and cells[at] in ("LLT", "PT", ""):
                yield SiderRow(start["drug"], start["concept"], cells[at], cells[at + 1], cells[at + 2], indication)
                continue
        if line.strip('\t,;" '):
            raise lexicon.refusal(number, "a row of SIDER")


def entries(lexicon: Lexicon) -> Iterator[Entry]:
    """Stream each name once: SIDER repeats its few thousand names for every drug."""
    seen: set[Entry] = set()
    for row in rows(lexicon):
        if (entry := Entry(row.name, "SYM" if row.indication else "SD")) not in seen:
            seen.add(entry)
            yield entry
