"""The door to the findings for pages and the API. NumPy loads behind it, when a report is first asked for."""

from typing import TYPE_CHECKING, Any

from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase

from annotate.charts import svg_response
from annotate.models import Member, Project
from findings.query import parse_query

if TYPE_CHECKING:
    from findings.report import Report

TABLES = ("findings", "drugs", "serious", "signals", "outcomes", "doses", "trend", "heat-map", "cases")
CHARTS = ("side-effects", "trend", "heat-map")
FILES = (*(f"{name}.csv" for name in TABLES), *(f"{name}.svg" for name in CHARTS))


def open_report(project: Project, parameters: Any) -> "Report":
    from findings.report import Report

    return Report(project, parse_query(parameters))


def file_response(request: HttpRequest, member: Member, filename: str) -> HttpResponseBase:
    from findings.downloads import chart, table_download

    if filename not in FILES:
        raise Http404(f"The files are {', '.join(FILES)}.")
    report, (name, kind) = open_report(member.project, request.GET), filename.split(".")
    return table_download(member, report, name) if kind == "csv" else svg_response(request, chart(report, name), name)
