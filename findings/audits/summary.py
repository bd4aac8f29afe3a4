"""One audit as its page, the API and the study report give it."""

import math
from dataclasses import dataclass
from statistics import median
from typing import Any

from findings.audits.models import Audit
from findings.audits.progress import Accuracy, Posts, Progress
from findings.audits.results import Estimator
from findings.counts.findings import Findings
from findings.counts.query import Query
from findings.counts.rows import Row
from findings.mentions.refresh import catch_up

_COMMONEST = 10  # the findings that decide how many more posts are advised


@dataclass(frozen=True)
class Summary:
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


def summary_of(audit: Audit, most: int = 20, posts: Posts | None = None) -> Summary:
    project = audit.project
    if posts is None:
        catch_up(project)
    chosen = Findings(project, Query(drug=audit.drug or None))
    progress = Progress(audit, posts or Posts(chosen))
    rows = [] if audit.withdrawn else _estimated(chosen, progress, most)
    advised = [row["more_posts"] for row in rows[:_COMMONEST] if row["more_posts"]]
    return Summary(
        audit, progress.read_start, progress.unread, progress.read_out_of_turn, progress.first_unread,
        len(progress.sample.known - progress.gone), len(progress.gone), progress.outside,
        project.audits.filter(drug=audit.drug, withdrawn=False, pk__gt=audit.pk).exists(),
        progress.accuracy(), rows, _rounded_up(median(advised), progress) if advised else None,
    )  # fmt: skip


def _estimated(chosen: Findings, progress: Progress, most: int) -> list[Row]:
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


def _rounded_up(posts: float, progress: Progress) -> int:
    """It is a forecast, and more figures would pretend otherwise."""
    step = 10 ** max(len(str(int(posts))) - 2, 1)
    return min(math.ceil(posts / step) * step, len(progress.order) - progress.read_start)
