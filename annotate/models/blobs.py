from django.db import models
from django.utils import timezone

from annotate.models.jobs import Job
from annotate.models.projects import Project


class Blob(models.Model):
    """A file in the database, which is all that the web server and the workers share."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="blobs")
    name = models.CharField(max_length=255, blank=True)
    # A user's file on its way to an import. It is not masked, so it is kept briefly and never backed up.
    upload = models.BooleanField(default=False)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")  # which wrote it
    size = models.BigIntegerField(default=0)
    created = models.DateTimeField(default=timezone.now)


def page_of_zeros() -> bytes:
    return bytes(4096)


class BlobChunk(models.Model):
    blob = models.ForeignKey(Blob, models.CASCADE, related_name="chunks")
    # SQLite moves the start of a row between pages and can leave copies of it behind. The rest lies in pages of its
    # own, which are zeroed when it is deleted. This keeps all of `data` in those.
    padding = models.BinaryField(default=page_of_zeros)
    data = models.BinaryField()
