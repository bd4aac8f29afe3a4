"""What an import read, changed, skipped and stored."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from medlabel.formats.account import Account

COUNTS = {
    "added": "Posts added",
    "known": "Posts already in the project",
    "duplicates": "Duplicates of another post's text",
    "annotations": "Annotations added",
    "spans": "Spans added",
    "suggestions": "Posts with a model's suggestions",
}


@dataclass
class Report(Account):
    counts: Counter[str] = field(default_factory=Counter)

    def as_json(self) -> dict[str, Any]:
        return {**{key: self.counts[key] for key in COUNTS}, **super().as_json()}


def figures(report: Mapping[str, Any]) -> list[tuple[str, int]]:
    """Return the counts worth showing, each with its title."""
    counts = [(title, report[key]) for key, title in COUNTS.items() if report[key] or key == "added"]
    masked = [(f"{kind.capitalize()} masked", count) for kind, count in report["masked"].items()]
    return counts + masked + [("Bad rows skipped", report["bad_rows"])] * bool(report["bad_rows"])
