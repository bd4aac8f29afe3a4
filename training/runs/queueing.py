"""Starting runs, one at a time in a project, and tidying up after them."""

import time
from collections.abc import Callable
from dataclasses import asdict

from django.db import transaction
from django.db.models import QuerySet

from annotate.jobs.queue import end_job, stalled, start_job
from annotate.jobs.work import run_here
from annotate.models import Job, Post, Project
from medlabel.errors import Conflict, UserError
from training.registry.files import drop_loose_files
from training.registry.store import lock_project
from training.runs.hooks import RUN
from training.runs.options import Options
from training.suggestions.hooks import schedule_update

NO_LABELS = "There are no labels to train on. Finish a few posts that hold a span, or import a file with labels."
BUSY = "A run is going on already. Wait for it to finish, or cancel it."


def runs_of(project: Project) -> QuerySet[Job]:
    return Job.objects.filter(project=project, kind=RUN.name).order_by("-pk")


def active_run(project: Project) -> Job | None:
    return runs_of(project).filter(status__in=Job.ACTIVE, cancelling=False).last()


def start_run(project: Project, options: Options, by: str) -> Job:
    require_labels(project)
    with transaction.atomic():
        lock_project(project)
        if active_run(project):
            raise Conflict(BUSY)
        return start_job(project, RUN, asdict(options), by)


def run_now(project: Project, options: Options, report: Callable[[str], None]) -> Job:
    """Run in this process, after any run that is under way. One that nobody works on is cancelled."""
    require_labels(project)
    if active_run(project):
        report("Waiting for the run that is under way.")
    while other := active_run(project):
        if stalled(other):
            unmoved = Job.objects.filter(pk=other.pk, status=other.status, claim=other.claim)
            end_job(other, unmoved, Job.Status.CANCELLED, message="")
        else:
            time.sleep(1)
    return run_here(project, RUN, asdict(options), report)


def run_ended(job: Job) -> None:
    drop_loose_files(job)  # and with them the checkpoint
    schedule_update(job.project_id)  # for what changed meanwhile


def has_labels(project: Project) -> bool:
    return Post.objects.filter(project=project).gold().exists() or has_flags(project)


def has_flags(project: Project) -> bool:
    return Post.objects.filter(project=project).exclude(side_effect=None).exists()


def require_labels(project: Project) -> None:
    if not has_labels(project):
        raise UserError(NO_LABELS)
