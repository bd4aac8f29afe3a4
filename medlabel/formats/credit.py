"""Who made an annotation and what it covers, written as JSON and read back."""

import zlib
from collections.abc import Mapping
from dataclasses import replace
from itertools import repeat
from typing import Any

from medlabel.formats.labels import confidence, flag, origin_of
from medlabel.formats.records import Record
from medlabel.formats.tables import cell_text
from medlabel.text.spans import MODEL


def written(record: Record) -> dict[str, Any]:
    result: dict[str, Any] = {"annotator": record.annotator} if record.annotator else {}
    origins = [span.origin for span in record.spans or ()]
    if record.by_model:
        result["origin"] = MODEL
    elif len(set(origins)) == 1:
        result["origin"] = origins[0]
    elif origins:
        result["origins"] = origins
    others = {"adjudicated": record.adjudicated, "covers": record.covers, "guessed_codes": record.guessed}
    return result | {key: value for key, value in others.items() if value}


def read(record: Record, cells: Mapping[str, Any]) -> None:
    record.annotator = cell_text(cells.get("annotator")).strip()
    record.adjudicated = bool(flag(cells, "adjudicated"))
    covers, origins, guessed = cells.get("covers"), cells.get("origins"), cells.get("guessed_codes")
    record.covers = tuple(map(cell_text, covers) if isinstance(covers, list) else cell_text(covers).split())
    if record.spans and isinstance(origins, list) and len(origins) == len(record.spans):
        record.spans = [replace(span, origin=origin_of(o)) for span, o in zip(record.spans, origins, strict=True)]
    if record.spans and isinstance(guessed, list):  # a model's choice must not come back as a person's
        record.spans = [replace(span, code="") if at in guessed else span for at, span in enumerate(record.spans)]


def stamped(record: Record) -> dict[str, Any]:
    """Return the credit for a file that goes to another tool, where the labels may be edited."""
    if record.spans is None and record.statements is None:
        return {}
    credit = {**written(record), "stamp": _stamp(record)}
    if record.statements is not None:
        credit |= {"has_statements": True, "has_spans": record.spans is not None}
        if record.by_model:
            credit["confidences"] = [each.confidence for each in record.statements]
    return credit


def restore(record: Record, credit: Mapping[str, Any]) -> bool:
    """Restore the annotator and origins of exported labels that come back unchanged. Edited ones are the editor's."""
    spans = sorted(record.spans or ())
    if credit.get("stamp") != _stamp(record):
        record.spans = [replace(span, code="") for span in spans] if credit.get("guessed_codes") else spans
        return False
    origin = origin_of(credit.get("origin"))
    record.spans = [replace(span, origin=origin) for span in spans] if credit.get("has_spans", True) else None
    record.by_model = origin == MODEL
    if record.statements and record.by_model:
        given = credit.get("confidences")
        confidences = given if isinstance(given, list) and len(given) == len(record.statements) else repeat(1)
        record.statements = [
            replace(each, origin=MODEL, confidence=confidence(value))
            for each, value in zip(record.statements, confidences, strict=False)
        ]
    read(record, credit)
    return True


def _stamp(record: Record) -> str:
    marks: list[Any] = sorted(span.mark for span in record.spans or ())
    marks += sorted((*each.claim, each.who, each.overall, each.stopped) for each in record.statements or ())
    return f"{zlib.crc32(repr(marks).encode()):08x}"
