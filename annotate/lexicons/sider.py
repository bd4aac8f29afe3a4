"""SIDER's tables of side effects and indications, which all end in a MedDRA type, a concept and its name."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from annotate.lexicons.files import Entry, Lexicon

_DRUG = re.compile(r"CID\d{9}")
_CONCEPT = re.compile(r"C\d{7}")
_ROW = re.compile(r"(?:[^\t]*\t)?CID\d{9}\t(?:CID\d{9}\t)?C\d{7}\t")


class SiderRow(NamedTuple):
    drug: str  # the flat STITCH id, which drug_names.tsv names
    label_concept: str  # the UMLS concept as the drug's label gave it; an LLT row and its PT rows share it
    term_type: str  # "LLT", "PT", or "" where MedDRA has no term
    concept: str
    name: str
    indication: bool


def recognises(line: str) -> bool:
    return bool(_ROW.match(line))


def rows(lexicon: Lexicon) -> Iterator[SiderRow]:
    """Stream meddra_all_se, meddra_all_label_se, meddra_freq or meddra_all_indications."""
    for number, line in lexicon.lines():
        cells = line.split("\t")
        if len(cells) < 6 or not recognises(line):
            raise lexicon.refusal(number, "a row of SIDER")
        first = 0 if _DRUG.fullmatch(cells[0]) else 1
        label_concept = cells[first + 1] if _CONCEPT.fullmatch(cells[first + 1]) else cells[first + 2]
        indication = not {"text_mention", "NLP_indication", "NLP_precondition"}.isdisjoint(cells)
        yield SiderRow(cells[first], label_concept, cells[-3], cells[-2], cells[-1], indication)


def entries(lexicon: Lexicon) -> Iterator[Entry]:
    return (Entry(row.name, "SYM" if row.indication else "SD") for row in rows(lexicon))
