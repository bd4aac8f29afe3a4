"""What an import read, changed, skipped and stored."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from medlabel.formats.records import Notice, Problem, place

LISTED_PROBLEMS = 1000
LISTED_PLACES = 5
LISTED_CLASSES = 100

COUNTS = {
    "added": "Posts added",
    "known": "Posts already in the project",
    "duplicates": "Duplicates of another post's text",
    "annotations": "Annotations added",
    "spans": "Spans added",
    "suggestions": "Posts with a model's suggestions",
}


@dataclass
class Report:
    counts: Counter[str] = field(default_factory=Counter)
    masked: Counter[str] = field(default_factory=Counter)
    classes: Counter[str] = field(default_factory=Counter)  # spans, by the class that the files give them
    notices: dict[str, dict[str, Any]] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    bad_rows: int = 0

    def notice(self, notice: Notice, count: int = 1) -> None:
        entry = self.notices.setdefault(notice.message, {"message": notice.message, "count": 0, "places": []})
        entry["count"] += count
        where = place(notice.file, notice.row)
        if where and len(entry["places"]) < LISTED_PLACES and where not in entry["places"]:
            entry["places"].append(where)

    def problem(self, problem: Problem) -> None:
        self.bad_rows += 1
        if len(self.problems) < LISTED_PROBLEMS:
            self.problems.append(problem)

    def as_json(self) -> dict[str, Any]:
        return {
            **{key: self.counts[key] for key in COUNTS},
            "masked": dict(self.masked),
            "classes": dict(self.classes.most_common(LISTED_CLASSES)),
            "notices": list(self.notices.values()),
            "bad_rows": self.bad_rows,
            "problems": list(map(str, self.problems)),
        }


def figures(report: Mapping[str, Any]) -> list[tuple[str, int]]:
    """Return the counts worth showing, each with its title."""
    counts = [(title, report[key]) for key, title in COUNTS.items() if report[key] or key == "added"]
    masked = [(f"{kind.capitalize()} masked", count) for kind, count in report["masked"].items()]
    return counts + masked + [("Bad rows skipped", report["bad_rows"])] * bool(report["bad_rows"])
