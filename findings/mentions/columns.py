"""The values of kept columns by which tables are split."""

import re
from bisect import bisect_right
from collections.abc import Mapping
from typing import Any

MOST_VALUES = 20  # a column with more is not offered

_AGE_COLUMN = re.compile(r"(?<![a-z])age(?![a-z])|(?<=[a-z])Age\b|\bA[Gg][Ee](?![a-z])")
_YEARS = re.compile(r"(\d{1,3})(?:\.\d+)?(?: ?(?:y|yo|yrs?|years?(?: old)?))?", re.IGNORECASE)
_BAND_STARTS = (0, 18, 30, 45, 60, 75)
_BANDS = ("0–17", "18–29", "30–44", "45–59", "60–74", "75 or over")
_SEXES = {"f": "female", "woman": "female", "m": "male", "man": "male"}
_NOTHING = {"", "n/a", "na", "nan", "null", "none", "unknown", "-"}


def column_values(extra: Mapping[str, Any] | None) -> dict[str, str]:
    """Return a post's short values in one spelling, with an age as its band."""
    values = {column: _value(column, raw) for column, raw in (extra or {}).items() if len(column) <= 255}
    return {column: value for column, value in values.items() if value not in _NOTHING and len(value) <= 64}


def _value(column: str, raw: Any) -> str:
    if not isinstance(raw, str | int | float):
        return ""
    value = re.sub(r"^(\d+)\.0+$", r"\1", " ".join(str(raw).lower().split()))
    if _AGE_COLUMN.search(column) and (years := _YEARS.fullmatch(value)):
        return _BANDS[bisect_right(_BAND_STARTS, int(years[1])) - 1]
    return _SEXES.get(value, value) if column.lower().endswith(("sex", "gender")) else value
