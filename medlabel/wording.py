"""Numbers, dates and lists as they are written in a sentence."""

import datetime
from collections.abc import Sequence


def plural(number: int, noun: str) -> str:
    """Return “1 post” or “1,200 posts”."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(share: float) -> str:
    """Give a small share one decimal, and never show one that is above nothing as 0%."""
    return "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}" if 0 < share < 0.0995 else f"{share:.0%}"


def listed(items: Sequence[str]) -> str:
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else "".join(items)


def day(date: datetime.date) -> str:
    return f"{date.day} {date:%B %Y}"


def points(difference: float, low: float, high: float, of: str) -> str:
    """Return a difference of two shares as “+1.2 points of F1 (95% interval -0.3 to +2.7)”."""
    return f"{100 * difference:+.1f} points of {of} (95% interval {100 * low:+.1f} to {100 * high:+.1f})"
