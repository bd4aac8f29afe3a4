from django.db import models
from django.utils import timezone

from annotate.models import Project, ReadingList


class Audit(models.Model):
    """A frame of posts in a random order, of which the first `size` are the sample."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="audits")
    drug = models.CharField(max_length=255, blank=True)  # a drug or a group; blank for the whole project
    members = models.JSONField(default=list, blank=True)  # the drugs that it stood for at the draw
    seed = models.BigIntegerField()
    frame_size = models.PositiveIntegerField()
    size = models.PositiveIntegerField(default=0)
    reader = models.CharField(max_length=255)  # the name of the one whose statements made the strata
    by = models.CharField(max_length=150)
    created = models.DateTimeField(default=timezone.now)
    withdrawn = models.BooleanField(default=False)
    history = models.JSONField(default=list, blank=True)  # each draw and withdrawal: what, by and when
    reading_list = models.OneToOneField(ReadingList, models.SET_NULL, null=True, related_name="+")

    @property
    def subject(self) -> str:
        return self.drug or "the whole project"


# What follows is frozen at the draw. It holds ids and digests but no words, so it need not change when a post is
# erased, and the erased post keeps its place in the order.


class Frame(models.Model):
    audit = models.OneToOneField(Audit, models.CASCADE, primary_key=True, related_name="+")
    order = models.JSONField()  # the posts' ids
    read_before = models.JSONField()  # those whose gold covered statements already
    statements = models.JSONField()  # what was flagged in each post that can be sampled, as `samples.Flagged`


class DrugFlags(models.Model):
    audit = models.ForeignKey(Audit, models.CASCADE, related_name="+", db_index=False)
    drug = models.BigIntegerField()  # as `samples.flags_key` gives it
    posts = models.JSONField()  # those that were about it
    flags = models.JSONField()  # by kind, then by a digest of the effect or ANY_EFFECT, then by flag: the posts

    class Meta:
        constraints = [models.UniqueConstraint(fields=["audit", "drug"], name="one_row_of_flags")]
