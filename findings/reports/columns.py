"""The columns that the report's tables of findings share."""

from collections.abc import Sequence

from django.contrib.humanize.templatetags.humanize import intcomma
from django.utils.text import slugify

from findings.audits.results import ESTIMATE_KEYS
from findings.counts.rows import Row
from findings.reports.document import Cell, Column
from medlabel.text.statements import KINDS
from medlabel.wording import percent

EFFECT = Column(
    "Effect", ["effect", "code"], lambda row: ("{}" if row["coded"] else "“{}”").format(row["effect"]), False
)
KIND = Column("Kind", ["kind"], lambda row: KINDS[row["kind"]].replace(" ", "\N{NO-BREAK SPACE}"), number=False)


def file_name(drug: str, table: str) -> str:
    return slugify(f"{drug.replace('/', ' ')[:40]} {table[:40]}")


def people_column(rows: Sequence[Row]) -> list[Column]:
    return [Column("People", ["people"])] * any(row.get("people") for row in rows)


def count_columns(rows: Sequence[Row]) -> list[Column]:
    counted = [Column("Counted", ["posts"]), *people_column(rows), Column("Confirmed", ["confirmed"])]
    if not any("estimate" in row for row in rows):
        return counted
    return [*counted, Column("Estimate", ESTIMATE_KEYS[:3], estimate_cell), Column("Share", ESTIMATE_KEYS[3:7], _share)]


def estimate_cell(row: Row) -> Cell:
    if "estimate" not in row:
        return Cell("–")
    return Cell(intcomma(row["estimate"]), f"{intcomma(row['low'])}–{intcomma(row['high'])}")


def _share(row: Row) -> Cell:
    if "estimate" not in row:
        return Cell("–")
    return Cell(percent(row["share"]), f"{percent(row['share_low'])}–{percent(row['share_high'])}")
