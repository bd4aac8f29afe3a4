"""doccano's JSONL. It looks like ours, but counts UTF-16 units and writes `"label": []` for an unread post too."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from medlabel.formats import credit, jsonl, labels, offsets, rows
from medlabel.formats.account import LABELS, Item
from medlabel.formats.json_rows import Row
from medlabel.formats.records import Record, Relation, details
from medlabel.formats.sources import OpenFile
from medlabel.formats.tables import cell_text

# doccano exports again the keys that it does not know, but fails on a key that only some lines have.
_OURS = "medlabel"
_TAKEN = dict.fromkeys(("relations", "annotation_approver"), LABELS)


def is_export(cells: Mapping[str, Any]) -> bool:
    """Its exports list each post's comments or relations. The oldest name an approver, and later ones have `data`."""
    listed = isinstance(cells.get("comments"), list) or isinstance(cells.get("relations"), list)
    listed |= isinstance(cells.get("data"), str) and "text" not in cells
    is_old = "annotation_approver" in cells
    return (listed and ("label" in cells or "entities" in cells)) or is_old or isinstance(cells.get(_OURS), dict)


def read(file: OpenFile, head: list[dict[str, Any]], every: Iterable[Row]) -> Iterator[Item]:
    usual = {"id": "post_id"} if any("post_id" in cells for cells in head) else {}  # `id` is its own row number
    if all("data" in cells and "text" not in cells for cells in head):
        usual["text"] = "data"
    layout = rows.Layout(file.account, file.options, list(map(_post, head)), usual, _TAKEN)
    annotator = PurePosixPath(file.name).stem if file.contained else ""  # its zip has a file for each
    return rows.read(layout, every, partial(_items, layout, annotator))


def _ours(cells: Mapping[str, Any], part: str) -> dict[str, Any]:
    ours = cells.get(_OURS)
    return found if isinstance(ours, dict) and isinstance(found := ours.get(part), dict) else {}


def _post(cells: Mapping[str, Any]) -> dict[str, Any]:
    return _ours(cells, "post") | {key: cell for key, cell in cells.items() if key != _OURS}


def _items(layout: rows.Layout, annotator: str, number: int, cells: dict[str, Any]) -> Iterator[Item]:
    given = cells.get("annotations")
    users = sorted({cell_text(each.get("user")) for each in _objects(given)})
    if not any(users):
        yield _record(layout, annotator, number, cells)
    for user in users if any(users) else ():  # the oldest exports hold everyone's spans in one list
        own = [each for each in _objects(given) if cell_text(each.get("user")) == user]
        yield _record(layout, f"doccano-{user}", number, {**cells, "annotations": own})


def _objects(cell: Any) -> list[dict[str, Any]]:
    return [each for each in cell if isinstance(each, dict)] if isinstance(cell, list) else []


def _record(layout: rows.Layout, annotator: str, number: int, cells: dict[str, Any]) -> Record:
    record = layout.record(number, _post(cells))
    convert = partial(offsets.from_utf16 if _OURS in cells else offsets.from_doccano, record.text)
    record.spans = convert(record.spans or [])
    record.annotator = record.annotator or annotator
    if not credit.restore(record, _ours(cells, "credit")) and not record.spans:
        record.spans = None
        record.note(rows.UNSURE, _OURS not in cells)
    ends = {
        cell_text(entity.get("id")): convert(labels.parse_spans(record, [entity]))[0]
        for entity in (_objects(cells.get("entities")) if cells.get("relations") else ())
    }
    record.relations = []
    for link in _objects(cells.get("relations")):
        first, second = ends.get(cell_text(link.get("from_id"))), ends.get(cell_text(link.get("to_id")))
        if first and second:
            record.relations.append(Relation(cell_text(link.get("type")), first, second))
        else:
            record.note("Relations left out, as they link something that is not a span")
    return record


def write(records: Iterable[Record]) -> Iterator[bytes]:
    for record in records:
        spans = offsets.to_utf16(record.text, record.spans or [])
        post = {**record.extra, **details(record), "concepts": jsonl.concepts(replace(record, spans=spans))}
        ours = {"post": post, "credit": credit.stamped(replace(record, statements=None))}
        yield jsonl.dumped({"id": record.id, "text": record.text, "label": [s.mark for s in spans], _OURS: ours})
