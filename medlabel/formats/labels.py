"""Spans as JSON and table cells hold them, and the rule for those that overlap."""

import ast
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any

from medlabel.errors import UserError
from medlabel.formats.offsets import on_quote
from medlabel.formats.tables import cell_text, parse_json
from medlabel.text.spans import IMPORTED, MODEL, Span, trimmed

_SHAPE = 'Write labels as a list of [start, end, class], such as [[0, 4, "SD"]].'
_FLAGS = {
    "": None,
    "1": True,
    "true": True,
    "yes": True,
    "y": True,
    "0": False,
    "false": False,
    "no": False,
    "n": False,
}


def offset(value: Any) -> int:
    if type(value) is int:
        return value
    try:
        if isinstance(value, str | float) and float(value).is_integer():
            return int(float(value))
    except ValueError:
        pass
    raise UserError(f"“{cell_text(value)[:20]}” is not an offset. A span needs a whole number for its start and end.")


def flag(cells: Mapping[str, Any], key: str) -> bool | None:
    typed = cell_text(cells.get(key)).strip().casefold().removesuffix(".0")
    if typed not in _FLAGS:
        raise UserError(f"{key} is “{typed[:20]}”. Write 1 or 0.")
    return _FLAGS[typed]


def origin_of(typed: Any) -> str:
    """Whatever a person did elsewhere is imported here, and a model's stays a model's."""
    return MODEL if cell_text(typed).strip().casefold() == MODEL else IMPORTED


def as_list(cell: Any) -> list[Any]:
    """Read a list from JSON, or from a table's cell, where pandas spells it as Python does."""
    if isinstance(cell, str):
        try:
            cell = ast.literal_eval(cell.strip()) if "'" in cell and len(cell) < 100_000 else parse_json(cell)
        except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError) as error:
            raise UserError(_SHAPE) from error
    if not isinstance(cell, list):
        raise UserError(_SHAPE)
    return cell


def parse_spans(text: str, entries: Iterable[Any], origin: str) -> list[Span]:
    """Read [start, end, class] lists, or the objects of doccano, Label Studio and Prodigy."""
    spans = []
    for entry in entries:
        if isinstance(entry, list | tuple) and len(entry) >= 3:
            spans.append(Span(offset(entry[0]), offset(entry[1]), cell_text(entry[2]), origin))
        elif isinstance(entry, dict):
            start, end = (offset(entry.get(edge, entry.get(f"{edge}_offset"))) for edge in ("start", "end"))
            labels = entry.get("labels", entry.get("label"))
            for label in labels if isinstance(labels, list) and labels else [labels or ""]:
                span = Span(start, end, cell_text(label), origin)
                spans.append(on_quote(text, span, entry["text"]) if isinstance(entry.get("text"), str) else span)
        else:
            raise UserError(_SHAPE)
    return spans


def with_concepts(spans: list[Span], concepts: Iterable[Any]) -> tuple[list[Span], Mapping[str, str]]:
    """Give each span the first code listed for its offsets, and return the codes' names too."""
    codes: dict[tuple[int, int], str] = {}
    names = {}
    for concept in concepts:
        if not isinstance(concept, list | tuple) or len(concept) < 3:
            raise UserError("Write concepts as a list of [start, end, code, name].")
        code = cell_text(concept[2]).strip()
        codes.setdefault((offset(concept[0]), offset(concept[1])), code)
        if code and len(concept) > 3:
            names[code] = cell_text(concept[3]).strip()
    return [replace(span, code=codes.get(span.edges, "")) for span in spans], names


def flattened(text: str, spans: Iterable[Span]) -> tuple[list[Span], int]:
    """Return spans that do not overlap, in order, and how many had to change.

    The longer span wins, then the earlier. The other keeps what sticks out, and is dropped if nothing does.
    """
    ordered = sorted(spans, key=lambda span: span.edges)
    if all(before.end <= after.start for before, after in pairwise(ordered)):
        return ordered, 0
    taken = bytearray(len(text))
    kept, changed = [], 0
    for span in sorted(ordered, key=lambda span: span.start - span.end):
        start, end = taken.find(0, span.start, span.end), taken.rfind(0, span.start, span.end) + 1
        changed += (start, end) != span.edges
        if start >= 0 and not text[start:end].isspace() and taken.find(1, start, end) < 0:
            kept.append(trimmed(text, replace(span, start=start, end=end)))
            taken[start:end] = b"\1" * (end - start)
    return sorted(kept), changed
