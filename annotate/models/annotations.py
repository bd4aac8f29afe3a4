from django.db import models
from django.utils import timezone

from annotate.models.fields import SpansField, StatementsField
from annotate.models.posts import Post
from annotate.models.projects import Project


class Status(models.TextChoices):
    """A post with no annotation is untouched. Only done ones count."""

    DRAFT = "draft"
    SKIPPED = "skipped"
    DONE = "done"


class Annotation(models.Model):
    """One person's labels on a post as they stand, or the post's one adjudication."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="annotations", db_index=False)
    post = models.ForeignKey(Post, models.CASCADE, related_name="annotations")
    # A name and not a user: labels outlive accounts, and imported ones never had any.
    annotator = models.CharField(max_length=150)
    adjudicated = models.BooleanField(default=False)
    status = models.CharField(max_length=8, choices=Status)
    spans = SpansField(default=list)  # as last finished
    covers = models.JSONField(default=list)
    statements = StatementsField(null=True, blank=True)  # None if it does not cover them
    draft = SpansField(null=True, blank=True)  # unfinished work, which leaves the finished labels alone
    draft_statements = StatementsField(null=True, blank=True)
    version = models.PositiveIntegerField(default=0)
    # The opening of the post in an editor that saved last, and that save's number within it.
    editor_session = models.CharField(max_length=64, blank=True)
    step = models.PositiveIntegerField(default=0)
    updated = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["post", "annotator"], condition=models.Q(adjudicated=False), name="one_annotation_each"
            ),
            models.UniqueConstraint(fields=["post"], condition=models.Q(adjudicated=True), name="one_adjudication"),
        ]
        indexes = [models.Index(fields=["project", "annotator", "status", "updated"], name="annotation_by_annotator")]


class Version(models.Model):
    """A post's history. Rows are only ever added."""

    class Kind(models.TextChoices):
        LABELLED = "labelled"
        ADJUDICATED = "adjudicated"
        IMPORTED = "imported"
        CONFLICT = "conflict"  # a stale save, kept so that its work can be restored

    post = models.ForeignKey(Post, models.CASCADE, related_name="versions")
    annotator = models.CharField(max_length=150)
    kind = models.CharField(max_length=12, choices=Kind)
    spans = SpansField()
    covers = models.JSONField()
    statements = StatementsField(null=True, blank=True)
    created = models.DateTimeField(default=timezone.now)
