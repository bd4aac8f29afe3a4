"""doccano's JSONL. It looks like ours, but counts UTF-16 units and writes `"label": []` for an unread post too."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from medlabel.formats import credit, jsonl, offsets, rows
from medlabel.formats.account import Item, Notice
from medlabel.formats.records import Record, details
from medlabel.formats.tables import Row

# doccano exports again the keys that it does not know, but fails on a key that only some lines have.
_OURS = "medlabel"


def is_export(cells: Mapping[str, Any]) -> bool:
    """Its exports list each post's comments, or its relations."""
    listed = isinstance(cells.get("comments"), list) or isinstance(cells.get("relations"), list)
    return (listed and ("label" in cells or "entities" in cells)) or isinstance(cells.get(_OURS), dict)


def read(name: str, head: list[Row], every: Iterable[Row], wanted: Mapping[str, str], annotator: str) -> Iterator[Item]:
    if any("post_id" in row.cells for row in head):
        wanted = {"id": "post_id", **wanted}  # `id` is then doccano's own row number
    layout = rows.Layout(name, [_flat(row.cells) for row in head], wanted)
    return rows.read(layout, every, partial(_items, layout, annotator))


def _ours(cells: Mapping[str, Any], part: str) -> dict[str, Any]:
    ours = cells.get(_OURS)
    return found if isinstance(ours, dict) and isinstance(found := ours.get(part), dict) else {}


def _flat(cells: Mapping[str, Any]) -> dict[str, Any]:
    return _ours(cells, "post") | {
        key: cell for key, cell in cells.items() if key not in (_OURS, "comments", "relations")
    }


def _items(layout: rows.Layout, annotator: str, number: int, cells: Mapping[str, Any]) -> Iterator[Item]:
    record = layout.record(number, _flat(cells))
    convert = offsets.from_utf16 if _OURS in cells else offsets.from_doccano
    record.spans = convert(record.text, record.spans or [])
    record.annotator = record.annotator or annotator
    if not credit.restore(record, _ours(cells, "credit")) and not record.spans:
        record.spans = None
        if _OURS not in cells:
            yield Notice(record.file, number, rows.UNSURE)
    if cells.get("relations"):
        yield Notice(record.file, number, "Posts whose relations were left out")
    yield record


def write(records: Iterable[Record]) -> Iterator[bytes]:
    for record in records:
        spans = offsets.to_utf16(record.text, record.spans or [])
        post = {**record.extra, **details(record), "concepts": jsonl.concepts(replace(record, spans=spans))}
        ours = {"post": post, "credit": credit.stamped(record)}
        yield jsonl.dumped({"id": record.id, "text": record.text, "label": [s.mark for s in spans], _OURS: ours})
