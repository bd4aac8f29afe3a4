"""Which edition of the findings is shown, how fresh it is, and asking for a new one."""

import datetime
from dataclasses import dataclass, field

from django.db import transaction

from annotate.jobs.queue import start_job
from annotate.models import Job, Project
from findings.mentions.jobs import FOLLOW, UPDATE
from findings.mentions.models import Edition
from medlabel import __version__
from medlabel.text.digest import digest
from training.readers.reading import newest_reader_id, open_reader


@dataclass(frozen=True)
class EditionFilters:
    """What an edition's posts can be filtered and split by, and what read them."""

    sources: list[str] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)
    dates: bool = False
    authors: bool = False
    readers: list[str] = field(default_factory=list)  # its own reader, and any language models


@dataclass(frozen=True)
class FindingsStatus:
    updated: datetime.datetime | None  # None until every post has been read once
    reader: str
    newer: str  # what an update would read the posts with, if that differs
    stale: bool  # posts or codes have changed, and a job will start after a pause
    job: Job | None  # the one that is under way, or the last if it did not finish
    notice: str


def shown_edition(project_id: int) -> Edition | None:
    return Edition.objects.filter(project=project_id, state=Edition.State.SHOWN).first()


def reading_stamp(project: Project) -> int:
    return digest(f"{__version__} {project.dictionary_stamp}")


def status(project: Project) -> FindingsStatus:
    edition = shown_edition(project.pk)
    jobs = list(Job.objects.filter(project=project, kind__in=[UPDATE.name, FOLLOW.name]).order_by("-pk")[:6])
    pausing = [job for job in jobs if job.status == Job.Status.QUEUED and job.due]
    started = [job for job in jobs if job not in pausing]
    last = next((job for job in reversed(started) if job.active), started[0] if started else None)
    unfinished = last if last and last.status != Job.Status.DONE else None
    if edition is None:
        return FindingsStatus(None, "", "", bool(pausing), unfinished, "")
    newest = open_reader(project, newest_reader_id(project))
    changed = "the dictionaries as they now are" if edition.stamp != reading_stamp(project) else ""
    newer = newest.name if newest.id != edition.reader else changed
    return FindingsStatus(edition.updated, edition.reader_name, newer, bool(pausing), unfinished, edition.notice)


def update_now(project: Project, by: str = "") -> Job:
    """Start an update with the newest reader, unless one is about to start."""
    with transaction.atomic():
        waiting = Job.objects.filter(project=project, kind=UPDATE.name, status=Job.Status.QUEUED, due=None).first()
        return waiting or start_job(project, UPDATE, by=by)
