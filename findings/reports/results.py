"""The report's results: the drugs, a section for each subject, and the serious events."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from django.contrib.humanize.templatetags.humanize import intcomma
from django.db.models import Q
from django.utils.text import slugify

from annotate.models import State
from findings.audits.odds import AUDITED_KEYS, AuditedOdds, ranked
from findings.audits.results import ESTIMATE_KEYS, Estimator
from findings.audits.wording import percent
from findings.counts.findings import OUTCOMES, Findings
from findings.counts.query import BY_WHO
from findings.counts.rows import Row
from findings.mentions.models import OVERALL
from findings.reports.charts import odds_chart, shares_chart
from findings.reports.document import Block, Cell, Chart, Column, Heading, Quotes, Section, Table, Text, words
from findings.reports.study import MAX_SPLIT_VALUES, SMALL_CELL, Study
from findings.reports.wording import listed
from medlabel.text.statements import KINDS, OTHER, SELF
from medlabel.text.tokens import sentences, tokenise

_IN_CSV = 200  # rows
_ON_PAGE = 15
_IN_SHORT_TABLE = 10
_MOST_SERIOUS = 2000
_QUOTED_EFFECTS = 5
_LONGEST_QUOTE = 400
_HIDDEN = "hidden"
_WHO = {SELF: "The writer", OTHER: "Someone they know"}

_EFFECT = Column(
    "Effect", ["effect", "code"], lambda row: ("{}" if row["coded"] else "“{}”").format(row["effect"]), False
)
_KIND = Column("Kind", ["kind"], lambda row: KINDS[row["kind"]].replace(" ", "\N{NO-BREAK SPACE}"), number=False)


def _once(rows_of: Callable[[Study, str], list[Row]]) -> Callable[[Study, str], list[Row]]:
    """The summary, the methods and a drug's section read the same rows."""

    def remembered(study: Study, drug: str) -> list[Row]:
        if (rows_of, drug) not in study.remembered:
            study.remembered[rows_of, drug] = rows_of(study, drug)
        return study.remembered[rows_of, drug]

    return remembered


def drugs_section(study: Study) -> Section:
    rows = [row for row in study.findings.drugs()[:_IN_CSV] if study.names(row["drug"])]
    if not rows:
        return Section("The drugs", [Text("No post names a drug.")])
    groups = [drug for drug in study.subjects if study.findings.rules.group(drug)]
    rows = [*(row for group in groups for row in study.findings.narrowed(drug=group).drugs()), *rows]
    kinds = ["side_effect", *OUTCOMES]
    columns = [words("Drug or group", "drug"), Column("Posts", ["posts"]), *_people(rows)]
    columns += [Column(KINDS[kind].capitalize(), [kind, f"confirmed_{kind}"]) for kind in kinds]
    note = (
        "Posts with at least one statement of each kind, as counted: they are unchecked unless a person confirmed them."
        " A post about two drugs is in both rows."
    )
    return Section("The drugs", [Table("drugs", "The drugs that most posts are about.", columns, rows, note, _ON_PAGE)])


@_once
def side_effects(study: Study, drug: str) -> list[Row]:
    chosen = study.findings.narrowed(drug=drug)
    named = (row for row in chosen.findings("side_effect") if row["effect"] != OVERALL)
    return _ranked(study.printable(chosen, named, _IN_CSV))


