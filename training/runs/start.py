"""Starting runs, one at a time in a project, and the retraining and label checks that a person asks for."""

import time
from collections.abc import Callable
from dataclasses import asdict

from django.db import transaction
from django.db.models import QuerySet

from annotate.jobs.queue import cancel_job, end_job, stalled, start_job
from annotate.jobs.work import run_here
from annotate.models import Job, Post, Project
from medlabel.errors import Conflict, UserError
from medlabel.learning.selftraining.options import Options
from training.jobs import CHECK, RETRAIN, RUN, SUGGEST, schedule_retraining
from training.registry.files import drop_loose_files
from training.registry.store import current_model, lock_project, unsuggested

NO_LABELS = "There are no labels to train on. Finish a few posts that hold a span, or import a file with labels."
BUSY = "A run is going on already. Wait for it to finish, or cancel it."
_ASKED = {"asked": True}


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
    schedule_retraining(job.project_id)  # for what changed meanwhile


def has_labels(project: Project) -> bool:
    return Post.objects.filter(project=project).gold().exists() or has_flags(project)


def has_flags(project: Project) -> bool:
    return Post.objects.filter(project=project).exclude(side_effect=None).exists()


def require_labels(project: Project) -> None:
    if not has_labels(project):
        raise UserError(NO_LABELS)


def asked_retraining(project: Project) -> Job | None:
    """Return the latest retraining, if a person asked for it."""
    job = Job.objects.filter(project=project, kind=RETRAIN.name, due=None).order_by("pk").last()
    return job if job and job.params == _ASKED else None


def start_retraining(project: Project, by: str) -> Job:
    """Retrain however few the labels are, and whether or not the project retrains by itself."""
    require_labels(project)
    if active_run(project):
        raise Conflict(BUSY)
    job = asked_retraining(project)
    return job if job and job.status == Job.Status.QUEUED else start_job(project, RETRAIN, _ASKED, by)


def retrain_now(project: Project, report: Callable[[str], None]) -> Job:
    return run_here(project, RETRAIN, _ASKED, report)


def catch_up(project: Project, report: Callable[[str], None]) -> None:
    """Tag the posts that the current model has not. Commands that read suggestions call it, as no worker may run."""
    model = current_model(project)
    if model and unsuggested(model).exists():
        run_here(project, SUGGEST, report=report)


def active_check(project: Project) -> Job | None:
    return Job.objects.filter(project=project, kind=CHECK.name, status__in=Job.ACTIVE).first()


def start_check(project: Project, by: str) -> Job:
    require_labels(project)
    return active_check(project) or start_job(project, CHECK, by=by)


def stop_retraining(project: Project) -> None:
    """Stop live retraining that is under way. From here on none of its writes goes through."""
    for job in Job.objects.filter(project=project, kind=RETRAIN.name, status=Job.Status.RUNNING, cancelling=False):
        cancel_job(job)
