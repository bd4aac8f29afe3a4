"""Imports, and what each one holds. A thing goes with the last import that holds it."""

from django.db import models
from django.utils import timezone

from annotate.models.annotations import Version
from annotate.models.jobs import Job
from annotate.models.posts import Post
from annotate.models.projects import Project


class Import(models.Model):
    """Files that were brought, how they were to be read, and what came of it."""

    class Kind(models.TextChoices):
        POSTS = "posts"
        TERMS = "terms"
        VOCABULARY = "vocabulary"

    project = models.ForeignKey(Project, models.CASCADE, related_name="imports")
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.POSTS)
    name = models.CharField(max_length=255)
    uploads = models.JSONField(default=list)  # the ids of its blobs
    options = models.JSONField(default=dict)
    report = models.JSONField(null=True, blank=True)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")  # the latest attempt
    undo_job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    started_by = models.CharField(max_length=150, blank=True)
    created = models.DateTimeField(default=timezone.now)
    stored = models.DateTimeField(null=True, blank=True)
    undone = models.BooleanField(default=False)

    @property
    def latest_job(self) -> Job | None:
        return self.undo_job or self.job

    @property
    def status(self) -> str:
        """One of previewed, running, failed, cancelled, done and undone."""
        if self.latest_job and self.latest_job.active:
            return "running"
        if self.stored:
            return "undone" if self.undone else "done"
        return self.job.status if self.job else "previewed"

    @property
    def model_name(self) -> str:
        """What the suggestions that it brought are credited to."""
        return f"import-{self.pk}"


class ImportedPost(models.Model):
    """An import's files held this post, whether or not the project had it already."""

    # None stands for the project itself, in a post that came by no import or was kept for someone's work.
    cause = models.ForeignKey(Import, models.CASCADE, null=True, related_name="posts")
    post = models.ForeignKey(Post, models.CASCADE, related_name="imported")
    details = models.JSONField(null=True, blank=True)  # the drug, date and so on that it gave; None if just the post's


class ImportedLabels(models.Model):
    """An import's files held one of these for a post: an annotation, a check, or a model's suggestions."""

    cause = models.ForeignKey(Import, models.CASCADE, related_name="labels")
    post = models.ForeignKey(Post, models.CASCADE, related_name="+")
    version = models.ForeignKey(Version, models.CASCADE, null=True, related_name="imported")
    statement_check = models.ForeignKey("StatementCheck", models.CASCADE, null=True, related_name="imported")
    suggestion = models.JSONField(null=True, blank=True)  # its spans, covers and statements
