"""Keeping Celery workers running while their queues have work, and reviving the jobs of those that die."""

import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import Error, connection
from django.utils import timezone

from annotate.jobs.kinds import Queue
from annotate.jobs.queue import release, sweep, worker_name
from annotate.models import Job, Worker
from annotate.traces import remove_traces

logger = logging.getLogger(__name__)

TICK_SECONDS = 0.25
SWEEP_SECONDS = 1
BEAT_SECONDS = 4
TRACES_SECONDS = 30
IDLE_SECONDS = 60  # then a worker that has loaded heavy libraries ends, and its memory returns
WARM_UP = timedelta(seconds=2)  # a worker starts this long before a job is due
RESTART_SECONDS = 5  # between starts, so that a worker that cannot start does not spin


@dataclass
class Slot:
    """One queue's worker process, if it has one now."""

    queue: str
    process: subprocess.Popen | None = None
    started: float = -RESTART_SECONDS
    last_work: float | None = None
    retiring: bool = False

    def tend(self, waiting: bool, busy: bool) -> None:
        now = time.monotonic()
        if self.process and self.process.poll() is not None:
            self.reap(died=not self.retiring)
        if self.process is None:
            # The files worker is light and stands ready, so that an import starts at once.
            if (waiting or self.queue == Queue.FILES) and now - self.started > RESTART_SECONDS:
                self.start(now, waiting)
        elif waiting or busy:
            self.last_work = now
        elif self.last_work and now - self.last_work > IDLE_SECONDS and not self.retiring:
            self.retiring = True
            self.process.terminate()  # Celery first finishes a task that it has just taken

    def start(self, now: float, waiting: bool) -> None:
        # In a group of its own, so that Ctrl-C goes to the supervisor alone, which knows that this is no crash.
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "process_group": 0}
        self.process = start_module("medlabel.site.serving.consumer", self.queue, **options)
        self.started, self.last_work, self.retiring = now, now if waiting else None, False

    def reap(self, died: bool) -> None:
        if self.process:
            with self.process:  # closes its pipe and waits for it
                self.process.kill()
            release(worker_name(self.process.pid), died)
            if died:
                logger.warning("The %s worker ended with status %s.", self.queue, self.process.returncode)
            self.process = None


@dataclass
class Supervisor:
    slots: list[Slot]
    stopping: threading.Event = field(default_factory=threading.Event)
    done: dict[str, float] = field(default_factory=dict)  # when each duty was last done
    last_tick: float = field(default_factory=time.time)
    calm_from: float = 0

    @classmethod
    def of(cls, queues: Iterable[str]) -> "Supervisor":
        return cls([Slot(str(queue)) for queue in queues])

    def run(self) -> None:
        """Supervise until `stopping` is set."""
        try:
            while not self.stopping.wait(TICK_SECONDS):
                try:
                    self.tick()
                except Exception:  # the database is away, or the disk is full: both pass
                    logger.exception("Jobs are on hold.")
                    connection.close()
                    self.stopping.wait(BEAT_SECONDS)
        finally:
            self.shut_down()

    def tick(self) -> None:
        jobs = Job.objects.filter(status__in=Job.ACTIVE).exclude(due__gt=timezone.now() + WARM_UP)
        active = set(jobs.values_list("queue", "status"))
        for slot in self.slots:
            slot.tend((slot.queue, Job.Status.QUEUED) in active, (slot.queue, Job.Status.RUNNING) in active)
        if self.is_due("beat", BEAT_SECONDS):
            Worker.objects.update_or_create(name=worker_name(os.getpid()), defaults={"seen": timezone.now()})
        # After a long lock, an outage or a laptop's sleep, live jobs get time to show that they are alive.
        if time.time() - self.last_tick > BEAT_SECONDS:
            self.calm_from = time.time() + 2 * BEAT_SECONDS
        self.last_tick = time.time()
        if time.time() > self.calm_from and self.is_due("sweep", SWEEP_SECONDS):
            sweep()
        if self.is_due("traces", TRACES_SECONDS):
            remove_traces()

    def is_due(self, duty: str, seconds: float) -> bool:
        due = abs(time.time() - self.done.get(duty, 0)) > seconds
        if due:
            self.done[duty] = time.time()
        return due

    def shut_down(self) -> None:
        """Stop the workers at once. Their jobs are safe to cut off, and go back in the queue."""
        for slot in self.slots:
            if slot.process:
                slot.process.kill()  # all of them first: one may hold the database's lock
        with suppress(Error):
            for slot in self.slots:
                slot.reap(died=False)
            Worker.objects.filter(name=worker_name(os.getpid())).delete()
        connection.close()


def start_module(module: str, *arguments: str, **options: Any) -> subprocess.Popen:
    """Run `python -m`, on this very code, whatever the current folder holds and whether or not it is installed."""
    path = os.pathsep.join(filter(None, [str(settings.PACKAGE.parent), os.environ.get("PYTHONPATH")]))
    command = [sys.executable, "-P", "-m", module, *arguments]
    return subprocess.Popen(command, env={**os.environ, "PYTHONPATH": path}, **options)
