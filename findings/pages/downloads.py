"""The findings' files: tables as CSV, and charts as SVG."""

from collections.abc import Iterable, Iterator
from dataclasses import fields
from operator import attrgetter
from typing import Any

from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase

from annotate.charts import svg_response
from annotate.downloads import csv_download
from annotate.models import Member
from findings.audits.odds import AUDITED_KEYS
from findings.audits.results import ESTIMATE_KEYS, Estimator
from findings.audits.summary import ESTIMATED, audited
from findings.counts.evidence import Case, Evidence
from findings.counts.findings import Findings
from findings.counts.rows import Row
from findings.pages import charts
from findings.pages.opening import open_findings, with_status
from medlabel.text.statements import KINDS

_FINDING = "drug effect kind posts people strong drug_posts code organ coded serious unlisted"
# Each table's columns. Those that say how much is confirmed follow them.
_COLUMNS = {
    "findings": _FINDING,
    "serious": _FINDING,
    "stops": _FINDING,
    "signals": "drug effect code a b c d ratio low high serious unlisted people",
    "drugs": "drug posts people side_effect improved worsened no_effect stopped",
    "outcomes": "effect improved worsened no_effect coded posts",
    "doses": "dose posts side_effect",
    "trend": "period posts side_effect improved",
}
_PARTS = (*KINDS, "stopped", "strong")
_CHARTS = {"side-effects": charts.side_effects_chart, "trend": charts.trend_chart, "heat-map": charts.heat_map_chart}
FILES = (*(f"{name}.csv" for name in (*_COLUMNS, "heat-map", "cases")), *(f"{name}.svg" for name in _CHARTS))

Csv = tuple[list[str], Iterable[Iterable[Any]]]


def file_response(request: HttpRequest, member: Member, filename: str) -> HttpResponseBase:
    if filename not in FILES:
        raise Http404(f"The files are {', '.join(FILES)}.")
    findings, (name, kind) = open_findings(member.project, request.GET), filename.split(".")
    if kind == "svg":
        return svg_response(request, _CHARTS[name](findings), name)
    if name == "cases":
        header, rows = _cases(member, findings)
    else:
        header, rows = _heat_map(findings) if name == "heat-map" else _table(findings, name)
    return csv_download(f"{member.project.slug}-{name}", header, rows)


def _table(findings: Findings, name: str) -> Csv:
    header = _COLUMNS[name].split()
    header += ["confirmed", *(f"confirmed_{column}" for column in header if column in _PARTS), "status"]
    header += ["split"] * bool(findings.query.split and findings.query.value is None)
    estimator = Estimator(findings)
    if name == "signals":
        header += AUDITED_KEYS
    elif name in ESTIMATED and estimator.audits:
        by_kind = [f"{column}_{key}" for column in header if column in KINDS for key in ESTIMATE_KEYS[:3]]
        header += by_kind or ESTIMATE_KEYS
    rows = with_status(audited(estimator, name, findings.table(name)))
    return header, ([flat.get(column) for column in header] for flat in map(_flat, rows))


def _flat(row: Row) -> Row:
    return row | {f"{kind}_{key}": each[key] for kind, each in row.get("estimates", {}).items() for key in each}


def _heat_map(findings: Findings) -> Csv:
    heat = findings.heat_map()
    rows = [["all posts", *heat.drug_posts, None, None]]
    for effect, posts, confirmed in zip(heat.effects, heat.posts, heat.confirmed, strict=True):
        rows.append([effect, *posts, sum(confirmed), sum(posts) - sum(confirmed)])
    return ["effect", *heat.drugs, "confirmed", "unchecked"], rows


def _cases(member: Member, findings: Findings) -> Csv:
    """A case listing holds statements, and no doses or bare names, unless it is asked for them."""
    evidence, header = Evidence(member, findings, list(KINDS)), [field.name for field in fields(Case)]

    def rows() -> Iterator[Iterable[Any]]:
        yield from map(attrgetter(*header), evidence.cases())
        if hidden := evidence.hidden_count:
            note = f"Left out while two people label them blind: {hidden:,} of the counted posts."
            yield [note if column == "sentence" else None for column in header]

    return header, rows()
