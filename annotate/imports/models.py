from django.db import models
from django.utils import timezone

from annotate.models.jobs import Job
from annotate.models.posts import Post
from annotate.models.projects import Project


class Import(models.Model):
    """Files that were brought, how they were to be read, and what came of it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="imports")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")  # the latest: to import or to undo
    name = models.CharField(max_length=255)
    uploads = models.JSONField(default=list)
    options = models.JSONField(default=dict)
    report = models.JSONField(null=True, blank=True)
    started_by = models.CharField(max_length=150, blank=True)
    created = models.DateTimeField(default=timezone.now)

    # The annotations and versions that it wrote carry this very time, which tells them from later work.
    stored = models.DateTimeField(null=True, blank=True)
    after_post = models.BigIntegerField(default=0)  # its new posts have the keys above this, up to last_post
    last_post = models.BigIntegerField(default=0)
    concepts = models.JSONField(default=list)  # the codes that it added to the vocabulary
    undone = models.BooleanField(default=False)

    @property
    def status(self) -> str:
        """One of previewed, running, failed, cancelled, done and undone."""
        if self.job and self.job.active:
            return "running"
        if self.stored:
            return "undone" if self.undone else "done"
        return self.job.status if self.job else "previewed"

    @property
    def model_name(self) -> str:
        """What the suggestions that it brought are credited to."""
        return f"import-{self.pk}"


class Joined(models.Model):
    """A post that was there before an import, and that the import added to."""

    cause = models.ForeignKey(Import, models.CASCADE, related_name="joined")
    post = models.ForeignKey(Post, models.CASCADE, related_name="+")
    filled = models.JSONField(default=list)  # the names of the fields that were blank until then
    replaced = models.JSONField(default=list)  # the annotations that it changed, as they stood
