"""Starting, stopping, resuming and reading experiments."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotate.bulk import insert_rows
from annotate.jobs.queue import stalled, start_job
from annotate.jobs.work import run_here
from annotate.locks import lock_project
from annotate.models import Job, Project
from annotate.models.projects import Erasure
from annotate.posts.progress import post_counts
from medlabel.learning.experiments.design import Design, Setting, estimated_seconds, worded
from medlabel.learning.neural.choices import require_extra
from training.experiments.models import Cell, Experiment, SettingTally
from training.experiments.snapshots import take_snapshot
from training.jobs import EXPERIMENT, REPEAT_WITHIN

if TYPE_CHECKING:
    from medlabel.learning.experiments.report import Results

MOST_WORKERS = 128  # an experiment has this many jobs, each of which takes one cell at a time


def experiments_of(project: Project) -> QuerySet[Experiment]:
    return Experiment.objects.filter(project=project).defer("snapshot").order_by("-pk")


def estimate(project: Project, *designs: Design) -> list[float]:
    """Return the seconds that each design would take on one worker."""
    posts = post_counts(project)
    return [estimated_seconds(design, posts.gold, posts.unlabelled) for design in designs]


def start_experiment(project: Project, design: Design, by: str) -> Experiment:
    """The same design on the same data gives the same figures, so a repeated request gets the experiment under way."""
    snapshot, about = take_snapshot(project)
    with transaction.atomic():
        lock_project(project.pk)
        for twin in _twins(project, design, about):
            running = standing(twin).status == "running"
            if running or (twin.finished and twin.created > timezone.now() - REPEAT_WITHIN):
                return twin
        experiment = _create(project, design, snapshot, about)
        resume_experiment(experiment, by)
    return experiment


def _twins(project: Project, design: Design, about: dict[str, Any]) -> list[Experiment]:
    return [other for other in experiments_of(project) if other.design == design and other.about == about]


def run_experiment(project: Project, design: Design, report: Callable[[str], None]) -> Experiment:
    """Run it in this process. An unfinished experiment of the same design on the same data is taken up again."""
    snapshot, about = take_snapshot(project)
    same = (twin for twin in _twins(project, design, about) if not twin.finished)
    experiment = next(same, None) or _create(project, design, snapshot, about)
    left = design.size - experiment.finished_cells
    report(f"{left:,} of {design.size:,} cells to do: {worded(estimate(project, design)[0] * left / design.size)}.")
    run_here(project, EXPERIMENT, {"experiment": experiment.pk, "to_the_end": True}, report)
    return experiments_of(project).get(pk=experiment.pk)


def _create(project: Project, design: Design, snapshot: bytes, about: dict[str, Any]) -> Experiment:
    if design.needs_extra:
        require_extra("Comparing a neural tagger")
    with transaction.atomic():
        experiment = Experiment.objects.create(project=project, options=asdict(design), snapshot=snapshot, about=about)
        insert_rows(Cell, ["experiment", "index"], ((experiment.pk, index) for index in range(design.size)))
    return experiment


def _jobs(experiment: Experiment) -> QuerySet[Job]:
    return Job.objects.filter(project=experiment.project_id, kind=EXPERIMENT.name, params__experiment=experiment.pk)


@transaction.atomic
def resume_experiment(experiment: Experiment, by: str) -> None:
    """Queue the cells that are not done."""
    lock_project(experiment.project.pk)
    active = _jobs(experiment).filter(status__in=Job.ACTIVE, cancelling=False)
    _jobs(experiment).exclude(status__in=Job.ACTIVE).delete()
    Cell.objects.filter(experiment=experiment, job__cancelling=True).update(job=None)
    left = Cell.objects.filter(experiment=experiment, done=False).count()
    for _ in range(min(left, MOST_WORKERS) - active.count()):
        start_job(experiment.project, EXPERIMENT, {"experiment": experiment.pk}, by)


@transaction.atomic
def cancel_experiment(experiment: Experiment) -> None:
    _jobs(experiment).filter(status__in=Job.ACTIVE).update(cancelling=True)
    _jobs(experiment).filter(status=Job.Status.QUEUED).update(status=Job.Status.CANCELLED, ended=timezone.now())


def delete_experiment(experiment: Experiment) -> None:
    with transaction.atomic():
        cancel_experiment(experiment)  # locks the jobs before their cells, as a worker does, so they cannot deadlock
        _jobs(experiment).delete()
        experiment.delete()


@dataclass(frozen=True)
class ExperimentStatus:
    status: str  # running, done, failed or cancelled
    message: str


def standing(experiment: Experiment) -> ExperimentStatus:
    if experiment.finished:
        return ExperimentStatus("done", "")
    jobs = _jobs(experiment)
    active = list(jobs.filter(status__in=Job.ACTIVE, cancelling=False).order_by("-status", "-heartbeat"))
    failed = jobs.filter(status=Job.Status.FAILED).last()
    if not active:
        if failed:
            return ExperimentStatus("failed", failed.message)
        return ExperimentStatus("cancelled", _why_cancelled(experiment))
    if failed:
        return ExperimentStatus(
            "running", f"A cell failed, and can be resumed once the others are done. {failed.message}"
        )
    if why := stalled(active[0]):
        return ExperimentStatus("running", why)
    if not experiment.finished_cells:
        return ExperimentStatus("running", "Working on the first cells.")
    workers = max(sum(job.status == Job.Status.RUNNING for job in active), 1)
    left = experiment.seconds / experiment.finished_cells * (experiment.design.size - experiment.finished_cells)
    return ExperimentStatus("running", f"Time left: {worded(left / workers)}.")


def _why_cancelled(experiment: Experiment) -> str:
    began = _jobs(experiment).order_by("pk").values_list("created", flat=True).last() or experiment.created
    erased = Erasure.objects.filter(project_id=experiment.project_id, created__gte=began).exists()
    return "Erasing a post stops all of the project’s jobs." if erased else ""


def cautions(experiment: Experiment) -> list[str]:
    """Return what a reader must know before quoting the verdict."""
    found, design = [], experiment.design
    if not experiment.about["pool posts"] and {design.first, design.second} & {"paper", "default"}:
        found.append("There were no unlabelled posts for self-training to learn from. Import some, and start again.")
    if len(experiment.versions) > 1:
        found.append("Its cells ran with different versions, so repeating it may not give the same figures.")
    return found


def report_of(experiment: Experiment) -> "Results":
    from medlabel.learning.experiments.report import report
    from medlabel.learning.experiments.tally import CellSums

    rows = SettingTally.objects.filter(experiment=experiment).values_list(*Setting._fields, "data")
    return report(experiment.design, {Setting(*row[:3]): CellSums.from_bytes(row[3]) for row in rows})


def about(experiment: Experiment) -> dict[str, str]:
    """Return what it takes to repeat the experiment."""
    return {
        "command": f"medlabel experiment {experiment.project.slug} {experiment.design.options()}",
        "cells finished": f"{experiment.finished_cells} of {experiment.design.size}",
        **{name: str(value) for name, value in sorted(experiment.about.items())},
        **({"versions": "; ".join(experiment.versions)} if experiment.versions else {}),
        **({"caution": " ".join(found)} if (found := cautions(experiment)) else {}),
    }


def finished_cells(experiment: Experiment) -> QuerySet[Cell]:
    return Cell.objects.filter(experiment=experiment, done=True).order_by("index")


def report_json(experiment: Experiment) -> dict[str, Any]:
    from training.experiments.tables import CSV_HEADER, csv_rows

    found = report_of(experiment)
    rows = [dict(zip(CSV_HEADER, row, strict=True)) for row in csv_rows(experiment.design, found, {})]
    return {
        "design": experiment.options,
        "verdict": found.verdict,
        "gain": found.gain and found.gain._asdict(),
        "tables": [{name: value for name, value in row.items() if value != ""} for row in rows if not row["note"]],
        "about": about(experiment),
    }
