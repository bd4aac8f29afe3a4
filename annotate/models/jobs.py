from django.db import models
from django.utils import timezone

from annotate.models.projects import Project


class Job(models.Model):
    """The truth about a piece of background work. Celery's message holds only its id."""

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    ACTIVE = (Status.QUEUED, Status.RUNNING)

    project = models.ForeignKey(Project, models.CASCADE, related_name="jobs")
    kind = models.CharField(max_length=32)
    queue = models.CharField(max_length=32)
    params = models.JSONField(default=dict)
    result = models.JSONField(null=True, blank=True)
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED)
    progress = models.FloatField(default=0)
    message = models.TextField(blank=True)  # what it is doing, or why it failed
    cancelling = models.BooleanField(default=False)
    past_cancelling = models.BooleanField(default=False)  # its result is stored, and it is only tidying up
    claim = models.PositiveIntegerField(default=0)  # grows with each start, so a worker given up for dead cannot write
    worker = models.CharField(max_length=255, blank=True)  # the process that last took it
    deaths = models.PositiveSmallIntegerField(default=0)
    heartbeat = models.DateTimeField(default=timezone.now)  # while queued: when its message was last sent
    due = models.DateTimeField(null=True, blank=True)  # of a scheduled job, until it starts
    started_by = models.CharField(max_length=150, blank=True)
    created = models.DateTimeField(default=timezone.now)
    ended = models.DateTimeField(null=True, blank=True)

    class Meta:
        indexes = [models.Index(fields=["status", "queue"], name="job_by_status")]
        constraints = [
            models.UniqueConstraint(
                fields=["project", "kind"],
                condition=models.Q(status="queued", due__isnull=False),
                name="one_scheduled_job",
            )
        ]

    @property
    def active(self) -> bool:
        return self.status in self.ACTIVE

    @property
    def in_command(self) -> bool:
        """A command does it in its own process, so no worker has ever claimed it."""
        return self.status == self.Status.RUNNING and not self.claim


class Worker(models.Model):
    """A sign of life from a `medlabel worker`, so that a page can say when there is none."""

    name = models.CharField(max_length=255, unique=True)
    seen = models.DateTimeField()
