"""Retraining and checking when a person asks, and not because labels came in."""

from collections.abc import Callable

from annotate.jobs.queue import start_job
from annotate.jobs.work import run_here
from annotate.models import Job, Project
from medlabel.errors import Conflict
from training.registry.store import current_model, unsuggested
from training.runs.queueing import BUSY, active_run, require_labels
from training.suggestions.hooks import CHECK, SUGGEST, UPDATE

_ASKED = {"asked": True}


def asked_retraining(project: Project) -> Job | None:
    """Return the latest retraining, if a person asked for it."""
    job = Job.objects.filter(project=project, kind=UPDATE.name, due=None).order_by("pk").last()
    return job if job and job.params == _ASKED else None


def start_retraining(project: Project, by: str) -> Job:
    """Retrain however few the labels are, and whether or not the project retrains by itself."""
    require_labels(project)
    if active_run(project):
        raise Conflict(BUSY)
    job = asked_retraining(project)
    return job if job and job.status == Job.Status.QUEUED else start_job(project, UPDATE, _ASKED, by)


def retrain_now(project: Project, report: Callable[[str], None]) -> Job:
    return run_here(project, UPDATE, _ASKED, report)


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
