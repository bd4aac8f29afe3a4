"""Opening the findings for a page, a download, the API or the command."""

from collections.abc import Iterable, Iterator
from typing import Any

from annotate.models import Project
from findings.counts.findings import Findings
from findings.counts.query import parse_query
from findings.counts.rows import Row
from findings.mentions.refresh import catch_up

CAVEAT = "Patients' reports: not incidence, and not proof of cause."


def open_findings(project: Project, parameters: Any, *others: str) -> Findings:
    """Return the findings with every save and check counted. `others` are parameters that are not filters."""
    query = parse_query(parameters, *others)
    catch_up(project)
    return Findings(project, query)


def status_of(confirmed: int, posts: int) -> str:
    return "unchecked" if not confirmed else "confirmed" if confirmed >= posts else "partly confirmed"


def with_status(rows: Iterable[Row]) -> Iterator[Row]:
    return (row | {"status": status_of(row["confirmed"], row["a" if "a" in row else "posts"])} for row in rows)
