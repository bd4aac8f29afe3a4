"""How fresh a project's findings are, and asking for new ones."""

import datetime
from typing import NamedTuple

from django.db import transaction

from annotate.jobs.queue import send, start_job
from annotate.models import Job, Project
from findings.hooks import UPDATE
from findings.models import Summary


class Status(NamedTuple):
    updated: datetime.datetime | None
    stale: bool  # labels or codes have changed since, and a job will start after a pause
    job: Job | None  # the one that is under way, or the last if it did not finish
    notice: str


def status(project: Project) -> Status:
    summary = Summary.objects.filter(project=project).first() or Summary()
    jobs = list(Job.objects.filter(project=project, kind=UPDATE.name).order_by("-pk")[:3])
    pausing = [job for job in jobs if job.status == Job.Status.QUEUED and job.due]
    started = [job for job in jobs if job not in pausing]
    shown = next((job for job in started if job.active), started[0] if started else None)
    unfinished = shown if shown and shown.status != Job.Status.DONE else None
    return Status(summary.updated, bool(pausing), unfinished, summary.notice)


def update_now(project: Project, by: str) -> Job:
    """Start the job that is waiting, or a new one."""
    waiting = Job.objects.filter(project=project, kind=UPDATE.name, status=Job.Status.QUEUED)
    job = waiting.first()
    if job is None or not waiting.filter(pk=job.pk).update(due=None):
        return start_job(project, UPDATE, by=by)
    transaction.on_commit(lambda: send(job))
    return job
