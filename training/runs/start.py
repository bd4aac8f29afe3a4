"""Starting runs, one at a time in a project, and the retraining and label checks that a person asks for."""

import time
from collections.abc import Callable
from dataclasses import asdict

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from annotate.jobs.queue import end_job, stalled, start_job
from annotate.jobs.work import run_here
from annotate.locks import lock_project
from annotate.models import Job, Post, Project
from medlabel.errors import Conflict, UserError
from medlabel.learning.selftraining.options import Options
from training.jobs import (
    AHEAD,
    CHECK,
    REPEAT_WITHIN,
    RETRAIN,
    RETRAIN_READER,
    RUN,
    SUGGEST,
    schedule_retraining,
    schedule_suggestions,
)
from training.readers.examples import can_teach_reader
from training.registry.files import drop_loose_files
from training.signals import run_finished

NO_LABELS = (
    "There are no labels to train on. Finish a few posts that hold a span or a statement, or import a file with labels."
)
NO_SPANS = "There are no spans to train on. Finish a few posts that hold a span, or import a file with labels."
BUSY = "A run is going on already. Wait for it to finish, or cancel it."
_ASKED = {"asked": True}


def runs_of(project: Project) -> QuerySet[Job]:
    return Job.objects.filter(project=project, kind=RUN.name).order_by("-pk")


def active_run(project: Project) -> Job | None:
    return runs_of(project).filter(status__in=Job.ACTIVE, cancelling=False).last()


def start_run(project: Project, options: Options, by: str) -> Job:
    require_labels(project, options)
    with transaction.atomic():
        lock_project(project.pk)
        if active_run(project):
            raise Conflict(BUSY)
        job = start_job(project, RUN, asdict(options), by)
    stop_retraining(project)
    return job


def run_now(project: Project, options: Options, report: Callable[[str], None]) -> Job:
    """Run in this process, after any run that is under way. One that nobody works on is cancelled."""
    require_labels(project, options)
    if active_run(project):
        report("Waiting for the run that is under way.")
    while other := active_run(project):
        if stalled(other):
            unmoved = Job.objects.filter(pk=other.pk, status=other.status, claim=other.claim)
            end_job(other, unmoved, Job.Status.CANCELLED, message="")
        else:
            time.sleep(1)
    job = run_here(project, RUN, asdict(options), report)
    _suggest_now(project, report, everywhere=True)
    return job


def _suggest_now(project: Project, report: Callable[[str], None], everywhere: bool) -> None:
    """A command leaves the editor ready, since no worker may be running. The training stands if this is stopped."""
    try:
        if everywhere:
            run_here(project, SUGGEST, {"spans_only": True}, report)
        run_here(project, AHEAD, report=report)
    except UserError as error:
        report(f"The training is done, but the suggestions are left for a worker to write. {error}")


def run_ended(job: Job) -> None:
    drop_loose_files(job)  # and with them the checkpoint
    schedule_retraining(job.project_id)  # for what changed meanwhile
    if job.status == Job.Status.DONE:
        schedule_suggestions(job.project_id, everywhere=True)
        run_finished.send(Job, project_id=job.project_id)


def has_labels(project: Project) -> bool:
    return Post.objects.filter(project=project).gold().exists() or can_teach_reader(project) or has_flags(project)


def has_flags(project: Project) -> bool:
    return Post.objects.filter(project=project, side_effect__isnull=False).exists()


def require_labels(project: Project, options: Options | None = None) -> None:
    """A reader that is asked for by name needs none, since it starts from the model-written examples."""
    if not (options and options.reader) and not has_labels(project):
        raise UserError(NO_LABELS)


def asked_retraining(project: Project) -> Job | None:
    """Return the latest retraining, if a person asked for it."""
    job = Job.objects.filter(project=project, kind=RETRAIN.name, due=None).order_by("pk").last()
    return job if job and job.params == _ASKED else None


@transaction.atomic
def start_retraining(project: Project, by: str) -> Job:
    """Retrain however few the labels are, and whether or not the project retrains by itself."""
    require_labels(project)
    lock_project(project.pk)
    if active_run(project):
        raise Conflict(BUSY)
    job = asked_retraining(project)
    if job and job.active and (job.status == Job.Status.QUEUED or job.created > timezone.now() - REPEAT_WITHIN):
        return job
    return start_job(project, RETRAIN, _ASKED, by)


def retrain_now(project: Project, report: Callable[[str], None]) -> Job:
    job = run_here(project, RETRAIN, _ASKED, report)
    _suggest_now(project, report, everywhere=False)
    return job


def stop_retraining(project: Project) -> None:
    """Make way for a run: stop the retraining and the automatic label check that are under way."""
    kinds = Q(kind__in=[RETRAIN.name, RETRAIN_READER.name]) | Q(kind=CHECK.name, started_by="")
    running = Job.objects.filter(kinds, project=project, status=Job.Status.RUNNING)
    running.filter(past_cancelling=False).update(cancelling=True)


def active_check(project: Project) -> Job | None:
    return Job.objects.filter(project=project, kind=CHECK.name, status__in=Job.ACTIVE).first()


@transaction.atomic
def start_check(project: Project, by: str) -> Job:
    """An automatic check may be waiting for its share of a core. A person's request does not wait for that."""
    require_labels(project)
    lock_project(project.pk)
    Job.objects.filter(project=project, kind=CHECK.name, status=Job.Status.QUEUED, due__isnull=False).delete()
    return active_check(project) or start_job(project, CHECK, by=by)
