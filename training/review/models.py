from django.db import models
from django.utils import timezone

from annotate.models import Job, Post, Project
from annotate.models.fields import SpansField


class Decision(models.TextChoices):
    WAITING = "waiting"
    APPROVED = "approved"
    REJECTED = "rejected"


class Outcome(models.TextChoices):
    WAITING = "waiting"
    ACCEPTED = "accepted"
    CORRECTED = "corrected"
    DISMISSED = "dismissed"


class Item(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    usefulness = models.FloatField(default=0)  # the queue offers the highest first
    decided_by = models.CharField(max_length=150, blank=True)
    decided = models.DateTimeField(null=True, blank=True)
    version = models.PositiveIntegerField(default=0)  # it grows with each decision, undoings included

    class Meta:
        abstract = True


class ReviewTerm(Item):
    """A term that a round learnt or an annotator proposed."""

    term = models.CharField(max_length=255)  # normalised
    label = models.CharField(max_length=12)
    count = models.PositiveIntegerField(null=True, blank=True)
    share = models.FloatField(null=True, blank=True)
    lower_bound = models.FloatField(null=True, blank=True)
    round = models.ForeignKey(
        "training.Round", models.SET_NULL, null=True, related_name="terms"
    )  # which first offered it
    run = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")  # which last did
    proposed_by = models.CharField(max_length=150, blank=True)

    status = models.CharField(max_length=10, choices=Decision, default=Decision.WAITING)
    approved_label = models.CharField(max_length=12, blank=True)  # another than `label` if it was moved
    added = models.BooleanField(default=False)  # approval put it in the dictionary, so undoing takes it out

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "term", "label"], name="one_review_term")]


class Use(models.Model):
    """A place where a term stands."""

    term = models.ForeignKey(ReviewTerm, models.CASCADE, related_name="uses")
    post = models.ForeignKey(Post, models.CASCADE, related_name="+")
    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField()


class ReviewSentence(Item):
    """A flagged sentence. Its offsets, and those of its spans, count from the start of its post."""

    post = models.ForeignKey(Post, models.CASCADE, related_name="+", db_index=False)
    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField()
    spans = SpansField()  # as shown
    covers = models.JSONField()
    why = models.TextField()
    term = models.CharField(max_length=255, blank=True)  # if a term is why
    label = models.CharField(max_length=12, blank=True)
    round = models.ForeignKey("training.Round", models.SET_NULL, null=True, related_name="sentences")

    status = models.CharField(max_length=10, choices=Outcome, default=Outcome.WAITING)
    final_spans = SpansField(null=True, blank=True)  # once accepted or corrected

    class Meta:
        constraints = [models.UniqueConstraint(fields=["post", "start"], name="one_review_sentence")]
        indexes = [models.Index(fields=["project", "status", "usefulness"], name="sentence_by_usefulness")]


class PastDecision(models.Model):
    """One decision on a term or a sentence. They are only ever added to, so whatever was replaced can be seen."""

    term = models.ForeignKey(ReviewTerm, models.CASCADE, null=True, related_name="history")
    sentence = models.ForeignKey(ReviewSentence, models.CASCADE, null=True, related_name="history")
    version = models.PositiveIntegerField()  # of the item, after it
    status = models.CharField(max_length=10)  # “waiting” if it undid the one before
    label = models.CharField(max_length=12, blank=True)  # the class that a term was approved as
    spans = SpansField(null=True, blank=True)  # a sentence's, once accepted or corrected
    by = models.CharField(max_length=150, blank=True)  # blank for a command
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["version"]

    def __str__(self) -> str:
        who = self.by or "a command"
        if self.status == Decision.WAITING:
            return f"put back in the queue by {who}"
        return f"{self.status} as {self.label} by {who}" if self.label else f"{self.status} by {who}"
