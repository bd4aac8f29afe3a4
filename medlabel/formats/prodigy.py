"""Prodigy's JSONL: a line for each answer of each annotator."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any

from medlabel.formats import labels, rows
from medlabel.formats.account import LABELS, Item
from medlabel.formats.json_rows import Row
from medlabel.formats.records import Relation
from medlabel.formats.sources import OpenFile
from medlabel.formats.tables import cell_text

_ANSWERS = ("accept", "reject", "ignore")
# In its other views a person says yes or no to one suggestion, which does not make the post's spans complete.
_MANUAL_VIEWS = (None, "ner_manual", "spans_manual", "relations", "blocks", "review")
_TAKEN = dict.fromkeys(("answer", "tokens", "relations", "_annotator_id", "_session_id", "_view_id"), LABELS)


def is_answer(cells: Mapping[str, Any]) -> bool:
    return "text" in cells and (cells.get("answer") in _ANSWERS or "_task_hash" in cells)


def read(file: OpenFile, head: list[dict[str, Any]], every: Iterable[Row]) -> Iterator[Item]:
    layout = rows.Layout(file.account, file.options, [{"spans": [], **cells} for cells in head], taken=_TAKEN)
    return rows.read(layout, every, partial(_items, layout))


def _items(layout: rows.Layout, number: int, cells: dict[str, Any]) -> Iterator[Item]:
    answer, given = cells.get("answer"), labels.as_list(cells.get("spans") or [])
    is_classification = ("label" in cells or "options" in cells) and not given and "tokens" not in cells
    is_gold = answer == "accept" and cells.get("_view_id") in _MANUAL_VIEWS and not is_classification
    accepted = [span for span in given if not isinstance(span, dict) or span.get("answer", "accept") == "accept"]
    record = layout.record(number, {**cells, "spans": accepted if is_gold else None})
    if is_gold:
        record.annotator = cell_text(cells.get("_annotator_id") or cells.get("_session_id")).strip()
        record.adjudicated = cells.get("_view_id") == "review"
        record.relations = [
            Relation(cell_text(link.get("label")), ends[0], ends[1])
            for link in labels.as_list(cells.get("relations") or [])
            if isinstance(link, dict)
            and (ends := labels.parse_spans(record, [link.get("head_span"), link.get("child_span")]))
        ]
    elif answer == "accept":
        record.note("Posts read as unlabelled, as Prodigy asked only yes or no, or a choice, about them")
    elif answer in _ANSWERS:
        record.note(f"Posts read as unlabelled, as their answer is “{answer}”")
    else:
        record.note("Posts read as unlabelled, as nobody has answered them", bool(given))
    yield record
