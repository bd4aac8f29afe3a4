"""Write JSONL, ours and doccano's: one line for each post, or for each annotation of it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import orjson

from annotate.formats.offsets import to_utf16
from annotate.formats.records import Record, credit, details

# Legal inside a JSON string, but taken for line ends by Python's splitlines and so by many readers.
_BREAKS = [(character.encode(), b"\\u%04x" % ord(character)) for character in "\x85\u2028\u2029"]


def as_json(record: Record) -> dict[str, Any]:
    result: dict[str, Any] = {"id": record.id, "text": record.text}
    if record.spans is not None:
        result["label"] = [span[:3] for span in record.spans]
        result |= credit(record)
        if concepts := [(s.start, s.end, s.code, record.names.get(s.code, "")) for s in record.spans if s.code]:
            result["concepts"] = concepts
    elif record.by_model:
        result |= credit(record)
    result |= details(record)
    for key, value in record.extra.items():
        result.setdefault(key, value)
    return result


def dumped(value: Any) -> bytes:
    data = orjson.dumps(value, option=orjson.OPT_APPEND_NEWLINE)
    if not data.isascii():
        for character, escape in _BREAKS:
            data = data.replace(character, escape)
    return data


def line(record: Record) -> bytes:
    return dumped(as_json(record))


def write(records: Iterable[Record]) -> Iterator[bytes]:
    return map(line, records)


def write_doccano(records: Iterable[Record]) -> Iterator[bytes]:
    """doccano keeps the keys that it does not know and exports them again, so `offsets` and `done` come back."""
    for record in records:
        shifted = replace(record, spans=to_utf16(record.text, record.spans or []))
        yield dumped(as_json(shifted) | {"offsets": "utf-16", "done": record.spans is not None})
