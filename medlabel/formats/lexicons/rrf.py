"""The Rich Release Format of RxNorm and the UMLS."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from medlabel.formats.lexicons.files import Entry, Lexicon
from medlabel.text.dictionary import UMLS_GROUPS

_DRUGS, _COMPLAINTS, _BODY = UMLS_GROUPS
GROUP_OF_TYPE = {"T109": _DRUGS, "T121": _DRUGS, "T184": _COMPLAINTS, "T047": _COMPLAINTS, "T023": _BODY}

# Ingredients, brands and dose forms. The other term types name whole products, "Sertraline 50 MG Oral Tablet",
# which as the longest match would swallow the number and the dose. SU is any substance, foods too.
_RXNORM_LABELS = dict.fromkeys(("IN", "PIN", "MIN", "BN", "GN"), "D") | {"DF": "DOSE"}
_RXNCONSO = re.compile(r"\d+\|[A-Z]{3}\|(?:[^|]*\|){15}")
_MRCONSO = re.compile(r"CL?\d+\|[A-Z]{3}\|(?:[^|]*\|){15}")
_MRSTY = re.compile(r"CL?\d+\|T\d{3}\|")
# SNOMED CT and older sources add to a name what nobody writes: "Nausea (finding)", "Headache, NOS".
_QUALIFIER = re.compile(r"\s*(?:\([a-z/ ]+\)|,? NOS)$")
# Nor does anybody write formulas, inverted headings or products: "Pain, Abdominal", "Aspirin 81 MG Oral Tablet".
_CATALOGUED = re.compile(r"[,;:=@(\[{]|\d ?(?:mg|mcg|ml|unt|%)", re.IGNORECASE)


class Name(NamedTuple):
    concept: str
    source: str
    term_type: str
    name: str
    preferred: bool  # the concept's own name in the UMLS


def is_rxnconso(line: str) -> bool:
    return bool(_RXNCONSO.match(line))


def is_mrconso(line: str) -> bool:
    return bool(_MRCONSO.match(line))


def is_mrsty(line: str) -> bool:
    return bool(_MRSTY.match(line))


def names(lexicon: Lexicon) -> Iterator[Name]:
    """Stream the English names in RXNCONSO.RRF or MRCONSO.RRF that are neither suppressed nor obsolete."""
    for number, line in lexicon.lines():
        cells = line.split("|")
        if len(cells) < 18:
            raise lexicon.refusal(number, "a row of 18 fields with | between them")
        if cells[1] == "ENG" and cells[16] in ("N", ""):
            yield Name(cells[0], cells[11], cells[12], cells[14], (cells[2], cells[4], cells[6]) == ("P", "PF", "Y"))


def semantic_types(lexicon: Lexicon) -> Iterator[tuple[str, str]]:
    """Stream each concept in MRSTY.RRF with the id of a semantic type, such as T184."""
    for number, line in lexicon.lines():
        if not is_mrsty(line):
            raise lexicon.refusal(number, "a row of MRSTY.RRF")
        concept, semantic_type, _ = line.split("|", 2)
        yield concept, semantic_type


def rxnorm_entries(lexicon: Lexicon) -> Iterator[Entry]:
    return (Entry(row.name, label) for row in names(lexicon) if (label := _RXNORM_LABELS.get(row.term_type)))


def umls_entries(mrconso: Lexicon, mrsty: Lexicon) -> Iterator[Entry]:
    concepts: dict[str, set[str]] = {group: set() for group in UMLS_GROUPS}
    for concept, semantic_type in semantic_types(mrsty):
        if group := GROUP_OF_TYPE.get(semantic_type):
            concepts[group].add(concept)
    for row in names(mrconso):
        for group, members in concepts.items():
            if row.concept in members and not _CATALOGUED.search(name := _QUALIFIER.sub("", row.name)):
                yield Entry(name, group)
