"""A run is its job. These tables hold what it has done so far."""

from django.db import models

from annotate.models import Blob, Job, Project
from medlabel.wording import points

_WORTHWHILE = 1.0  # points of F1 for a doubling of the labels


class Round(models.Model):
    run = models.ForeignKey(Job, models.CASCADE, related_name="rounds", db_index=False)
    number = models.PositiveSmallIntegerField()
    seconds = models.FloatField()  # database reads and writes included
    tagging_seconds = models.FloatField()  # the model's pass over the pool
    validation_f1 = models.FloatField(null=True, blank=True)
    base_f1 = models.FloatField(null=True, blank=True)
    best_round = models.PositiveSmallIntegerField()  # so far
    sentences_added = models.PositiveIntegerField()
    terms_learnt = models.PositiveIntegerField()
    terms_queued = models.PositiveIntegerField(default=0)
    sentences_flagged = models.PositiveIntegerField(default=0)
    approved_terms = models.PositiveIntegerField()  # the review decisions that it used
    rejected_terms = models.PositiveIntegerField()
    reviewed_sentences = models.PositiveIntegerField()
    notes = models.JSONField(default=list)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["run", "number"], name="one_round")]


class Checkpoint(models.Model):
    """All that another worker needs to go on with a run. It is deleted when the run ends."""

    run = models.OneToOneField(Job, models.CASCADE, primary_key=True, related_name="+")
    posts = models.JSONField()  # the gold when it began, so that every round is scored on the same posts
    record = models.JSONField(default=dict)
    latest = models.ForeignKey(Blob, models.CASCADE, related_name="+")
    best = models.ForeignKey(Blob, models.CASCADE, related_name="+")
    teacher = models.ForeignKey(Blob, models.CASCADE, null=True, related_name="+")
    basis = models.CharField(max_length=32)
    finished = models.BooleanField(default=False)


class LabelCheck(models.Model):
    """The last check of a project's labels. Its likely mistakes are on the posts' suggestions."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    begun = models.DateTimeField()
    gold = models.PositiveIntegerField()  # posts at that time
    curve = models.JSONField(default=list)  # {"posts", "f1"} for each size of training set
    scored_on = models.PositiveIntegerField(default=0)
    gain = models.JSONField(null=True, blank=True)  # of the last doubling, with its interval

    @property
    def advice(self) -> str:
        """Say whether more labelling still pays."""
        if not self.gain:
            return ""
        difference, low, high = (100 * self.gain[name] for name in ("difference", "low", "high"))
        change = f"The last doubling of the labels gave {points(**self.gain, of='F1')}."
        if low > 0 and difference >= _WORTHWHILE:
            return f"More labelling still pays. {change}"
        if high < 2 * _WORTHWHILE:
            return f"The curve has flattened, so more labels of the same kind will add little. {change}"
        return f"It is too early to tell whether the curve has flattened, so keep labelling. {change}"
