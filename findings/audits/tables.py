"""Adding what the audits say to a table of the findings."""

from collections.abc import Iterable

from findings.audits.odds import AuditedOdds
from findings.audits.results import Estimator
from findings.counts.rows import Row

# The tables that get estimates, each with the filters that it adds to its query.
ESTIMATED: dict[str, dict[str, object]] = {
    "findings": {},
    "drugs": {"effect": None},
    "outcomes": {},
    "stops": {"stopped": True},
    "serious": {"organs": False},
}


def audited(estimator: Estimator, table: str, rows: Iterable[Row]) -> list[Row]:
    """Return the rows of a table, by the name of its method in `Findings`, with their estimates."""
    found = list(rows)
    if table == "signals":
        AuditedOdds(estimator).add_to(found)
    elif table in ESTIMATED and estimator.audits:
        estimator.narrowed(**ESTIMATED[table]).add_to(found)
    return found
