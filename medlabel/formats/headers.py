"""Which row of a table names its columns."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

MAX_TITLES = 5  # rows above the header that are as wide as the table

_NOT_A_NAME = re.compile(r"[\d\W]+|.*\w[.!]|(\S+\s+){5}.*", re.DOTALL)  # a number, a date or a sentence
# What the lines above a table often tell, as in "Source;WebMD".
_FACTS = frozenset({"source", "site", "forum", "platform", "website", "subreddit", "date", "created", "author"})


@dataclass(frozen=True)
class Header:
    at: int  # its key among the rows
    names: int  # how many of its cells are expected names
    fits: bool  # whether it is as wide as the table, and all its cells could be names


@lru_cache(maxsize=4096)
def column_name(typed: str) -> str:
    """Return the one spelling of a column's name: “Post ID ” is `post_id`."""
    return re.sub(r"[\s_-]+", "_", typed.strip().casefold())


def known_names(cells: Sequence[str], expected: Collection[str]) -> set[tuple[int, str]]:
    """Return the place and the name of each cell that spells an expected column."""
    return {(at, name) for at, cell in enumerate(cells) if len(cell) < 100 and (name := column_name(cell)) in expected}


def find_header(rows: Mapping[int, Sequence[str]], expected: Collection[str]) -> Header:
    """Find the header among the first rows that hold something.

    The rows above it are dropped as a title, so a cell such as “comment” or “forum” in the data must not pass for one.
    """
    filled = {key: [cell.strip() for cell in cells if cell.strip()] for key, cells in rows.items()}
    widths = {key: max(at for at, cell in enumerate(cells, 1) if cell.strip()) for key, cells in rows.items()}
    usual = max(Counter(widths.values()).items(), key=lambda pair: (pair[1], pair[0]))[0]
    wide = [key for key in rows if widths[key] >= usual]
    keys = [key for key in rows if len(wide) <= MAX_TITLES or key <= wide[MAX_TITLES]]
    uses = Counter(name for cells in set(map(tuple, rows.values())) for name in known_names(cells, expected))
    fits = {key: key in wide and not any(map(_NOT_A_NAME.fullmatch, filled[key])) for key in keys}

    def names(key: int) -> int:
        count = sum(uses[name] == 1 for name in known_names(rows[key], expected))  # a value comes again below
        return min(count, 1) if any(cell.count(" ") > 3 for cell in rows[key]) else count  # prose is likely a post

    def is_title(key: int) -> bool:
        """A row with fewer than two names is a title if it is narrow or states a fact, and a fitter row follows."""
        is_fact = len(filled[key]) == 2 and column_name(filled[key][0].rstrip(":")) in _FACTS
        below = (other for other in keys if other > key and fits[other])
        return names(key) < 2 and (is_fact or key not in wide) and any(heads_data(other) for other in below)

    def heads_data(key: int) -> bool:
        below = [cells for other, cells in filled.items() if other > key]
        return bool(names(key)) or 2 * sum(any(map(_NOT_A_NAME.fullmatch, cells)) for cells in below) > len(below)

    candidates = [key for key in keys if not is_title(key)]
    top = max(candidates, key=lambda key: (names(key), bool(names(key)) and fits[key], key in wide))
    return Header(top, names(top) or len(known_names(rows[top], expected)), fits[top])
