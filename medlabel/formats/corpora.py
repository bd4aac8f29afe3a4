"""The formats of published biomedical corpora: PubTator, BioC and WebAnno TSV. Their relations are not read."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import groupby
from pathlib import PurePosixPath
from typing import Any
from xml.etree import ElementTree

from medlabel.errors import UserError
from medlabel.formats import labels, limits, offsets
from medlabel.formats.account import Item, Problem
from medlabel.formats.json_rows import Row
from medlabel.formats.records import Record
from medlabel.formats.sources import OpenFile
from medlabel.formats.tables import cell_text
from medlabel.text.spans import IMPORTED, Span

PUBTATOR_TEXT = re.compile(r"([^|\t]+)\|([ta])\|(.*)")

_RELATIONS = "Posts whose relations were left out"
_WEBANNO_TOKEN = re.compile(r"\d+-\d+(\.\d+)?\t(\d{1,9})-(\d{1,9})\t([^\t]*)\t?(.*)")
_WEBANNO_GRAMMAR = re.compile(r"dkpro\.core\.api\.(?!ner\.)")  # parts of speech, lemmas and the like
_WEBANNO_VALUE = re.compile(r"((?:\\.|[^\\|\[])+)(?:\[(\d+)\])?")
_WEBANNO_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


def _code(typed: Any) -> str:
    code = re.split(r"[|+,;]", cell_text(typed))[0].strip()
    return "" if code in ("-", "-1") else code


def read_pubtator(file: OpenFile) -> Iterator[Item]:
    """A document is its title and its abstract, and then a line for each mention."""
    lines = ((number, line.rstrip("\r\n")) for number, line in enumerate(file.lines(), 1) if line.strip())
    for key, group in groupby(lines, lambda line: re.split(r"[|\t]", line[1], maxsplit=1)[0]):
        document = list(group)
        parts = [match[3] for _, line in document if (match := PUBTATOR_TEXT.fullmatch(line))]
        record = Record(key, "\n".join(filter(None, parts)), file=file.name, row=document[0][0])
        mentions = [line.split("\t") for _, line in document if not PUBTATOR_TEXT.fullmatch(line)]
        try:
            record.spans = [_mention(record, cells) for cells in mentions if not _is_relation(cells)]
        except UserError as error:
            yield Problem(file.name, record.row, str(error))
        else:
            record.note(_RELATIONS, any(map(_is_relation, mentions)))
            yield record


def _is_relation(cells: list[str]) -> bool:
    return len(cells) > 3 and not cells[1].isdigit()


def _mention(record: Record, cells: list[str]) -> Span:
    if len(cells) < 5:
        raise UserError("A PubTator mention needs an id, a start, an end, its words and its class, between tabs.")
    span = Span(labels.offset(cells[1]), labels.offset(cells[2]), cells[4], IMPORTED, _code("".join(cells[5:6])))
    return offsets.on_quote(record, span, cells[3])


def bioc_xml_rows(file: OpenFile) -> Iterator[Row]:
    """Give each document as BioC's JSON has it."""

    def as_json(element: ElementTree.Element) -> dict[str, Any]:
        lists = ("passage", "sentence", "annotation", "relation", "location")
        return {
            **element.attrib,
            **{tag: element.findtext(tag) for tag in ("id", "text", "offset") if element.find(tag) is not None},
            **{f"{tag}s": [as_json(inner) for inner in element.findall(tag)] for tag in lists},
            "infons": {infon.get("key"): infon.text for infon in element.findall("infon")},
        }

    file.stream.seek(0)
    number = 0
    try:
        for _, element in ElementTree.iterparse(file.stream):
            if element.tag == "document":
                number += 1
                yield Row(number, as_json(element))
                element.clear()
    except (ElementTree.ParseError, RecursionError, ValueError, LookupError) as error:
        raise UserError(f"{file.name} is not well-formed BioC: {error}.") from error


def read_bioc(file: OpenFile, documents: Iterable[Row]) -> Iterator[Item]:
    for row in documents:
        try:
            if row.problem:
                raise UserError(row.problem)
            yield _bioc_document(row.cells, Record(cell_text(row.cells.get("id")), "", file=file.name, row=row.number))
        except UserError as error:
            yield Problem(file.name, row.number, str(error))
        except (AttributeError, KeyError, TypeError):
            yield Problem(file.name, row.number, "This document is not laid out as BioC's are.")


