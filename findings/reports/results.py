"""The report's results: the drugs, a section for each subject, and the serious events."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from annotate.blind import still_blind
from findings.audits.odds import AUDITED_KEYS, AuditedOdds, ranked
from findings.audits.results import Estimator
from findings.counts.findings import OUTCOMES, Findings
from findings.counts.rows import Row
from findings.mentions.models import OVERALL
from findings.reports.charts import odds_chart, shares_chart
from findings.reports.document import (
    EFFECT,
    KIND,
    Block,
    Chart,
    Heading,
    Quotes,
    ReportCell,
    ReportColumn,
    ReportTable,
    Section,
    Text,
    count_columns,
    file_name,
    people_column,
    words,
)
from findings.reports.study import Study
from findings.reports.subgroups import split_table
from medlabel.text.statements import KINDS
from medlabel.text.tokens import sentences, tokenise
from medlabel.wording import listed, percent, plural

_IN_CSV = 200  # rows
_ON_PAGE = 15
_IN_SHORT_TABLE = 10
_MOST_SERIOUS = 2000
_QUOTED_EFFECTS = 5
_LONGEST_QUOTE = 400


def _once(rows_of: Callable[[Study, str], list[Row]]) -> Callable[[Study, str], list[Row]]:
    """Cache the rows, which the summary, the methods and a drug's section all read."""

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
    columns = [words("Drug or group", "drug"), ReportColumn("Posts", ["posts"]), *people_column(rows)]
    columns += [ReportColumn(KINDS[kind].capitalize(), [kind, f"confirmed_{kind}"]) for kind in kinds]
    note = (
        "Posts with at least one statement of each kind, as counted: they are unchecked unless a person confirmed them."
        " A post about two drugs is in both rows."
    )
    return Section(
        "The drugs", [ReportTable("drugs", "The drugs that most posts are about.", columns, rows, note, _ON_PAGE)]
    )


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
            blocks += [Heading(heading), _findings_table(name, caption, drug, rows, _IN_SHORT_TABLE, KIND)]
    tables = [
        table for column in study.splits if (table := split_table(study, chosen, column, harms[:_IN_SHORT_TABLE]))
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
    rows.sort(key=lambda row: row["drug"] not in study.own_drugs)
    counts = [replace(each, title="") if each.title == "Share" else each for each in count_columns(rows)]  # no room
    columns = [words("Drug", "drug"), EFFECT, KIND, *counts]
    note = "Every harm on the project's list, with this report's drugs first. None is medically verified."
    return Section(
        "Serious events", [ReportTable("serious-events", "Serious events.", columns, rows, note, 30), *blocks]
    )


def _introduction(study: Study, chosen: Findings) -> Iterator[Block]:
    drug = chosen.query.drug or ""
    totals, part = chosen.drugs()[0], study.estimator.part(drug)
    text = f"Posts about {drug}: {totals['posts']:,}" + (
        f", by {totals['people']:,} people." if totals["people"] else "."
    )
    if chosen.rules.group(drug):
        text += (
            f" Of the group's drugs, they name {listed([each for each in chosen.members if each in study.drug_posts])}."
        )
    if part is None:
        yield Text(text)
        said = chosen.statements()
        caution = (
            "No audit covers it, so its counts have no interval and may be far off. People have confirmed"
            f" {said['confirmed']:,} of its {plural(said['counted'], 'statement')}, and others may have been missed."
        )
        yield Text(caution, "caution")
        return
    frame = f"the {part.size:,} in the frame of the audit of {part.progress.audit.subject}"
    if part.unsettled:
        basis = f"a random sample of {part.read:,}"
        if part.read_before:
            basis = f"{part.read_before:,} known beforehand and {basis} of the others"
        yield Text(f"{text} The estimates are for {frame}, and rest on {basis}.")
    else:
        yield Text(f"{text} People read all of {frame}, so the estimates are exact and have no intervals.")
    rows = [
        {"kind": kind, "posts": totals[kind], "confirmed": totals[f"confirmed_{kind}"]}
        | (study.estimator.estimated(drug, kind, None) or {})
        for kind in ("side_effect", *OUTCOMES)
    ]
    caption = f"Posts about {drug} with any statement of each kind."
    yield ReportTable(file_name(drug, "kinds"), caption, [KIND, *count_columns(rows)], rows)


def _ranked(rows: list[Row]) -> list[Row]:
    """Go by the lower bound. By its estimate, one report that fell into a small sample would outrank known ones."""
    return sorted(rows, key=lambda row: (-row.get("low", 0), -row.get("estimate", 0), -row["posts"]))


def _findings_table(name: str, caption: str, drug: str, rows: list[Row], most: int, *more: ReportColumn) -> ReportTable:
    columns = [ReportColumn("", ["drug"]), EFFECT, *more, *count_columns(rows)]
    note = "Numbers are of posts. Counted: by the model, with people's corrections."
    if any("estimate" in row and not row["exact"] for row in rows):
        note += " Brackets hold 95% intervals, and the highest lower bound comes first."
    if "estimate" not in rows[0]:
        columns.append(
            ReportColumn("Share, unaudited", ["drug_posts"], lambda row: percent(row["posts"] / row["drug_posts"]))
        )
        note = "Numbers are of posts. Those that no person has confirmed are unchecked."
    if any(row["effect"] == OVERALL for row in rows[:most]):
        note += f" “{OVERALL}” is a verdict on the drug that names no complaint."
    return ReportTable(file_name(drug, name), caption, columns, rows, note, most)


def _comparators(study: Study, drug: str) -> tuple[str, ...]:
    """Those that were asked for; else the other subjects if they too are audited; else, with none named, all drugs."""
    own = set(study.findings.drugs_of(drug))
    others = [each for each in study.subjects if not own & set(study.findings.drugs_of(each))]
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
        ReportColumn("", ["drug"]),
        EFFECT,
        ReportColumn("Its posts", [f"{prefix}a", f"{prefix}b"], lambda row: _of(row[f"{prefix}a"], row[f"{prefix}b"])),
        ReportColumn(
            "Comparators' posts", [f"{prefix}c", f"{prefix}d"], lambda row: _of(row[f"{prefix}c"], row[f"{prefix}d"])
        ),
        *people_column(rows),
        ReportColumn("Odds ratio" if checked else "Odds ratio, unchecked", ["ratio", "low", "high"], _ratio),
        ReportColumn("q" * checked, AUDITED_KEYS[:3], lambda row: "–" if row["q"] is None else _q_value(row["q"])),
    ]
    note = (
        "The posts are estimates, and the 95% intervals include their uncertainty. Bold rows are signals at a false"
        " discovery rate of 5% over the table; q is given from three confirmed posts up."
        if checked
        else "The two sides are not both audited. The intervals treat the counts as exact, and no row is a signal."
    )
    note += f" A post about both sides counts only for {drug}, so what it reports of a comparator is left out."
    if any(0 in (row[f"{prefix}{cell}"] for cell in "abcd") for row in rows[:_IN_SHORT_TABLE]):
        note += " Where a row has an empty cell, 0.5 is added to each of its four."
    caption = f"Side effects of {drug} against {against}, highest lower bound first."
    yield Heading("Odds ratios")
    yield Chart(odds_chart(rows[:_IN_SHORT_TABLE]), caption + " A filled dot is a signal." * checked)
    yield ReportTable(file_name(drug, "odds-ratios"), caption, columns, rows, note, _IN_SHORT_TABLE)


def _of(having: int, lacking: int) -> str:
    return f"{having:,} of {having + lacking:,}"


def _ratio(row: Row) -> ReportCell:
    ratio, low, high = (f"{row[key]:,.{2 if row[key] < 10 else 0}f}" for key in ("ratio", "low", "high"))
    return ReportCell(ratio, f"{low}–{high}")


def _q_value(q: float) -> str:
    return "<0.001" if q < 0.001 else f"{q:.{3 if q < 0.1 else 2}f}"


def _quotes(study: Study, chosen: Findings, rows: Sequence[Row]) -> Iterator[Quotes]:
    """Quote one post for each effect: a confirmed one if there is any, and never one that is being labelled blind."""
    quotes, blind = [], still_blind(study.project.pk, "post__")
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
