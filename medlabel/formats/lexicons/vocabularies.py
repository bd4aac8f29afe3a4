"""Reading a vocabulary: MedDRA, SIDER, the UMLS, or a table of codes, names and synonyms."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from medlabel.errors import UserError
from medlabel.formats.json_rows import Row
from medlabel.formats.lexicons import rrf, sider, sources
from medlabel.formats.lexicons.files import Lexicon
from medlabel.formats.tables import WORKBOOKS, cell_text, read_rows
from medlabel.text.vocabulary import MAX_CODE_LENGTH, Vocabulary, phrase_of, phrase_of_name

MEDDRA, DRUG_NAMES = "MedDRA", "SIDER's drug names"
MEDDRA_FILES = ("mdhier", "soc", "pt", "llt")  # in the order in which they are read

_CODE = ("code", "concept_code", "concept_id", "pt_code", "cui", "id")
_NAME = ("name", "concept", "concept_name", "preferred_term", "pt_name", "pt")
_TEXT = ("text", "synonym", "phrase", "term", "llt_name", "llt")
_ORGAN = ("organ", "organ_class", "system_organ_class", "soc_name", "soc")
_MEDDRA_CODE = re.compile(r"\d{1,16}")
_DRUG_NAME = re.compile(r"CID\d{9}\t[^\t]+")
# Signs and symptoms, diseases, findings, pathologic functions, mental disorders, injuries and tumours.
_COMPLAINT_TYPES = frozenset({"T184", "T047", "T033", "T046", "T048", "T037", "T191"})
_EFFECT_SOURCES = frozenset({"MDR", "CHV"})  # MedDRA, and the Consumer Health Vocabulary


def read_vocabularies(files: Sequence[Lexicon]) -> dict[str, Vocabulary]:
    """Read files that were given together, and return what each source holds."""
    by_kind: dict[str, list[Lexicon]] = defaultdict(list)
    for file in files:
        by_kind[_kind(file)].append(file)
    for kind in (sources.MPQA, sources.RXNORM):
        if by_kind[kind]:
            raise UserError(f"{by_kind[kind][0].name} is {kind}, which has no effects to code. It is a dictionary.")
    if by_kind[sources.MRSTY] and not by_kind[sources.UMLS]:
        raise UserError("MRSTY.RRF holds no names. Give it together with MRCONSO.RRF.")
    read = {file.name: _table(file) for file in by_kind[sources.LIST]}
    if by_kind[MEDDRA]:
        read[MEDDRA] = _meddra(by_kind[MEDDRA])
    if by_kind[sources.SIDER] or by_kind[DRUG_NAMES]:
        read[sources.SIDER] = _sider(by_kind[sources.SIDER], by_kind[DRUG_NAMES])
    if by_kind[sources.UMLS]:
        read[sources.UMLS] = _umls(by_kind[sources.UMLS], by_kind[sources.MRSTY])
    for source, vocabulary in read.items():
        if not vocabulary.names and not vocabulary.drugs:
            raise UserError(f"{source} holds no concepts.")
    return read


def _kind(file: Lexicon) -> str:
    name = file.name.lower()
    if name.endswith(".asc"):
        return MEDDRA
    if not name.endswith(WORKBOOKS) and _DRUG_NAME.fullmatch(next(file.lines(), (0, ""))[1]):
        return DRUG_NAMES
    return sources.kind_of(file)


def _table(file: Lexicon) -> Vocabulary:
    vocabulary = Vocabulary()
    with file.unpacked() as unpacked:
        for row in read_rows(unpacked, file.name.removesuffix(".gz"), {*_CODE, *_NAME, *_TEXT, "synonyms"}):
            code, name = _cell(row, _CODE), _cell(row, _NAME)
            if not code:
                raise UserError(
                    f"{file.name}, row {row.number}: there is no code. The columns are code, name, synonyms."
                )
            if len(code) > MAX_CODE_LENGTH:
                raise UserError(f"{file.name}, row {row.number}: a code has at most {MAX_CODE_LENGTH} characters.")
            synonyms = [_cell(row, _TEXT), *_listed(row.cells.get("synonyms"))]
            if not name and not any(synonyms):
                raise UserError(f"{file.name}, row {row.number}: the code {code} has neither a name nor a text.")
            for synonym in synonyms:
                vocabulary.add(code, name, synonym)
            if organ := _cell(row, _ORGAN):
                vocabulary.organs[code] = organ
    return vocabulary


def _cell(row: Row, columns: Sequence[str]) -> str:
    return next((_clean(row.cells[column]) for column in columns if column in row.cells), "")


def _listed(cell: object) -> list[str]:
    """Split a cell of synonyms. Commas part them only where nothing else does: “pain, chest|chest pain” is two."""
    if isinstance(cell, list):
        return [_clean(synonym) for synonym in cell]
    text = cell_text(cell)
    return [_clean(synonym) for synonym in re.split("[|;\n]" if re.search("[|;\n]", text) else ",", text)]


def _clean(cell: object) -> str:
    return " ".join(cell_text(cell).replace("\0", " ").encode(errors="replace").decode().split())


def _meddra(files: Sequence[Lexicon]) -> Vocabulary:
    by_stem = {PurePath(file.name.lower()).stem: file for file in files}
    if by_stem.keys().isdisjoint({"llt", "pt", "mdhier"}):
        raise UserError(f"{files[0].name} holds no terms. Of MedDRA give llt.asc, pt.asc and mdhier.asc, so named.")
    vocabulary = Vocabulary()
    for cells in _asc(by_stem.get("mdhier"), 12):
        vocabulary.add(cells[0], cells[4])
        if cells[11] == "Y":  # a term stands in several classes, and is counted in its primary one
            vocabulary.organs[cells[0]] = cells[7]
    organs = {cells[0]: cells[1] for cells in _asc(by_stem.get("soc"), 2)}
    for code, name, *rest in _asc(by_stem.get("pt"), 2):
        vocabulary.add(code, name)
        if len(rest) > 1 and rest[1] in organs:
            vocabulary.organs.setdefault(code, organs[rest[1]])
    for code, name, preferred, *rest in _asc(by_stem.get("llt"), 3):
        # Each preferred term is also a lowest-level term under its own code, so llt.asc alone is enough.
        # One that is no longer current is vague or misleading. Old labels may have its code, but no phrase gets it.
        vocabulary.add(preferred, name if code == preferred else "", "" if rest[6:7] == ["N"] else name)
        if code != preferred:
            vocabulary.parents[code] = preferred
    return vocabulary


def _asc(file: Lexicon | None, width: int) -> Iterator[list[str]]:
    for number, line in file.lines() if file else ():
        cells = [_clean(cell) for cell in line.split("$")]
        if file and (len(cells) < width or not all(map(_MEDDRA_CODE.fullmatch, cells[: min(width, 3) : 2]))):
            raise file.refusal(number, f"a row of MedDRA, with {width} or more fields and $ between them")
        yield cells


def _sider(tables: Sequence[Lexicon], drug_names: Sequence[Lexicon]) -> Vocabulary:
    vocabulary = Vocabulary()
    preferred: dict[str, dict[str, str]] = defaultdict(dict)
    wordings: dict[str, set[str]] = defaultdict(set)
    for row in (row for table in tables for row in sider.rows(table)):
        if row.term_type == "PT":
            preferred[row.label_concept][row.concept] = row.name
        elif row.name:
            wordings[row.label_concept].add(row.name)
        if row.name and not row.indication:
            vocabulary.listed.setdefault(row.drug, set()).add(phrase_of(row.name))
    for label_concept, terms in preferred.items():
        for code, name in terms.items():
            vocabulary.add(code, name)
            # A wording may lead to several preferred terms, and then means the one that it is itself.
            for wording in wordings[label_concept] if code == label_concept or label_concept not in terms else ():
                vocabulary.add(code, name, wording)
    for file in drug_names:
        for number, line in file.lines():
            if not _DRUG_NAME.fullmatch(line):
                raise file.refusal(number, "a drug's id and name")
            drug, name = line.split("\t")
            vocabulary.drugs[drug] = _clean(name)
    return vocabulary


def _umls(mrconso: Sequence[Lexicon], mrsty: Sequence[Lexicon]) -> Vocabulary:
    """The whole UMLS has millions of names. Keep complaints, and MedDRA's and patients' names where it has them."""
    types = (row for file in mrsty for row in rrf.semantic_types(file))
    complaints = {concept for concept, semantic_type in types if semantic_type in _COMPLAINT_TYPES}

    def rows() -> Iterator[rrf.Name]:
        return (row for file in mrconso for row in rrf.names(file) if not mrsty or row.concept in complaints)

    chosen = {row.concept for row in rows() if row.source in _EFFECT_SOURCES}
    vocabulary = Vocabulary()
    for row in rows():
        if not chosen or (row.concept in chosen and (row.preferred or row.source in _EFFECT_SOURCES)):
            if row.preferred:
                vocabulary.names.pop(row.concept, None)
            vocabulary.add(row.concept, row.name)
            vocabulary.votes[phrase_of_name(row.name), row.concept] = 1  # several sources repeat a name
    return vocabulary
