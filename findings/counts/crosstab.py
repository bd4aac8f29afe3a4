"""One table with the values of a kept column side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from findings.counts.findings import Findings
from findings.counts.query import BY_WHO
from findings.counts.rows import Row, distinct, grouped
from findings.counts.selection import NO_ORGAN
from findings.mentions.models import DOSE, NAMED

MOST_ROWS = 20


@dataclass(frozen=True)
class Splittable:
    title: str
    table: str  # a method of Findings
    kind: str = ""
    of_one_drug: bool = False
    stopped: bool = False


SPLITTABLE = {
    "side-effects": Splittable("Side effects", "findings", "side_effect"),
    "improved": Splittable("Symptoms that improved", "findings", "improved"),
    "worsened": Splittable("Symptoms that got worse", "findings", "worsened"),
    "no-effect": Splittable("Symptoms that were not helped", "findings", "no_effect"),
    "indications": Splittable("What it is taken for", "findings", "indication"),
    "benefits": Splittable("Welcome side effects", "findings", "benefit"),
    "stops": Splittable("Why people stop", "stops", stopped=True),
    "serious": Splittable("Serious events", "serious"),
    "drugs": Splittable("Posts about each drug", "drugs", NAMED),
    "doses": Splittable("Doses named", "doses", DOSE, of_one_drug=True),
    "trend": Splittable("Posts over time", "trend", NAMED, of_one_drug=True),
}
_KEYS = ("drug", "effect", "kind", "dose", "period")


@dataclass(frozen=True)
class SplitCell:
    filters: dict[str, Any]  # those of the sentences behind it
    posts: int
    confirmed: int
    total: int  # the posts with this value that are about the row's drug; or about any, in the table of drugs
    estimate: Row | None = None  # from an audit


@dataclass(frozen=True)
class Crosstab:
    columns: list[tuple[str, int]]  # each value, with its number of posts
    rows: list[tuple[Row, list[SplitCell]]]
    more: bool  # the table has further rows


def crosstab(findings: Findings, choice: Splittable) -> Crosstab:
    whole = findings.narrowed(value=None, kind=(choice.kind,) * (choice.table == "findings"), stopped=choice.stopped)
    whole = whole.narrowed(organs=False) if choice.table == "serious" else whole
    first = list(getattr(whole, choice.table)()[: MOST_ROWS + 1])
    rows, values = first[:MOST_ROWS], whole.split_values()
    columns, totals = [], []
    for value in values:
        part = whole.narrowed(value=value)
        drugs = {row["drug"] for row in rows if "drug" in row}
        found = {_key(row): row for row in _rows_like(part, choice, rows)}
        about = part.drug_posts(drugs)
        totals.append(_posts_in(part) if part.query.drug is None else about[part.query.drug])
        column = []
        for row in rows:
            own = found.get(_key(row), {})
            total = about.get(row["drug"], 0) if "effect" in row else totals[-1]
            column.append(
                SplitCell(
                    _filters(part, choice, row),
                    own.get("posts", 0),
                    own.get("confirmed") or own.get("confirmed_posts", 0),
                    total,
                )
            )
        columns.append(column)
    cells = [(row, [column[at] for column in columns]) for at, row in enumerate(rows)]
    return Crosstab(list(zip(values, totals, strict=True)), cells, len(first) > MOST_ROWS)


def _posts_in(part: Findings) -> int:
    """A column's value belongs to a post, but whose experience it is belongs to what the post says of a drug."""
    if part.query.split == BY_WHO:
        return part.of_drug(NAMED).aggregate(posts=distinct("post"))["posts"]
    return len(part.passing_posts())


def _rows_like(part: Findings, choice: Splittable, rows: list[Row]) -> Sequence[Row]:
    """Count only the posts, and only for these rows, as there is a query for each value."""
    if choice.of_one_drug or not rows:
        return getattr(part, choice.table)() if rows else []
    if choice.table == "drugs":
        mentions, keys = part.of_drug(NAMED), []
    else:
        kinds, effects = {row["kind"] for row in rows}, {row["effect"] for row in rows}
        mentions, keys = part.mentions(*kinds).filter(part.having(effects)), ["kind", part.effect_field]
    if part.query.drug is None:
        mentions, keys = mentions.filter(drug__in={row["drug"] for row in rows}), ["drug", *keys]
    found = [{"drug": part.query.drug} | group for group in grouped(mentions, keys)]
    return [row | {"effect": row["organ"] or NO_ORGAN} if "organ" in row else row for row in found]


def _filters(part: Findings, choice: Splittable, row: Row) -> dict[str, Any]:
    query = part.query
    filters = {"drug": query.drug, "kind": choice.kind, "split": query.split, "value": query.value}
    filters |= {"stopped": "1" if choice.stopped else None, "organs": "1" if query.organs else None}
    return filters | {key: row[key] for key in _KEYS if key in row}


def _key(row: Row) -> tuple[str, ...]:
    return tuple(row[key] for key in _KEYS if key in row)
