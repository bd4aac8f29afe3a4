"""Rows of a Parquet file, a batch at a time."""

import datetime
import decimal
import math
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any

import orjson

from medlabel.errors import UserError
from medlabel.formats import limits
from medlabel.formats.json_rows import Row, json_row

_BATCH = 500


def rows(file: IO[bytes], name: str) -> Iterator[Row]:
    from pyarrow import ArrowException, parquet

    try:
        reader = parquet.ParquetFile(file, buffer_size=limits.MEGABYTE, pre_buffer=False)
        tag_names = _tag_names(reader.schema_arrow.metadata or {})
        number = size = 0
        for batch in reader.iter_batches(_BATCH, use_threads=False):
            size += batch.nbytes  # what the file declares can be far less, since it stores a repeated value once
            if size > limits.MAX_UNPACKED_BYTES:
                raise limits.unpacks_too_far(name, limits.MAX_UNPACKED_BYTES)
            for cells in batch.to_pylist():
                for column, names in tag_names.items():
                    cells[column] = [names.get(tag, tag) for tag in cells.get(column) or ()]
                number += 1
                yield json_row(number, _as_json(cells))
    except (ArrowException, OSError, ValueError, OverflowError) as error:
        raise UserError(f"{name} cannot be read as Parquet: {error}") from error


def _tag_names(metadata: dict[bytes, bytes]) -> dict[str, dict[int, str]]:
    """Return the names of the numbers in each column of tags, which Hugging Face stores beside the table."""
    found = {}
    with suppress(KeyError, TypeError, AttributeError, ValueError):
        for column, feature in orjson.loads(metadata[b"huggingface"])["info"]["features"].items():
            inner = feature[0] if isinstance(feature, list) else feature.get("feature", {})
            if "names" in inner:
                found[column] = dict(enumerate(inner["names"]))
    return found


def _as_json(value: Any) -> Any:
    match value:
        case str():
            return value.replace("\0", "\ufffd")
        case dict():
            return {key: _as_json(inner) for key, inner in value.items()}
        case list() | tuple():
            return [_as_json(inner) for inner in value]
        case float() if not math.isfinite(value):
            return None
        case bytes():
            return _as_json(value.decode(errors="replace"))
        case datetime.date() | datetime.time():
            return value.isoformat()
        case decimal.Decimal() | datetime.timedelta():
            return str(value)
    return value
