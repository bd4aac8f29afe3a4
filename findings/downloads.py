"""The findings' tables as CSV, and their charts as SVG."""

from collections.abc import Iterable
from typing import Any

from django.http import StreamingHttpResponse

from annotate.charts import COLOURS, svg
from annotate.downloads import csv_download
from annotate.models import Member
from findings import tables
from findings.evidence import Case, Evidence, case_query
from findings.report import Report
from medlabel.learning.rules.kinds import Kind

CAVEAT = "Patients' reports: not incidence, and not proof of cause."
_FLAGS = ("serious", "unlisted")
_MOST_BARS = 15


def table_download(member: Member, report: Report, name: str) -> StreamingHttpResponse:
    header, rows = _table(member, report, name)
    return csv_download(f"{member.project.slug}-{name}", header, rows)


def _table(member: Member, report: Report, name: str) -> tuple[list[str], Iterable[Iterable[Any]]]:
    if name == "cases":
        return list(Case._fields), Evidence(member, report.chosen, case_query(report.query)).cases()
    if name == "heat-map":
        heat = report.heat_map()
        rows = ([effect, *posts] for effect, posts in zip(heat.effects, heat.posts, strict=True))
        return ["effect", *heat.drugs], [["all posts", *heat.drug_posts], *rows]
    if name in ("findings", "serious", "signals"):
        fields = (tables.Signal if name == "signals" else tables.Finding)._fields
        return [*fields, *_FLAGS], (row.values() for row in report.flagged(report.table(name)))
    row_types: dict[str, Any] = {
        "drugs": tables.Drug,
        "outcomes": tables.Outcome,
        "doses": tables.Dose,
        "trend": tables.Period,
    }
    return list(row_types[name]._fields), report.table(name)


def chart(report: Report, name: str) -> str:
    return {"side-effects": _side_effects, "trend": _trend, "heat-map": _heat_map}[name](report)


def _side_effects(report: Report) -> str:
    rows = report.findings(Kind.SIDE_EFFECT)[:_MOST_BARS]

    def draw(axes: Any) -> None:
        bars = axes.barh(range(len(rows)), [row.posts for row in rows])
        axes.bar_label(bars, padding=3)
        axes.set_yticks(range(len(rows)), [_short(row.effect) for row in rows])
        axes.invert_yaxis()
        axes.locator_params(axis="x", integer=True)
        axes.margins(x=0.08, y=0.02)
        axes.set_xlabel(f"Posts that report it of {_short(report.query.drug or 'no drug')}\n{CAVEAT}")

    return svg(draw, height=0.9 + 0.24 * len(rows))


def _trend(report: Report) -> str:
    periods = report.trend()
    places = [
        int(each.period[:4]) * 12 + int(each.period[5:]) if "-" in each.period else int(each.period) for each in periods
    ]

    def draw(axes: Any) -> None:
        axes.bar(places, [each.posts for each in periods], color=COLOURS[-1], alpha=0.3, label="All posts")
        axes.plot(
            places, [each.side_effect for each in periods], "o-", color=COLOURS[1], markersize=3, label="Side effect"
        )
        axes.plot(places, [each.improved for each in periods], "s--", color=COLOURS[0], markersize=3, label="Improved")
        step = max((max(places, default=0) - min(places, default=0)) // 6, 1)
        labelled: dict[int, str] = {}
        for place, each in zip(places, periods, strict=True):
            if place - max(labelled, default=-step) >= step:
                labelled[place] = each.period
        axes.set_xticks(list(labelled), list(labelled.values()))
        axes.locator_params(axis="y", integer=True)
        axes.set(ylabel="Posts", xlabel=CAVEAT)
        axes.figure.legend(loc="outside upper center", ncols=3)

    return svg(draw)


def _heat_map(report: Report) -> str:
    heat = report.heat_map()
    shares = heat.shares

    def draw(axes: Any) -> None:
        if shares:
            from matplotlib.colors import LinearSegmentedColormap

            colours = LinearSegmentedColormap.from_list("heat", [(COLOURS[0], 0.03), (COLOURS[0], 0.8)])
            axes.pcolormesh(shares, cmap=colours, vmin=0)
        for y, row in enumerate(shares):
            for x, share in enumerate(row):
                axes.text(x + 0.5, y + 0.5, f"{share:.0%}" if share else "", ha="center", va="center")
        axes.set_xticks([x + 0.5 for x in range(len(heat.drugs))], map(_short, heat.drugs), rotation=35, ha="right")
        axes.set_yticks([y + 0.5 for y in range(len(shares))], map(_short, heat.effects))
        axes.invert_yaxis()
        axes.set_xlabel(f"Share of each drug's posts\n{CAVEAT}")

    return svg(draw, width=3.5 + 0.55 * len(heat.drugs), height=1.8 + 0.26 * len(shares))


def _short(name: str, most: int = 34) -> str:
    printable = "".join(filter(str.isprintable, name))  # XML has no way to write a control character
    return printable if len(printable) <= most else f"{printable[: most - 1]}…"