def subject_section(study: Study, drug: str) -> Section:
    chosen, harms = study.findings.narrowed(drug=drug), side_effects(study, drug)
    blocks = list(_introduction(study, chosen))
    if harms:
        blocks += [
            Heading("Side effects"),
            Chart(shares_chart(harms[:_ON_PAGE]), f"The side effects of {drug} that are reported most."),
            _findings_table("side-effects", f"Side effects of {drug}.", drug, harms, _ON_PAGE),
            *_quotes(study, chosen, harms[:_QUOTED_EFFECTS]),
        ]
    else:
        blocks.append(Text("No side effect with a concept was found."))
    stops = chosen.narrowed(stopped=True)
    for name, heading, caption, own, kinds in (
        ("outcomes", "Outcomes", f"What got better, got worse or did not change under {drug}.", chosen, OUTCOMES),
        (
            "uses",
            "Uses and benefits",
            f"What people take {drug} for, and welcome effects.",
            chosen,
            ("indication", "benefit"),
        ),
        ("stops", "Why people stop", f"What people stopped or switched {drug} for.", stops, tuple(KINDS)),
    ):
        if rows := _ranked(study.printable(own, own.findings(*kinds), _IN_CSV)):
            blocks += [Heading(heading), _findings_table(name, caption, drug, rows, _IN_SHORT_TABLE, _KIND)]
    tables = [
        table for column in study.splits if (table := _split_table(study, chosen, column, harms[:_IN_SHORT_TABLE]))
    ]
    blocks += [*[Heading("Subgroups")] * bool(tables), *tables, *_odds(study, drug)]
    return Section(drug[:1].upper() + drug[1:], blocks)


def serious_section(study: Study) -> Section:
    """It is of all drugs, since one report of a serious event can matter."""
    chosen = study.findings.narrowed(serious=True)
    found = chosen.serious()
    rows = study.printable(chosen, found, _MOST_SERIOUS)
    for row in rows:
        row["drug"] = row["drug"] if study.names(row["drug"]) else "(an unlisted drug)" if row["drug"] else "(unknown)"
    blocks: list[Block] = []
    if len(found) > len(rows):
        blocks.append(
            Text(f"Serious findings that only the project's Serious events page lists: {len(found) - len(rows):,}.")
        )
    if not rows:
        return Section("Serious events", blocks or [Text("No harm on the project's list of serious events was found.")])
    own = {member for drug in study.subjects for member in study.estimator.members(drug)}
    rows.sort(key=lambda row: row["drug"] not in own)
    columns = [words("Drug", "drug"), _EFFECT, _KIND, *_counts(rows)]
    note = "Every harm on the project's list, with this report's drugs first. None is medically verified."
    return Section("Serious events", [Table("serious-events", "Serious events.", columns, rows, note, 30), *blocks])


def _introduction(study: Study, chosen: Findings) -> Iterator[Block]:
    drug = chosen.query.drug or ""
    totals, part = chosen.drugs()[0], study.estimator.part(drug)
    text = f"Posts about {drug}: {totals['posts']:,}" + (
        f", by {totals['people']:,} people." if totals["people"] else "."
    )
    if chosen.rules.group(drug):
        text += f" The group stands for {', '.join(each for each in chosen.members if each in study.drug_posts)}."
    if part is None:
        yield Text(text)
        yield Text("No audit covers it, so its counts are unchecked, have no interval and may be far off.", "caution")
        return
    yield Text(
        f"{text} The estimates are for the {part.size:,} in the frame of the audit of {part.progress.audit.subject},"
        f" and rest on a random sample of {part.read:,}."
    )
    rows = [
        {"kind": kind, "posts": totals[kind], "confirmed": totals[f"confirmed_{kind}"]}
        | (study.estimator.estimated(drug, kind, None) or {})
        for kind in ("side_effect", *OUTCOMES)
    ]
    caption = f"Posts about {drug} with any statement of each kind."
    yield Table(_file_name(drug, "kinds"), caption, [_KIND, *_counts(rows)], rows)


