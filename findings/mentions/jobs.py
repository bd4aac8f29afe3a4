"""The findings' kinds of job."""

from annotate.jobs.kinds import JobKind, Queue
from annotate.jobs.queue import schedule_job

UPDATE = JobKind("findings", "Updating the findings", Queue.FINDINGS, "findings.mentions.update.update")
# It keeps the findings' reader, and takes in what has changed: new posts, imported labels, a vocabulary.
FOLLOW = JobKind("findings-follow", "Updating the findings", Queue.FINDINGS, "findings.mentions.update.follow")
LANGUAGES = JobKind(
    "languages", "Looking for posts that are not in English", Queue.FINDINGS, "findings.exclusions.language.search"
)
# On the findings' queue, so that no newer reader replaces the findings while they are being read.
DRAW = JobKind("audit", "Drawing the sample", Queue.FINDINGS, "findings.audits.samples.draw_in_job")
REPORT = JobKind("report", "Making the study report", Queue.FINDINGS, "findings.reports.store.make_report")


def follow_soon(project_id: int) -> None:
    """The pause lets a burst of changes make one job."""
    schedule_job(project_id, FOLLOW, 3)
