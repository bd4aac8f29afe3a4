"""The findings' two kinds of job."""

from annotate.jobs.kinds import JobKind, Queue
from annotate.jobs.queue import schedule_job

UPDATE = JobKind("findings", "Updating the findings", Queue.FINDINGS, "findings.mentions.update.update")
# It keeps the findings' reader, and takes in what has changed: new posts, imported labels, a vocabulary.
FOLLOW = JobKind("findings-follow", "Updating the findings", Queue.FINDINGS, "findings.mentions.update.follow")


def follow_soon(project_id: int) -> None:
    """The pause lets a burst of changes make one job."""
    schedule_job(project_id, FOLLOW, 3)
