"""Starting, cancelling and reviving jobs."""

import logging
import os
import socket
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import IntegrityError, transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone
from django.utils.module_loading import import_string

from annotate.blobs import delete_uploads
from annotate.jobs.kinds import KINDS, JobKind, Queue
from annotate.models import Blob, Job, Project, Worker
from annotate.sql import rows
from medlabel.errors import Conflict

logger = logging.getLogger(__name__)

DEAD_AFTER = timedelta(seconds=20)  # without a heartbeat
RESEND_AFTER = timedelta(seconds=15)
MAX_DEATHS = 3
KEPT = timedelta(hours=1)  # short, because uploads are not masked yet


def start_job(project: Project, kind: JobKind, params: dict[str, Any] | None = None, by: str = "") -> Job:
    """Queue a job for the workers."""
    job = Job.objects.create(project=project, kind=kind.name, queue=kind.queue, params=params or {}, started_by=by)
    transaction.on_commit(lambda: send(job))
    return job


def schedule_job(project_id: int, kind: JobKind, seconds: float) -> None:
    """Have a job start after a pause, unless one is waiting already. So a burst of changes makes one job.

    The pause is longer if the last one has used up its kind's share of a core. A sweep sends the job: the caller
    pays for one query, and loads no Celery.
    """
    waiting = "project_id = %(project)s AND kind = %(kind)s AND status = 'queued' AND due IS NOT NULL"
    if rows(f"SELECT 1 FROM annotate_job WHERE {waiting}", project=project_id, kind=kind.name):
        return
    ended = Job.objects.filter(project=project_id, kind=kind.name).exclude(status__in=Job.ACTIVE).order_by("-pk")
    last, now = ended.first(), timezone.now()
    due = max(now + timedelta(seconds=seconds), _rested(last) if last else now)
    with suppress(IntegrityError), transaction.atomic():  # another process was first, or the project is gone
        Job.objects.create(project_id=project_id, kind=kind.name, queue=kind.queue, due=due, heartbeat=now)
        ended.filter(pk__lt=last.pk if last else 0).delete()


def _rested(job: Job) -> datetime:
    """Return when the next job of this kind may start, if the kind is to keep within its share of a core."""
    seconds = job.result.get("seconds", 0) if isinstance(job.result, dict) else 0
    return (job.ended or job.created) + timedelta(seconds=seconds * (1 / KINDS[job.kind].share - 1))


def send(job: Job) -> None:
    try:
        import_string(settings.JOBS_CELERY_APP).send_task("run_job", [job.pk], queue=str(job.queue), retry=False)
    except Exception as error:  # kombu lets its driver's own errors through, as when two processes make one queue
        logger.warning("The broker is down (%s). Job %s will be sent when it is back.", type(error).__name__, job.pk)


def cancel_job(job: Job) -> None:
    """Cancel a waiting job at once, and ask a running one to stop."""
    row = Job.objects.filter(pk=job.pk)
    row.filter(status__in=Job.ACTIVE).update(cancelling=True)
    end_job(job, row.filter(status=Job.Status.QUEUED), Job.Status.CANCELLED, message="")
    job.refresh_from_db()


def ask_to_cancel(job: Job) -> None:
    """Cancel for a person, who is told if that is too late."""
    with transaction.atomic():
        job.refresh_from_db(from_queryset=Job.objects.select_for_update())
        if job.status == Job.Status.DONE or (job.past_cancelling and job.active):
            raise Conflict("It is too late to cancel: the job has taken effect.")
        cancel_job(job)


def end_job(job: Job, row: QuerySet[Job], status: str, **fields: Any) -> None:
    """End the job if `row` still matches it."""
    now = timezone.now()
    if row.update(status=status, ended=now, **fields):
        job.refresh_from_db()
        logger.info("Job %s (%s) is %s after %.1f s.", job.pk, job.kind, status, (now - job.created).total_seconds())
        if (rested := _rested(job)) > now:
            waiting = Job.objects.filter(project=job.project_id, kind=job.kind, status=Job.Status.QUEUED)
            waiting.filter(due__lt=rested).update(due=rested)
        if ended := KINDS[job.kind].ended:
            import_string(ended)(job)


