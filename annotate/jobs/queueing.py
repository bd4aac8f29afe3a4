"""Starting, cancelling and reviving jobs."""

import logging
import socket
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string

from annotate.jobs.kinds import KINDS, JobKind
from annotate.models import Job, Project, Upload, Worker

logger = logging.getLogger(__name__)

DEAD_AFTER = timedelta(seconds=20)  # without a heartbeat
RESEND_AFTER = timedelta(seconds=15)
MAX_DEATHS = 3
KEPT = timedelta(days=1)


def start_job(project: Project, kind: JobKind, params: dict[str, Any] | None = None, by: str = "") -> Job:
    """Queue a job for the workers."""
    job = Job.objects.create(project=project, kind=kind.name, queue=kind.queue, params=params or {}, started_by=by)
    transaction.on_commit(lambda: send(job))
    return job


def send(job: Job) -> None:
    from kombu.exceptions import OperationalError

    try:
        import_string(settings.JOBS_CELERY_APP).send_task("run_job", [job.pk], queue=str(job.queue), retry=False)
    except OperationalError:
        logger.warning("The broker is down. Job %s will be sent when it is back.", job.pk)


def cancel_job(job: Job) -> None:
    """Cancel a waiting job at once, and ask a running one to stop."""
    row = Job.objects.filter(pk=job.pk)
    row.filter(status__in=Job.ACTIVE).update(cancelling=True)
    end_job(job, row.filter(status=Job.Status.QUEUED), Job.Status.CANCELLED, message="")
    job.refresh_from_db()


def end_job(job: Job, row: QuerySet[Job], status: str, **fields: Any) -> None:
    """End the job if `row` still matches it."""
    if row.update(status=status, ended=timezone.now(), **fields):
        job.refresh_from_db()
        if ended := KINDS[job.kind].ended:
            import_string(ended)(job)


def worker_name(pid: int) -> str:
    return f"{socket.gethostname()}:{pid}"


def release(worker: str, died: bool) -> None:
    """Requeue the job of a worker that is known to have ended, without waiting for its heartbeat to age."""
    _requeue(Job.objects.filter(status=Job.Status.RUNNING, worker=worker), died)


def _requeue(abandoned: QuerySet[Job], died: bool) -> None:
    for job in abandoned:
        row = abandoned.filter(pk=job.pk)
        if job.cancelling:
            end_job(job, row, Job.Status.CANCELLED, message="")
        elif job.deaths + died >= MAX_DEATHS:
            message = "Its worker stopped three times. Check the machine's free memory and disk, then try again."
            end_job(job, row, Job.Status.FAILED, message=message)
        elif row.update(status=Job.Status.QUEUED, deaths=F("deaths") + int(died), heartbeat=timezone.now()):
            logger.info("Job %s (%s) lost its worker and will resume.", job.pk, job.kind)
            send(job)


def sweep() -> None:
    """Requeue the jobs of dead workers, resend messages that a broker may have lost, and drop what is stale."""
    now = timezone.now()
    _requeue(Job.objects.filter(status=Job.Status.RUNNING, heartbeat__lt=now - DEAD_AFTER), died=True)
    # Only the head of a queue can have been missed: the others wait their turn. So messages do not pile up.
    waiting = Job.objects.filter(status=Job.Status.QUEUED)
    for queue in set(waiting.values_list("queue", flat=True)):
        head = waiting.filter(queue=queue).order_by("pk").first()
        if head and waiting.filter(pk=head.pk, heartbeat__lt=now - RESEND_AFTER).update(heartbeat=now):
            send(head)
    for stale in Upload.objects.filter(created__lt=now - KEPT), Worker.objects.filter(seen__lt=now - KEPT):
        if stale.exists():
            stale.delete()


def worker_is_alive() -> bool:
    return Worker.objects.filter(seen__gte=timezone.now() - DEAD_AFTER).exists()


def stalled(job: Job) -> str:
    """Say why a job is not moving, or nothing if it is."""
    if job.status == Job.Status.RUNNING and job.heartbeat < timezone.now() - DEAD_AFTER:
        return "Its worker has stopped. The job resumes when a worker is running."
    if job.status == Job.Status.QUEUED and not worker_is_alive():
        return "No worker is running. Start `medlabel serve` or `medlabel worker`, and the job will begin."
    return ""
