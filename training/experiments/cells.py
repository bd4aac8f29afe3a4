"""A job of an experiment: each of its tasks takes one free cell, so any number of workers can share the grid."""

import time
from datetime import datetime
from functools import lru_cache

from django.db.models import F

from annotate.jobs.work import AGAIN, Work
from annotate.models.projects import Erasure
from medlabel.home import project_cache
from medlabel.learning.experiments.cells import run_cell, versions
from medlabel.learning.experiments.design import Setting
from medlabel.learning.experiments.splits import Snapshot
from medlabel.learning.experiments.tally import CellSums
from medlabel.learning.selftraining.train import Workspace
from training.experiments.models import Cell, Experiment, SettingTally
from training.experiments.snapshots import open_snapshot


def next_cell(work: Work) -> object:
    experiment = Experiment.objects.defer("snapshot").filter(pk=work.params["experiment"]).first()
    cell = experiment and _claim(experiment, work)
    if not experiment or not cell:
        return None
    design, plan = experiment.design, experiment.design.plan(cell.index)
    work.progress(experiment.finished_cells / design.size, f"Cell {cell.index + 1:,} of {design.size:,}")
    erasures = Erasure.objects.filter(project_id=experiment.project_id).count()
    snapshot, workspace = _opened(experiment.pk, experiment.created, erasures)
    used = versions(design)
    started = time.perf_counter()
    scores, tally = run_cell(
        snapshot,
        design,
        plan,
        workspace,
        lambda share: work.progress((experiment.finished_cells + share) / design.size),
    )
    with work.commit():
        if Cell.objects.filter(pk=cell.pk, done=False).update(done=True, scores=scores, job=None):
            _add(experiment, plan.setting, tally, time.perf_counter() - started, used)
    return AGAIN


def _add(experiment: Experiment, setting: Setting, tally: CellSums, seconds: float, used: str) -> None:
    own = Experiment.objects.filter(pk=experiment.pk)
    # This also locks the experiment, so two workers never add to a tally at once.
    own.update(finished_cells=F("finished_cells") + 1, seconds=F("seconds") + seconds)
    if used not in (known := own.values_list("versions", flat=True).get()):
        own.update(versions=sorted([*known, used]))
    row, new = SettingTally.objects.get_or_create(experiment=experiment, **setting._asdict())
    row.data = (tally if new else tally + CellSums.from_bytes(bytes(row.data))).to_bytes()
    row.save()


def _claim(experiment: Experiment, work: Work) -> Cell | None:
    """Take back the cell that this job had when its worker died, else the first free one."""
    to_do = Cell.objects.filter(experiment=experiment, done=False).order_by("index")
    if own := Cell.objects.filter(job=work.job).first():
        return own
    while free := to_do.filter(job=None).first():
        with work.commit():  # a cancelled job must not take a cell from those that resume
            if to_do.filter(pk=free.pk, job=None).update(job=work.job):
                return free
    # A command waits for the whole grid, so it also does the cells that others hold: the first to finish one counts.
    return to_do.first() if work.params.get("to_the_end") else None


@lru_cache(maxsize=1)
def _opened(pk: int, created: datetime, erasures: int) -> tuple[Snapshot, Workspace]:
    """The texts are read again after an erasure, so that no worker goes on with an erased post."""
    experiment = Experiment.objects.get(pk=pk)
    snapshot = open_snapshot(experiment.project_id, bytes(experiment.snapshot))
    return snapshot, Workspace(project_cache(experiment.project_id))
