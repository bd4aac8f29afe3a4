"""What the audits say: of one audit, for its page, the API and the report, and of the rows of a table."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import median
from typing import Any

from findings.audits.models import Audit
from findings.audits.odds import AuditedOdds
from findings.audits.progress import Accuracy, AuditProgress, PostsNow
from findings.audits.results import Estimator
from findings.counts.findings import Findings
from findings.counts.query import Query
from findings.counts.rows import Row
from findings.mentions.refresh import catch_up

_COMMONEST = 10  # the findings that decide how many more posts are advised

# The tables that get estimates, each with the filters that it adds to its query.
ESTIMATED: dict[str, dict[str, object]] = {
    "findings": {},
    "drugs": {"effect": None},
    "outcomes": {},
    "stops": {"stopped": True},
    "serious": {"organs": False},
}


@dataclass(frozen=True)
class AuditSummary:
    audit: Audit
    read: int  # the posts at the start of the order that are read, or have left the study
    unread: int
    read_out_of_turn: int  # these wait for `first_unread`
    first_unread: int | None
    read_before: int  # posts of the frame that people had read before the draw, and that are counted exactly
    removed: int  # posts of the frame that have since been erased or excluded
    outside: int
    replaced: bool
    accuracy: Accuracy
    findings: list[Row]  # the commonest, each with its estimate and `more_posts`
    more_posts: int | None  # to read, beyond `read`, to halve a typical interval among them


def summary_of(audit: Audit, most: int = 20, posts: PostsNow | None = None) -> AuditSummary:
    project = audit.project
    if posts is None:
        catch_up(project)
    chosen = Findings(project, Query(drug=audit.drug or None))
    progress = AuditProgress(audit, posts or PostsNow(chosen))
    rows = [] if audit.withdrawn else _estimated(chosen, progress, most)
    advised = [row["more_posts"] for row in rows[:_COMMONEST] if row["more_posts"]]
    return AuditSummary(
        audit, progress.read_start, progress.unread, progress.read_out_of_turn, progress.first_unread,
        len(progress.sample.known - progress.gone), len(progress.gone), progress.outside,
        project.audits.filter(drug=audit.drug, withdrawn=False, pk__gt=audit.pk).exists(),
        progress.accuracy(), rows, _rounded_up(median(advised), progress) if advised else None,
    )  # fmt: skip


def _estimated(chosen: Findings, progress: AuditProgress, most: int) -> list[Row]:
    from medlabel.statistics.estimates import share_to_halve

    if not progress.sample.sampled and progress.unread:
        return []
    estimator = Estimator(chosen, [progress])
    rows: list[Any] = list(chosen.findings()[:most])
    estimator.add_to(rows)
    rows = [row for row in rows if "estimate" in row]
    unread = len(progress.order) - progress.read_start
    for row in rows:
        if part := estimator.part(row["drug"]):
            share = share_to_halve(estimator.tally(part, row["kind"], row["effect"]))
            row["more_posts"] = _rounded_up(share * unread, progress)
    return sorted(rows, key=lambda row: -row["estimate"])


def _rounded_up(posts: float, progress: AuditProgress) -> int:
    """It is a forecast, and more figures would pretend otherwise."""
    step = 10 ** max(len(str(int(posts))) - 2, 1)
    return min(math.ceil(posts / step) * step, len(progress.order) - progress.read_start)


def audited(estimator: Estimator, table: str, rows: Iterable[Row]) -> list[Row]:
    """Return the rows of a table, by the name of its method in `Findings`, with their estimates."""
    found = list(rows)
    if table == "signals":
        AuditedOdds(estimator).add_to(found)
    elif table in ESTIMATED and estimator.audits:
        estimator.narrowed(**ESTIMATED[table]).add_to(found)
    return found
