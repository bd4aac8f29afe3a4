"""The account of a reading: what became of every row and column of the files."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import Any

from medlabel.formats.records import Record

LISTED_PROBLEMS = 1000
LISTED_PLACES = 5
LISTED_CLASSES = 100
LISTED_FILES = 100

EMPTY = "Empty rows skipped"

# What a column can be used as, besides one of the record's FIELDS.
LABELS, KEPT, LEFT_OUT = "labels", "kept", "left out"


@dataclass(frozen=True, slots=True)
class Problem:
    """Why a row, or with row 0 a whole file, cannot be imported."""

    file: str
    row: int | str
    message: str

    def __str__(self) -> str:
        return f"{place(self.file, self.row)}: {self.message}" if self.row else self.message


@dataclass(frozen=True, slots=True)
class Notice:
    """Something that was changed or passed over. Notices with the same message are counted together."""

    file: str
    row: int | str
    message: str


@dataclass(frozen=True, slots=True)
class Skipped(Notice):
    """A row that gives no post, and why."""


@dataclass(frozen=True)
class Column:
    name: str  # a nested one is dotted, as in "user.screen_name"
    use: str  # one of FIELDS, or LABELS, KEPT or LEFT_OUT
    why: str = ""  # it is left out. Naming it in `ReadOptions.keep` keeps it.


@dataclass
class FileAccount:
    """How one file was read. A column that only later rows have is added when it is met."""

    name: str
    format: str = ""
    encoding: str = ""
    sheet: str = ""
    sheets: list[str] = field(default_factory=list)
    header_row: int = 0
    columns: list[Column] = field(default_factory=list)
    chosen: dict[str, str] = field(default_factory=dict)  # as `ReadOptions.columns` would say it


Item = Record | Problem | Notice | FileAccount


@dataclass
class Account:
    """Each row that was read became a post, was merged into one, was skipped or is bad."""

    files: list[FileAccount] = field(default_factory=list)
    rows: int = 0  # good ones
    posts: int = 0
    skipped_rows: int = 0  # each has a notice, which says why
    bad_rows: int = 0
    problems: list[Problem] = field(default_factory=list)
    notices: dict[str, dict[str, Any]] = field(default_factory=dict)
    masked: Counter[str] = field(default_factory=Counter)
    classes: Counter[str] = field(default_factory=Counter)  # spans, by the class that the files give them
    foreign_classes: Counter[str] = field(default_factory=Counter)  # those that are not ours, mapped or not
    foreign_kinds: Counter[str] = field(default_factory=Counter)  # the same, for types of relation
    ambiguous_dates: bool = False  # the user must say whether days or months come first
    whole: bool = False  # whether the files were read to their end

    def notice(self, notice: Notice, count: int = 1) -> None:
        self.skipped_rows += isinstance(notice, Skipped)
        entry = self.notices.setdefault(notice.message, {"message": notice.message, "count": 0, "places": []})
        entry["count"] += count
        places = entry["places"]
        if len(places) < LISTED_PLACES and (where := place(notice.file, notice.row)) and where not in places:
            places.append(where)

    def problem(self, problem: Problem) -> None:
        self.bad_rows += 1
        if len(self.problems) < LISTED_PROBLEMS:
            self.problems.append(problem)

    def as_json(self) -> dict[str, Any]:
        return {
            "rows": {
                "read": self.rows + self.skipped_rows + self.bad_rows,
                "posts": self.posts,
                "merged": max(self.rows - self.posts, 0),
                "skipped": self.skipped_rows,
                "bad": self.bad_rows,
            },
            "files": [asdict(file) for file in self.files[:LISTED_FILES]],
            "masked": dict(self.masked),
            "classes": dict(self.classes.most_common(LISTED_CLASSES)),
            "foreign_classes": dict(self.foreign_classes.most_common(LISTED_CLASSES)),
            "foreign_kinds": dict(self.foreign_kinds.most_common(LISTED_CLASSES)),
            "notices": list(self.notices.values()),
            "bad_rows": self.bad_rows,
            "problems": list(map(str, self.problems)),
        }


def place(file: str, row: int | str) -> str:
    if isinstance(row, str):
        return f"{file}/{row}" if file else row
    return f"{file}, row {row}" if row else file
