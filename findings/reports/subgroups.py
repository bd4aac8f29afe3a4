"""The report's split tables, with their small cells hidden."""

from collections.abc import Sequence
from functools import partial

from findings.audits.results import ESTIMATE_KEYS, Estimator
from findings.counts.findings import Findings
from findings.counts.query import BY_WHO
from findings.counts.rows import Row
from findings.reports.document import EFFECT, ReportCell, ReportColumn, ReportTable, Text, estimate_cell, file_name
from findings.reports.study import MAX_SPLIT_VALUES, SMALL_CELL, Study
from medlabel.text.statements import OTHER, SELF

_HIDDEN = "hidden"
_WHO = {SELF: "The writer", OTHER: "Someone they know"}


def hidden_cells(counts: Sequence[int]) -> set[int]:
    """Return the places of a row's small cells. If there is just one, the next goes too, or the total would give it."""
    ranked = sorted(range(len(counts)), key=counts.__getitem__)
    small = sum(count < SMALL_CELL for count in counts)
    return set(ranked[: 2 if small == 1 else small])


def split_table(study: Study, chosen: Findings, column: str, harms: Sequence[Row]) -> ReportTable | Text | None:
    drug, hides = chosen.query.drug or "", not study.options.small_cells
    parts = {
        value: chosen.narrowed(split=column, value=value) for value in chosen.narrowed(split=column).split_values()
    }
    totals = {value: part.drug_posts()[drug] for value, part in parts.items()}
    # A rare value can identify a writer even with its counts hidden.
    enough = [value for value in parts if totals[value] >= (SMALL_CELL if hides else 1)]
    values = sorted(sorted(enough, key=lambda value: -totals[value])[:MAX_SPLIT_VALUES], key=enough.index)
    if not harms or not values or (len(values) < 2 and not study.options.splits):
        return None
    titles = [_WHO[value] if column == BY_WHO else value or "Not given" for value in values]
    effects, cells = [row["effect"] for row in harms], dict[tuple[object, str], Row]()
    for value in values:
        found = [row for row in parts[value].findings("side_effect") if row["effect"] in effects]
        Estimator(parts[value], study.estimator.audits).add_to(found)
        cells |= {(row["effect"], value): row for row in found}
    title = "Posts with any statement" if column == BY_WHO else "All posts"
    everyone = {"effect": title, "code": "", "coded": True, "posts": study.posts_about(drug)}
    cells |= {(everyone["effect"], value): {"posts": totals[value]} for value in values}
    rows = []
    for whole in (everyone, *harms):
        own = [cells.get((whole["effect"], value), {"posts": 0}) for value in values]
        counts = [min(cell[key] for key in ("posts", "estimate") if key in cell) for cell in own]
        unshown = whole["posts"] - sum(cell["posts"] for cell in own)  # the posts of values that have no column
        hidden = hidden_cells(counts + [unshown] * (unshown > 0)) if hides else set()
        row = {key: whole[key] for key in ("effect", "code", "coded")}
        for at, (title, cell) in enumerate(zip(titles, own, strict=True)):
            shown: Row = {"posts": _HIDDEN} if at in hidden else cell
            if hides and shown.get("low", SMALL_CELL) < SMALL_CELL:  # it may be the number of confirmed posts
                shown = shown | {"low": f"<{SMALL_CELL}"}
            row |= {f"{title}: {key}": shown.get(key) for key in ("posts", *ESTIMATE_KEYS[:3])}
        rows.append(row)
    by = "whose experience it is" if column == BY_WHO else column
    if all(row[f"{title}: posts"] == _HIDDEN for row in rows[1:] for title in titles):
        return Text(f"The side effects of {drug} are too few to split by {by} without a count under {SMALL_CELL}.")
    audited = any("estimate" in cell for cell in cells.values())
    keys = ("posts", *ESTIMATE_KEYS[:3]) if audited else ("posts",)
    columns = [
        ReportColumn(title, [f"{title}: {key}" for key in keys], partial(_split_cell, title)) for title in titles
    ]
    note = (
        "Estimated posts, with 95% intervals; a number without one is an unchecked count."
        if audited
        else "Counted posts, unchecked."
    )
    if hides:
        note += f" Cells under {SMALL_CELL} are hidden, and so is a second cell where the total would give one away."
    if len(values) < sum(map(bool, totals.values())):
        note += " The rarest values have no column."
    return ReportTable(
        file_name(drug, f"by {column}"), f"Side effects of {drug}, by {by}.", [EFFECT, *columns], rows, note
    )


def _split_cell(title: str, row: Row) -> ReportCell:
    cell = {key: row[f"{title}: {key}"] for key in ("posts", *ESTIMATE_KEYS[:3])}
    if cell["posts"] == _HIDDEN:
        return ReportCell(_HIDDEN)
    return ReportCell(f"{cell['posts']:,}") if cell["estimate"] is None else estimate_cell(cell)