def _bioc_document(document: Mapping[str, Any], record: Record) -> Record:
    passages = document.get("passages") or []
    parts = [part for passage in passages for part in (passage, *(passage.get("sentences") or ()))]
    texts = [part for part in parts if part.get("text")]
    record.text = "\n".join(part["text"] for part in texts)
    shifts, position = {}, 0  # from the file's offset of each passage to ours
    for part in texts:
        shifts[labels.offset(part.get("offset") or 0)] = position - labels.offset(part.get("offset") or 0)
        position += len(part["text"]) + 1
    spans = []
    for note in (note for part in (document, *parts) for note in part.get("annotations") or ()):
        infons, places = note.get("infons") or {}, note.get("locations") or []
        code = _code(next((infons[key] for key in ("identifier", "MESH", "concept_id") if key in infons), ""))
        for place in places:
            start = labels.offset(place["offset"])
            start += shifts.get(max((at for at in shifts if at <= start), default=0), 0)
            span = Span(start, start + labels.offset(place["length"]), cell_text(infons.get("type")), IMPORTED, code)
            spans.append(offsets.on_quote(record, span, cell_text(note.get("text")) if len(places) == 1 else ""))
    record.spans = spans
    record.note(_RELATIONS, any(part.get("relations") for part in (document, *parts)))
    return record


def read_webanno(file: OpenFile) -> Iterator[Item]:
    """A file is one post. INCEpTION exports it as annotation/DOCUMENT.txt/ANNOTATOR.tsv."""
    path = PurePosixPath(file.name)
    record = Record(path.stem, "", file=file.name, row=1)
    if path.parent.parent.name in ("annotation", "curation"):
        record.id, record.annotator = PurePosixPath(path.parent.name).stem, path.stem
        record.adjudicated = path.parent.parent.name == "curation"
    layers: dict[int, str] = {}  # the column that holds each layer's class, and the layer's name
    width, units, sentence = 0, bytearray(), []
    found: dict[tuple[int, str], Span] = {}
    for number, line in enumerate((line.rstrip("\r\n") for line in file.lines()), 1):
        if line.startswith("#T_SP="):
            name, *features = line.removeprefix("#T_SP=").split("|")
            if not _WEBANNO_GRAMMAR.search(name):
                layers[width + _class_feature(features)] = name.rpartition(".")[2]
            width += max(len(features), 1)
        elif line.startswith(("#T_RL=", "#T_CH=")):
            record.notes = [_RELATIONS]
        elif line.startswith("#Text="):
            sentence.append(_unescaped(line.removeprefix("#Text=")))
        elif token := _WEBANNO_TOKEN.fullmatch(line):
            start, end, cells = int(token[2]), int(token[3]), token[5].split("\t")
            if end > 2 * limits.MAX_POST_LENGTH:
                raise UserError(f"{file.name} is longer than the limit of {limits.MAX_POST_LENGTH:,} characters.")
            if sentence:  # offsets count UTF-16 units, and the white space between sentences is not written
                gap = start - len(units) // 2
                units += (" " * gap + "\n".join(sentence)).encode("utf-16-le")
                sentence = []
            for column in (column for column in layers if column < len(cells) and cells[column] != "_"):
                for index, (value, group) in enumerate(_WEBANNO_VALUE.findall(cells[column])):
                    label = layers[column] if value == "*" else _unescaped(value)
                    span = found.setdefault((column, group or f"{number}.{index}"), Span(start, end, label, IMPORTED))
                    found[column, group or f"{number}.{index}"] = replace(span, end=max(end, span.end))
        elif line.strip() and not line.startswith("#"):
            raise UserError(f"{file.name}, line {number} is not a token of WebAnno TSV 3.")
    record.text = units.decode("utf-16-le")
    record.spans = offsets.from_utf16(record.text, list(found.values())) if layers else None
    yield record


def _class_feature(features: list[str]) -> int:
    usual = [at for at, name in enumerate(features) if name.casefold() in ("value", "label", "type", "class")]
    return next(iter(usual or [at for at, name in enumerate(features) if name != "identifier"]), 0)


def _unescaped(value: str) -> str:
    return re.sub(r"\\(.)", lambda match: _WEBANNO_ESCAPES.get(match[1], match[1]), value)
