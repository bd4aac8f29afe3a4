"""Numbers, dates and lists as the report's sentences have them."""

import datetime
from collections.abc import Sequence


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def listed(items: Sequence[str]) -> str:
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else "".join(items)


def day(date: datetime.date) -> str:
    return f"{date.day} {date:%B %Y}"
