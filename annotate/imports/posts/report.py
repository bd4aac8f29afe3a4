"""What an import read, changed, skipped and stored."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from medlabel.formats.account import Account
from medlabel.formats.options import ENCODINGS, FORMATS

COUNTS = {
    "added": "Posts added",
    "known": "Posts already in the project",
    "duplicates": "Duplicates of another post's text",
    "annotations": "Annotations added",
    "spans": "Spans added",
    "statements": "Statements added",
    "checks": "Checks added",
    "suggestions": "Posts with a model's suggestions",
}


@dataclass
class ImportReport(Account):
    counts: Counter[str] = field(default_factory=Counter)

    def as_json(self) -> dict[str, Any]:
        return {**{key: self.counts[key] for key in COUNTS}, **super().as_json()}


def figures(report: Mapping[str, Any]) -> list[tuple[str, int]]:
    """Return the counts worth showing, each with its title."""
    counts = [(title, report[key]) for key, title in COUNTS.items() if report.get(key) or key == "added"]
    masked = [(f"{kind.capitalize()} masked", count) for kind, count in report["masked"].items()]
    return counts + masked + [("Bad rows skipped", report["bad_rows"])] * bool(report["bad_rows"])


def row_summary(report: Mapping[str, Any]) -> str:
    """Say what became of the rows."""
    rows = report["rows"]
    fates = {"posts": "read as posts", "merged": "merged into those", "skipped": "skipped", "bad": "bad"}
    parts = [f"{rows[key]:,} {fate}" for key, fate in fates.items() if rows[key] or key == "posts"]
    return f"Rows: {rows['read']:,} in all; {', '.join(parts)}."


def how_read(file: Mapping[str, Any]) -> str:
    parts = [FORMATS.get(file["format"], file["format"]), ENCODINGS.get(file["encoding"], file["encoding"])]
    parts += [
        file["sheet"] and f"sheet “{file['sheet']}”",
        file["header_row"] and f"header in row {file['header_row']}",
    ]
    return "; ".join(filter(None, parts))
