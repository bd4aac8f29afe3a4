"""The parts that a report is made of. One template lays them all out."""

import base64
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from django.contrib.humanize.templatetags.humanize import intcomma
from django.utils.text import slugify

from findings.audits.results import ESTIMATE_KEYS
from findings.counts.rows import Row
from medlabel.formats.tables import csv_chunks
from medlabel.text.statements import KINDS
from medlabel.wording import percent


@dataclass(frozen=True)
class ReportCell:
    text: str
    aside: str = ""  # in smaller type, as an interval is


@dataclass(frozen=True)
class ReportColumn:
    title: str  # blank for one that only the CSV has
    keys: Sequence[str]  # its columns in the CSV
    show: Callable[[Row], str | ReportCell] | None = None  # by default the first key's value
    number: bool = True

    def cell(self, row: Row) -> ReportCell:
        value = self.show(row) if self.show else row.get(self.keys[0])
        if isinstance(value, ReportCell):
            return value
        return ReportCell("–" if value is None else f"{value:,}" if isinstance(value, int) else value)


def words(title: str, key: str) -> ReportColumn:
    return ReportColumn(title, [key], number=False)


@dataclass
class ReportTable:
    name: str  # of its CSV file
    caption: str
    columns: Sequence[ReportColumn]
    rows: Sequence[Row]
    note: str = ""
    most: int | None = None  # rows on the page; the CSV has them all
    number: int = 0
    template = "reports/table.html"

    @property
    def shown_columns(self) -> list[ReportColumn]:
        return [column for column in self.columns if column.title]

    @property
    def shown_rows(self) -> Iterator[tuple[bool, list[tuple[ReportCell, bool]]]]:
        """Whether each row is bold, and its cells with whether each is a number."""
        for row in self.rows[: self.most]:
            yield bool(row.get("signal")), [(column.cell(row), column.number) for column in self.shown_columns]

    @property
    def further_rows(self) -> int:
        return len(self.rows) - len(self.rows[: self.most])

    @property
    def file_name(self) -> str:
        return f"table-{self.number:02}-{self.name}.csv"

    @cached_property
    def csv(self) -> str:
        keys = [key for column in self.columns for key in column.keys]
        return b"".join(csv_chunks(keys, ([row.get(key) for key in keys] for row in self.rows))).decode()

    @property
    def csv_link(self) -> str:
        return "data:text/csv;charset=utf-8;base64," + base64.b64encode(self.csv.encode()).decode()


@dataclass
class Chart:
    svg: str
    caption: str
    number: int = 0
    template = "reports/chart.html"


@dataclass(frozen=True)
class Stage:
    """A box in the flow of posts, and what leaves the flow after it."""

    posts: int
    title: str
    leaving: Sequence[tuple[str, int]] = ()


@dataclass
class Flow:
    stages: Sequence[Stage]
    table: ReportTable  # the same as rows, for its CSV
    number: int = 0
    template = "reports/flow.html"


@dataclass(frozen=True)
class Text:
    text: str
    style: str = ""  # "missing" for what the authors have yet to write, "caution" or "methods"
    template = "reports/text.html"


@dataclass(frozen=True)
class Points:
    points: Sequence[tuple[str, str]]  # each a few bold words and a sentence
    template = "reports/points.html"


@dataclass(frozen=True)
class Quotes:
    quotes: Sequence[tuple[str, str]]  # each a sentence and what it is an example of
    template = "reports/quotes.html"


@dataclass(frozen=True)
class Heading:
    text: str
    template = "reports/heading.html"


Block = ReportTable | Chart | Flow | Text | Points | Quotes | Heading


@dataclass(frozen=True)
class Section:
    title: str
    blocks: list[Block] = field(default_factory=list)


def numbered_tables(sections: Sequence[Section]) -> list[ReportTable]:
    """Number the tables and the figures, and return every table that has a CSV."""
    blocks: list[Any] = [block for section in sections for block in section.blocks]
    for kinds in (ReportTable, Chart | Flow):
        for number, block in enumerate((each for each in blocks if isinstance(each, kinds)), 1):
            block.number = number
    return [
        block.table if isinstance(block, Flow) else block for block in blocks if isinstance(block, ReportTable | Flow)
    ]


EFFECT = ReportColumn(
    "Effect", ["effect", "code"], lambda row: ("{}" if row["coded"] else "“{}”").format(row["effect"]), False
)
KIND = ReportColumn("Kind", ["kind"], lambda row: KINDS[row["kind"]].replace(" ", "\N{NO-BREAK SPACE}"), number=False)


def file_name(drug: str, table: str) -> str:
    return slugify(f"{drug.replace('/', ' ')[:40]} {table[:40]}")


def people_column(rows: Sequence[Row]) -> list[ReportColumn]:
    return [ReportColumn("People", ["people"])] * any(row.get("people") for row in rows)


def count_columns(rows: Sequence[Row]) -> list[ReportColumn]:
    counted = [ReportColumn("Counted", ["posts"]), *people_column(rows), ReportColumn("Confirmed", ["confirmed"])]
    if not any("estimate" in row for row in rows):
        return counted
    return [
        *counted,
        ReportColumn("Estimate", ESTIMATE_KEYS[:3], estimate_cell),
        ReportColumn("Share", ESTIMATE_KEYS[3:7], _share),
    ]


def estimate_cell(row: Row) -> ReportCell:
    if "estimate" not in row:
        return ReportCell("–")
    if row.get("exact"):
        return ReportCell(intcomma(row["estimate"]))
    return ReportCell(intcomma(row["estimate"]), f"{intcomma(row['low'])}–{intcomma(row['high'])}")


def _share(row: Row) -> ReportCell:
    if "estimate" not in row:
        return ReportCell("–")
    if row.get("exact"):
        return ReportCell(percent(row["share"]))
    return ReportCell(percent(row["share"]), f"{percent(row['share_low'])}–{percent(row['share_high'])}")