def release(worker: str, died: bool) -> None:
    """Requeue the job of a worker that is known to have ended, without waiting for its heartbeat to age."""
    _requeue(Job.objects.filter(status=Job.Status.RUNNING, worker=worker), died)


def end_dead_commands() -> None:
    """A command's job dies with it. Nobody asked a worker to go on, and an import may have been told not to mask."""
    for job in Job.objects.filter(status=Job.Status.RUNNING, claim=0):
        if has_ended(job.worker):
            release(job.worker, died=True)


def _requeue(abandoned: QuerySet[Job], died: bool) -> None:
    for job in abandoned:
        row = abandoned.filter(pk=job.pk)
        if job.in_command and job.past_cancelling:
            end_job(job, row, Job.Status.DONE, progress=1, message="")
        elif job.cancelling or job.in_command:
            end_job(job, row, Job.Status.CANCELLED, message="")
        elif job.deaths + died >= MAX_DEATHS:
            message = "Its worker stopped three times. Check the machine's free memory and disk, then try again."
            end_job(job, row, Job.Status.FAILED, message=message)
        elif row.update(status=Job.Status.QUEUED, deaths=F("deaths") + int(died), heartbeat=timezone.now()):
            logger.info("Job %s (%s) lost its worker and will resume.", job.pk, job.kind)
            send(job)


def sweep() -> None:
    """Requeue dead workers' jobs, send those that are due or that a broker may have lost, and drop what is stale."""
    end_dead_commands()
    now = timezone.now()
    _requeue(Job.objects.filter(status=Job.Status.RUNNING, heartbeat__lt=now - DEAD_AFTER), died=True)
    unsent = Job.objects.filter(status=Job.Status.QUEUED, due__lte=now, heartbeat__lt=F("due"))
    # A scheduled job waits for the one before it, whose end decides how long the pause is.
    early = Exists(Job.objects.filter(project=OuterRef("project"), kind=OuterRef("kind"), status=Job.Status.RUNNING))
    for job in unsent.exclude(early):
        if unsent.filter(pk=job.pk).update(heartbeat=now):
            send(job)
    # Only the head of a queue can have been missed: the others wait their turn. So messages do not pile up.
    waiting = Job.objects.filter(status=Job.Status.QUEUED).exclude(due__gt=now).filter(Q(due=None) | ~early)
    for queue in set(waiting.values_list("queue", flat=True)):
        head = waiting.filter(queue=queue).order_by("pk").first()
        if head and waiting.filter(pk=head.pk, heartbeat__lt=now - RESEND_AFTER).update(heartbeat=now):
            send(head)
    reading = Job.objects.filter(status__in=Job.ACTIVE, queue=Queue.FILES).values("project")
    delete_uploads(Blob.objects.filter(created__lt=now - KEPT).exclude(project__in=reading))
    if (stale := Worker.objects.filter(seen__lt=now - KEPT)).exists():
        stale.delete()


def worker_is_alive() -> bool:
    return Worker.objects.filter(seen__gte=timezone.now() - DEAD_AFTER).exists()


def stalled(job: Job) -> str:
    """Say why a job is not moving, or nothing if it is."""
    if job.status == Job.Status.RUNNING and job.heartbeat < timezone.now() - DEAD_AFTER:
        if job.in_command:
            return "The command that ran it has stopped. Run that again if you still want it."
        return "Its worker has stopped. The job resumes when a worker is running."
    if job.status == Job.Status.QUEUED and not worker_is_alive():
        return "No worker is running. Start `medlabel serve` or `medlabel worker`, and the job will begin."
    return ""


def worker_name(pid: int) -> str:
    return f"{socket.gethostname()}:{pid}"


def has_ended(name: str) -> bool:
    """True only for a process of this machine. Of any other, only its heartbeat tells."""
    host, _, pid = name.rpartition(":")
    if host != socket.gethostname():
        return False
    try:
        os.kill(int(pid), 0)  # signal 0 sends nothing
    except (PermissionError, ProcessLookupError) as error:
        return isinstance(error, ProcessLookupError)
    return False
