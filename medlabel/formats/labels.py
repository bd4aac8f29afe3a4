"""Spans and statements as JSON and table cells hold them, and the rule for spans that overlap."""

import ast
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any

from medlabel.errors import UserError
from medlabel.formats.json_rows import parse_json
from medlabel.formats.offsets import on_quote
from medlabel.formats.records import Record, SignedCheck
from medlabel.formats.tables import cell_text
from medlabel.text.spans import IMPORTED, MODEL, Span, trimmed
from medlabel.text.statements import SELF, Check, Statement

_SHAPE = 'Write labels as a list of [start, end, class], such as [[0, 4, "SD"]].'
_FLAGS = {"": None, **dict.fromkeys(("1", "true", "yes", "y"), True), **dict.fromkeys(("0", "false", "no", "n"), False)}
_NUMPY_ITEM = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|-?\d+\b""")
_NUMPY_LIST = re.compile(rf"\s*\[\s*(?:(?:{_NUMPY_ITEM.pattern})\s+)+(?:{_NUMPY_ITEM.pattern})\s*\]\s*")
_STARTS, _ENDS = ("start", "start_offset", "begin", "start_char"), ("end", "end_offset", "end_char")
_CLASSES = ("labels", "label", "entity_group", "entity", "tag", "type", "class")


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
    typed = _flag_text(cells.get(key))
    if typed not in _FLAGS:
        raise UserError(f"{key} is “{typed[:20]}”. Write 1 or 0.")
    return _FLAGS[typed]


def holds_words(cells: Iterable[Any]) -> bool:
    """Tell whether most of a column's filled cells are words other than yes or no."""
    typed = [text for cell in cells if (text := _flag_text(cell))]
    return 2 * sum(text[0].isalpha() and text not in _FLAGS for text in typed) > len(typed)


def _flag_text(cell: Any) -> str:
    return cell_text(cell).strip().casefold().removesuffix(".0")


def origin_of(typed: Any) -> str:
    """Whatever a person did elsewhere is imported here, and a model's stays a model's."""
    return MODEL if typed and cell_text(typed).strip().casefold() == MODEL else IMPORTED


def is_list(cell: Any) -> bool:
    return isinstance(cell, list) or (isinstance(cell, str) and bool(re.match(r"\s*\[\s*[\]\[({'\"\d]", cell)))


def as_list(cell: Any) -> list[Any]:
    """Read a list from JSON, or from a table's cell, where pandas spells it as Python or NumPy does."""
    if isinstance(cell, str):
        if _NUMPY_LIST.fullmatch(cell):
            cell = f"[{', '.join(_NUMPY_ITEM.findall(cell))}]"
        try:
            cell = parse_json(cell)
        except UserError:
            try:
                cell = ast.literal_eval(cell.strip()) if len(cell) < 100_000 else None
            except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError) as error:
                raise UserError(_SHAPE) from error
    if not isinstance(cell, list):
        raise UserError(_SHAPE)
    return cell


def holds_spans(cell: Any) -> bool:
    """Tell whether a cell is a list of offsets with classes."""
    try:
        first = as_list(cell)[0] if is_list(cell) else None
    except (UserError, IndexError):
        return False
    if isinstance(first, dict):
        return all(not first.keys().isdisjoint(keys) for keys in (_STARTS, _ENDS, _CLASSES))
    return isinstance(first, list | tuple) and len(first) > 2 and type(first[0]) is type(first[1]) is int


def _first(entry: Mapping[str, Any], keys: Iterable[str]) -> Any:
    return next((entry[key] for key in keys if entry.get(key) is not None), None)


def parse_spans(record: Record, entries: Iterable[Any], origin: str = IMPORTED) -> list[Span]:
    """Read [start, end, class] lists, or the objects of doccano, Label Studio, Prodigy and others."""
    spans = []
    for entry in entries:
        if isinstance(entry, list | tuple) and len(entry) >= 3:
            spans.append(Span(offset(entry[0]), offset(entry[1]), cell_text(entry[2]), origin))
        elif isinstance(entry, dict) and not entry.keys().isdisjoint(_STARTS):
            start, end, labels = offset(_first(entry, _STARTS)), offset(_first(entry, _ENDS)), _first(entry, _CLASSES)
            words = _first(entry, ("text", "words", "quote", "mention"))
            span = on_quote(record, Span(start, end, "", origin), words if isinstance(words, str) else "")
            names = labels if isinstance(labels, list) and labels else [labels]
            spans += [replace(span, label=cell_text(label)) for label in names]
        else:
            raise UserError(_SHAPE)
    return spans


def parse_statement(entry: Any, origin: str) -> Statement:
    """Read a statement from its JSON object or its row of CSV. Its kind is still as the file names it."""
    if not isinstance(entry, Mapping) or not all(key in entry for key in ("start", "end", "kind")):
        raise UserError('Write a statement as {"start": 0, "end": 4, "drug": "sertraline", "kind": "side_effect"}.')
    drug, kind, who, code, name = (cell_text(entry.get(key)) for key in ("drug", "kind", "who", "code", "name"))
    drug_start, drug_end = (
        None if entry.get(key) in (None, "") else offset(entry[key]) for key in ("drug_start", "drug_end")
    )
    given = entry.get("confidence") not in (None, "")
    origin = MODEL if origin == MODEL else origin_of(entry.get("origin") or (given and MODEL))
    return Statement(
        offset(entry["start"]), offset(entry["end"]), drug, kind.strip(), drug_start, drug_end,
        who.strip().casefold() or SELF, bool(flag(entry, "overall")), bool(flag(entry, "stopped")), code.strip(),
        name.strip(), origin, confidence(entry["confidence"]) if given and origin == MODEL else 1.0,
    )  # fmt: skip


def parse_check(entry: Any) -> SignedCheck:
    if not isinstance(entry, dict) or not (entry.get("seen") or entry.get("right")):
        raise UserError('Write a check as {"seen": a statement or null, "right": a statement or null, "by": a name}.')
    seen, right = (parse_statement(entry[key], IMPORTED) if entry.get(key) else None for key in ("seen", "right"))
    right = right and replace(right, origin=IMPORTED, confidence=1.0)
    return SignedCheck(Check(seen, right), cell_text(entry.get("by")).strip(), cell_text(entry.get("created"))[:40])


def confidence(cell: Any) -> float:
    try:
        if 0 <= (value := float(cell_text(cell).replace(",", "."))) <= 1:
            return value
    except ValueError:
        pass
    raise UserError(f"“{cell_text(cell)[:20]}” is not a confidence. Write a number from 0 to 1.")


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
