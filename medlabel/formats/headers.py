"""Which row of a table names its columns."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

MAX_TITLES = 5  # rows above the header that are as wide as the table


def column_name(typed: str) -> str:
    """Return the one spelling of a column's name: “Post ID ” is `post_id`."""
    return re.sub(r"[\s_-]+", "_", typed.strip().casefold())


def known_names(cells: Sequence[str], expected: Collection[str]) -> set[tuple[int, str]]:
    """Return the place and the name of each cell that spells an expected column."""
    return {(at, name) for at, cell in enumerate(cells) if len(cell) < 100 and (name := column_name(cell)) in expected}


def find_header(rows: Mapping[int, Sequence[str]], expected: Collection[str]) -> tuple[int, bool]:
    """Return the key of the header among the first rows that hold something, and whether it has an expected name.

    The rows above it are dropped as a title, so a cell such as “comment” or “forum” in the data must not pass for one.
    """
    widths = {key: max(at for at, cell in enumerate(cells, 1) if cell.strip()) for key, cells in rows.items()}
    usual = Counter(widths.values()).most_common(1)[0][0]
    wide = [key for key in rows if widths[key] >= usual]
    uses = Counter(name for cells in set(map(tuple, rows.values())) for name in known_names(cells, expected))
    last = wide[MAX_TITLES] if len(wide) > MAX_TITLES else max(rows)

    def strength(cells: Sequence[str]) -> int:
        count = sum(uses[name] == 1 for name in known_names(cells, expected))  # a value comes again below
        return min(count, 1) if any(cell.count(" ") > 3 for cell in cells) else count  # prose is more likely a post

    names = {key: strength(cells) for key, cells in rows.items() if key <= last}
    # A title, or a line such as "Source, WebMD", may name a column too, but fewer or in a narrower row.
    top = max(names, key=lambda key: (names[key], widths[key] >= usual))
    if names[top]:
        return top, True
    return wide[0], bool(known_names(rows[wide[0]], expected))