def _ranked(rows: list[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: (-row.get("estimate", 0), -row["posts"]))


def _file_name(drug: str, table: str) -> str:
    return slugify(f"{drug.replace('/', ' ')[:40]} {table[:40]}")


def _people(rows: Sequence[Row]) -> list[Column]:
    return [Column("People", ["people"])] * any(row.get("people") for row in rows)


def _counts(rows: Sequence[Row]) -> list[Column]:
    counted = [Column("Counted", ["posts"]), *_people(rows), Column("Confirmed", ["confirmed"])]
    if not any("estimate" in row for row in rows):
        return counted
    return [*counted, Column("Estimate", ESTIMATE_KEYS[:3], _estimate), Column("Share", ESTIMATE_KEYS[3:7], _share)]


def _estimate(row: Row) -> Cell:
    if "estimate" not in row:
        return Cell("–")
    return Cell(intcomma(row["estimate"]), f"{intcomma(row['low'])}–{intcomma(row['high'])}")


def _share(row: Row) -> Cell:
    if "estimate" not in row:
        return Cell("–")
    return Cell(percent(row["share"]), f"{percent(row['share_low'])}–{percent(row['share_high'])}")


def _findings_table(name: str, caption: str, drug: str, rows: list[Row], most: int, *more: Column) -> Table:
    columns = [Column("", ["drug"]), _EFFECT, *more, *_counts(rows)]
    note = "Numbers are of posts. Counted: by the model, with people's corrections. Brackets hold 95% intervals."
    if "estimate" not in rows[0]:
        columns.append(
            Column("Share, unchecked", ["drug_posts"], lambda row: percent(row["posts"] / row["drug_posts"]))
        )
        note = "Numbers are of posts. Those that no person has confirmed are unchecked."
    return Table(_file_name(drug, name), caption, columns, rows, note, most)


def hidden_cells(counts: Sequence[int]) -> set[int]:
    """Return the places of a row's small cells. If there is just one, the next goes too, or the total would give it."""
    ranked = sorted(range(len(counts)), key=counts.__getitem__)
    small = sum(count < SMALL_CELL for count in counts)
    return set(ranked[: 2 if small == 1 else small])


def _split_table(study: Study, chosen: Findings, column: str, harms: Sequence[Row]) -> Table | None:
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
    effects, cells = [row["effect"] for row in harms], {}
    for value in values:
        found = [row for row in parts[value].findings("side_effect") if row["effect"] in effects]
        Estimator(parts[value], study.estimator.audits).add_to(found)
        cells |= {(row["effect"], value): row for row in found}
    everyone = {"effect": "All posts", "code": "", "coded": True, "posts": study.posts_about(drug)}
    cells |= {(everyone["effect"], value): {"posts": totals[value]} for value in values}
    rows = []
    for whole in (everyone, *harms):
        own = [cells.get((whole["effect"], value), {"posts": 0}) for value in values]
        counts = [min(cell["posts"], cell.get("estimate", cell["posts"])) for cell in own]
        unshown = whole["posts"] - sum(cell["posts"] for cell in own)  # the posts of values that have no column
        hidden = hidden_cells(counts + [unshown] * (unshown > 0)) if hides else set()
        row = {key: whole[key] for key in ("effect", "code", "coded")}
        for at, (title, cell) in enumerate(zip(titles, own, strict=True)):
            shown = {"posts": _HIDDEN} if at in hidden else cell
            if hides and shown.get("low", SMALL_CELL) < SMALL_CELL:  # it may be the number of confirmed posts
                shown = shown | {"low": f"<{SMALL_CELL}"}
            row |= {f"{title}: {key}": shown.get(key) for key in ("posts", *ESTIMATE_KEYS[:3])}
        rows.append(row)
    audited = any("estimate" in cell for cell in cells.values())
    keys = ("posts", *ESTIMATE_KEYS[:3]) if audited else ("posts",)
    columns = [Column(title, [f"{title}: {key}" for key in keys], partial(_split_cell, title)) for title in titles]
    note = (
        "Estimated posts, with 95% intervals; a number without one is an unchecked count."
        if audited
        else "Counted posts, unchecked."
    )
    if hides:
        note += f" Cells under {SMALL_CELL} are hidden, and so is a second cell where the total would give one away."
    if len(values) < sum(map(bool, totals.values())):
        note += " The rarest values have no column."
    by = "whose experience it is" if column == BY_WHO else column
    return Table(_file_name(drug, f"by {column}"), f"Side effects of {drug}, by {by}.", [_EFFECT, *columns], rows, note)


def _split_cell(title: str, row: Row) -> Cell:
    cell = {key: row[f"{title}: {key}"] for key in ("posts", *ESTIMATE_KEYS[:3])}
    if cell["posts"] == _HIDDEN:
        return Cell(_HIDDEN)
    return Cell(f"{cell['posts']:,}") if cell["estimate"] is None else _estimate(cell)


def _comparators(study: Study, drug: str) -> tuple[str, ...]:
    """Those that were asked for; else the other subjects if they too are audited; else, with none named, all drugs."""
    own = set(study.estimator.members(drug))
    others = [each for each in study.subjects if not own & set(study.estimator.members(each))]
    if study.options.against:
        return tuple(study.options.against)
    return tuple(others) if all(map(study.estimator.part, [drug, *others])) else ()


@_once
def odds_rows(study: Study, drug: str) -> list[Row]:
    chosen = study.findings.narrowed(drug=drug, against=_comparators(study, drug))
    found = [row for row in chosen.signals() if row["ratio"] is not None and (row["coded"] or study.options.quotes)]
    AuditedOdds(Estimator(chosen, study.estimator.audits)).add_to(found)
    return study.printable(chosen, ranked(found), _IN_CSV, estimates=False)


def _odds(study: Study, drug: str) -> Iterator[Block]:
    if not (rows := odds_rows(study, drug)):
        return
    titles = map(study.findings.rules.title, _comparators(study, drug))
    against = listed([title for title in titles if title != drug]) or "all other drugs"
    checked, prefix = rows[0]["checked"], "estimated_" * rows[0]["checked"]
    columns = [
        Column("", ["drug"]),
        _EFFECT,
        Column("Its posts", [f"{prefix}a", f"{prefix}b"], lambda row: _of(row[f"{prefix}a"], row[f"{prefix}b"])),
        Column(
            "Comparators' posts", [f"{prefix}c", f"{prefix}d"], lambda row: _of(row[f"{prefix}c"], row[f"{prefix}d"])
        ),
        *_people(rows),
        Column("Odds ratio" if checked else "Odds ratio, unchecked", ["ratio", "low", "high"], _ratio),
        Column("q" * checked, AUDITED_KEYS[:3], lambda row: "–" if row["q"] is None else _q_value(row["q"])),
    ]
    note = (
        "The posts are estimates, and the 95% intervals include their uncertainty. Bold rows are signals at a false"
        " discovery rate of 5% over the table; q is given from three confirmed posts up."
        if checked
        else "The two sides are not both audited. The intervals treat the counts as exact, and no row is a signal."
    )
    caption = f"Side effects of {drug} against {against}, highest lower bound first."
    yield Heading("Odds ratios")
    yield Chart(odds_chart(rows[:_IN_SHORT_TABLE]), caption + " A filled dot is a signal." * checked)
    yield Table(_file_name(drug, "odds-ratios"), caption, columns, rows, note, _IN_SHORT_TABLE)


def _of(having: int, lacking: int) -> str:
    return f"{having:,} of {having + lacking:,}"


def _ratio(row: Row) -> Cell:
    ratio, low, high = (f"{row[key]:,.{2 if row[key] < 10 else 0}f}" for key in ("ratio", "low", "high"))
    return Cell(ratio, f"{low}–{high}")


def _q_value(q: float) -> str:
    return "<0.001" if q < 0.001 else f"{q:.{3 if q < 0.1 else 2}f}"


def _quotes(study: Study, chosen: Findings, rows: Sequence[Row]) -> Iterator[Quotes]:
    """Quote one post for each effect: a confirmed one if there is any, and never one that is being labelled blind."""
    quotes, blind = [], Q(post__double=True, post__state__in=[State.OPEN, State.HALF])
    for row in rows if study.options.quotes else ():
        found = chosen.mentions("side_effect").filter(effect=row["effect"]).exclude(blind).select_related("post")
        for mention in found.order_by("-confirmed", "-confidence", "post")[:1]:
            text, tokens = mention.post.text, tokenise(mention.post.text)
            bounds = [(tokens[each[0]][0], tokens[each[-1]][1]) for each in sentences(text, tokens)]
            start, end = next(bound for bound in bounds if bound[1] > mention.start)
            start = max(start, mention.start - _LONGEST_QUOTE // 2)
            about = row["effect"] + ("" if mention.confirmed else ", unchecked")
            quotes.append((text[start : min(end, start + _LONGEST_QUOTE)], about))
            study.quoted.add(mention.post_id)
    if quotes:
        yield Quotes(quotes)
