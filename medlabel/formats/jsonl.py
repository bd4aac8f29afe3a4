"""Write JSONL: one line for each post, or for each annotation of it."""

from collections.abc import Iterable, Iterator
from typing import Any

import orjson

from medlabel.formats import credit
from medlabel.formats.records import Record, details

# Legal inside a JSON string, but taken for line ends by Python's splitlines and so by many readers.
_BREAKS = [(character.encode(), b"\\u%04x" % ord(character)) for character in "\x85\u2028\u2029"]


def as_json(record: Record) -> dict[str, Any]:
    result: dict[str, Any] = {"id": record.id, "text": record.text}
    if record.spans is not None:
        result["label"] = [span.mark for span in record.spans]
        if coded := concepts(record):
            result["concepts"] = coded
    if record.statements is not None:
        result["statements"] = [each.as_json() for each in record.statements]
    if record.spans is not None or record.statements is not None or record.by_model:
        result |= credit.written(record)
    if record.checks:
        result["checks"] = [check.as_json() for check in record.checks]
    result |= details(record)
    for key, value in record.extra.items():
        result.setdefault(key, value)
    return result


def concepts(record: Record) -> list[tuple[int, int, str, str]]:
    return [(s.start, s.end, s.code, record.names.get(s.code, "")) for s in record.spans or () if s.code]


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
