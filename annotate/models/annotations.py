from django.db import models
from django.utils import timezone

from annotate.models.fields import SpansField, StatementsField
from annotate.models.posts import Post
from annotate.models.projects import Project
from medlabel.text.gold import Labelled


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
    draft_covers = models.JSONField(default=list)
    draft_statements = StatementsField(null=True, blank=True)
    draft_by = models.CharField(max_length=150, blank=True)  # several curators can work on one adjudication
    draft_skipped = models.BooleanField(default=False)  # the queue does not bring a skipped correction back
    # For an adjudication's draft: the last annotator's `Version` that it saw, and the differences that it settles.
    basis = models.PositiveBigIntegerField(default=0)
    settled = models.JSONField(default=list)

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
        indexes = [
            models.Index(fields=["project", "annotator", "status", "updated"], name="annotation_by_annotator"),
            models.Index(fields=["project", "updated"], name="annotation_by_time"),
            models.Index(fields=["project", "draft_by"], condition=models.Q(draft__isnull=False), name="drafts"),
        ]

    @property
    def labels(self) -> Labelled:
        """What was last finished. It covers nothing until then."""
        return Labelled(self.spans, self.covers, self.statements)

    @property
    def draft_labels(self) -> Labelled | None:
        return None if self.draft is None else Labelled(self.draft, self.draft_covers, self.draft_statements)


class Version(models.Model):
    """A post's history. Rows are only ever added."""

    class Kind(models.TextChoices):
        LABELLED = "labelled"
        ADJUDICATED = "adjudicated"
        IMPORTED = "imported"
        CONFLICT = "conflict"  # a stale save, kept so that its work can be restored
        DRAFT = "draft"  # unfinished work that another save replaced

    UNAPPLIED = (Kind.CONFLICT, Kind.DRAFT)  # these never counted

    post = models.ForeignKey(Post, models.CASCADE, related_name="versions")
    annotator = models.CharField(max_length=150)
    kind = models.CharField(max_length=12, choices=Kind)
    spans = SpansField()
    covers = models.JSONField()
    statements = StatementsField(null=True, blank=True)
    adjudicated = models.BooleanField(default=False)  # it is, or was meant as, the post's adjudication
    saw_others = models.BooleanField(default=False)  # its author could see another's labels, so κ leaves it out
    created = models.DateTimeField(default=timezone.now)

    @property
    def labels(self) -> Labelled:
        return Labelled(self.spans, self.covers, self.statements)

    @property
    def is_adjudication(self) -> bool:
        return self.adjudicated or self.kind == self.Kind.ADJUDICATED
