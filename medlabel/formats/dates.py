"""Dates as people and programs write them."""

import re
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from medlabel.errors import UserError

DAY_FIRST, MONTH_FIRST = ORDERS = ("day-first", "month-first")

_NONE = frozenset({"", "-", "?", "na", "n/a", "#n/a", "nan", "nat", "none", "null", "unknown"})
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)(?:[-/.](\d\d?))?(?:[ T].*)?|(\d{4})(\d\d)(\d\d)")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)(?:[ T,].*)?")
_YEAR = re.compile(r"(?:(\d\d?)[-/. ])?((?:19|20)\d\d)(?:\.0)?")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = f"({'|'.join(_MONTHS)})"
_MONTH_AND_YEAR = re.compile(rf"{_MONTH}[a-z]*(?:[-/]| ?['’])(\d\d)", re.IGNORECASE)  # as Excel shows a month
_TWITTER = re.compile(rf"\w{{3}} {_MONTH} (\d\d) [\d:]{{8}} \+0000 (\d{{4}})", re.IGNORECASE)  # dateutil is slow
_EXCEL_ZERO = date(1899, 12, 30)


class Readings(NamedTuple):
    """A date in ISO form under each order, or None under one in which it is no date."""

    day_first: str | None
    month_first: str | None


@lru_cache(maxsize=4096)
def readings(typed: str) -> Readings:
    """Only the rest of its column can tell whether 01/02/2024 is in January or February."""
    if typed.casefold() in _NONE:
        return Readings("", "")
    if match := _YEAR_LAST.fullmatch(typed):
        first, second, year = map(int, match.groups())
        both = Readings(_iso(year, second, first), _iso(year, first, second))
    else:
        both = Readings(day := _unambiguous(typed), day)
    if not any(both):
        raise UserError(f"“{typed[:30]}” is not a date. Write it as 2024-01-31, or choose no date column.")
    return both


def is_plain(typed: str) -> bool:
    """Tell whether a date can be read without the rest of its column."""
    try:
        return len(set(readings(typed))) == 1
    except UserError:
        return False


def _iso(year: int, month: int, day: int) -> str | None:
    try:
        return date(year + (0 if year > 99 else 2000 if year < 69 else 1900), month, day).isoformat()
    except ValueError:
        return None


def _unambiguous(typed: str) -> str | None:
    """A month or a year alone stands for its first day."""
    if match := _YEAR_FIRST.fullmatch(typed):
        year, month, day = [*(int(part) for part in match.groups() if part), 1][:3]
        return _iso(year, month, day)
    if match := _YEAR.fullmatch(typed):
        return _iso(int(match[2]), int(match[1] or 1), 1)
    if match := _MONTH_AND_YEAR.fullmatch(typed):
        return _iso(int(match[2]), _MONTHS.index(match[1].casefold()) + 1, 1)
    if match := _TWITTER.fullmatch(typed):
        return _iso(int(match[3]), _MONTHS.index(match[1].casefold()) + 1, int(match[2]))
    if re.fullmatch(r"[2-6]\d{4}(\.\d+)?", typed):  # a spreadsheet's count of days
        return (_EXCEL_ZERO + timedelta(int(float(typed)))).isoformat()
    if match := re.fullmatch(r"(\d{9,10})(\d{3})?(\.\d+)?", typed):  # Unix time, in seconds or milliseconds
        return datetime.fromtimestamp(int(match[1]), UTC).date().isoformat()
    if len(typed) > 60 or not re.search(_MONTH, typed.casefold()):
        return None
    from dateutil.parser import parse

    try:
        found = parse(typed, default=datetime(1, 1, 1), ignoretz=True)
    except (ValueError, OverflowError):
        return None
    return found.date().isoformat() if found.year > 1 else None
