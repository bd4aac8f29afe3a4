"""Doing a job's work, on a worker or in a command's own process."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any

from django.db import Error, InterfaceError, OperationalError, connection, transaction
from django.db.models import F
from django.utils import timezone
from django.utils.module_loading import import_string

from annotate.jobs.kinds import KINDS, JobKind
from annotate.jobs.queue import end_job, send, worker_name
from annotate.models import Job, Project
from annotate.traces import drop_cache_if_erased
from medlabel.errors import NO_ROOM, UserError

logger = logging.getLogger(__name__)

AGAIN = object()  # a handler's answer when the job has another step, which becomes another task
HEARTBEAT_SECONDS = 4
PROGRESS_SECONDS = 0.5
REPORT_SECONDS = 5

Commit = Callable[[], AbstractContextManager[Any]]  # opens a transaction: `Work.commit`, or `transaction.atomic`


class Stopped(Exception):
    """The job was cancelled, erased or handed to another worker."""


class Work:
    """A handler's hold on its job. A handler can be cut off at any line, and must be safe to run again."""

    def __init__(self, job: Job, report: Callable[[str], None] | None = None) -> None:
        self.job, self.project, self.params = job, job.project, job.params
        self.row = Job.objects.filter(pk=job.pk, claim=job.claim, status=Job.Status.RUNNING)
        self._report = report
        self._written = 0.0
        self._reported = time.monotonic()

    def progress(self, share: float, message: str = "") -> None:
        """Record how far the job is, and stop it here if it was cancelled. Cheap enough for a tight loop."""
        self.job.progress = share  # the next step starts from it
        news = bool(message) and message != self.job.message
        if news:
            self.job.message = message
        if self._report and (news or time.monotonic() - self._reported > REPORT_SECONDS):
            self._report(message if news else f"{self.job.message or KINDS[self.job.kind].title}: {share:.0%} in all")
            self._reported = time.monotonic()
        if news or time.monotonic() - self._written > PROGRESS_SECONDS:
            self._hold(progress=share, message=self.job.message)
            self._written = time.monotonic()

    @contextmanager
    def commit(self, final: bool = False) -> Iterator[None]:
        """A transaction that goes through only while this worker holds the job and nobody has cancelled it.

        A `final` one puts the job's result in force. From then on, whoever cancels is told that it is too late.
        """
        with transaction.atomic():
            self._hold(**({"past_cancelling": True} if final else {}))
            yield
            self.row.update(heartbeat=timezone.now())  # the transaction kept the heartbeat out

    def _hold(self, **fields: Any) -> None:
        if not self.row.filter(cancelling=False).update(heartbeat=timezone.now(), **fields):
            raise Stopped


def run_task(job_id: int) -> None:
    """Do a queued job's next step. A second delivery finds nothing to claim."""
    queued = Job.objects.filter(pk=job_id, status=Job.Status.QUEUED)
    job = queued.select_related("project").first()
    claim = {"status": Job.Status.RUNNING, "claim": F("claim") + 1, "heartbeat": timezone.now(), "due": None}
    if job is None or not queued.filter(claim=job.claim).update(**claim, worker=worker_name(os.getpid())):
        return
    job.claim += 1
    work = Work(job)
    if _step(work) and work.row.update(status=Job.Status.QUEUED, deaths=0, heartbeat=timezone.now()):
        send(job)


def run_here(
    project: Project, kind: JobKind, params: dict[str, Any] | None = None, report: Callable[[str], None] | None = None
) -> Job:
    """Run a job to its end in this process, as commands do. Raises UserError unless it gets done."""
    here = {"status": Job.Status.RUNNING, "worker": worker_name(os.getpid())}
    job = Job.objects.create(project=project, kind=kind.name, queue=kind.queue, params=params or {}, **here)
    work = Work(job, report)
    if report:
        report(kind.title)
    try:
        while _step(work):
            pass
    except KeyboardInterrupt:
        if work.row.filter(past_cancelling=True).exists():
            end_job(job, work.row, Job.Status.DONE, progress=1, message="")
            raise UserError("It was too late to cancel: the work is done and stored.") from None
        end_job(job, work.row, Job.Status.CANCELLED, message="")
    if job.status != Job.Status.DONE:
        raise UserError(job.message if job.status == Job.Status.FAILED else "The job was cancelled.")
    return job


def _step(work: Work) -> bool:
    """Call the handler once, and return whether it wants to be called again."""
    job = work.job
    try:
        with _heartbeat(work):
            work.progress(job.progress)
            result = import_string(KINDS[job.kind].handler)(work)
    except Stopped:
        drop_cache_if_erased(job.project_id, since=job.created)
        end_job(job, work.row, Job.Status.CANCELLED, message="")
    except UserError as error:
        end_job(job, work.row, Job.Status.FAILED, message=str(error))
    except (OperationalError, InterfaceError):
        raise  # the database is away or full: the heartbeat stops, and a sweep resumes the job
    except Exception as error:
        if isinstance(error, OSError) and error.errno in NO_ROOM:
            message = "The disk is full. Make some room, then try again."
        else:
            logger.exception("Job %s (%s) met an unexpected error.", job.pk, job.kind)
            message = f"An unexpected error: {type(error).__name__}: {error}"
        end_job(job, work.row, Job.Status.FAILED, message=message)
    else:
        if result is AGAIN:
            return True
        end_job(job, work.row, Job.Status.DONE, result=result, progress=1, message="")
    return False


@contextmanager
def _heartbeat(work: Work) -> Iterator[None]:
    over = threading.Event()

    def beat() -> None:
        while not over.wait(HEARTBEAT_SECONDS):
            with suppress(Error):  # the next beat tries again
                work.row.update(heartbeat=timezone.now())
            connection.close()

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        over.set()
