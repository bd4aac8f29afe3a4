from django.db import models
from django.utils import timezone

from annotate.models import Post, Project


class DrugDecision(models.Model):
    """One change to how a name is counted. Rows are only added, and the latest for a topic and name stands."""

    class Topic(models.TextChoices):
        DRUG = "drug"  # a counted name, which can be merged into another or excluded
        SPELLING = "spelling"  # a name as people wrote it, which can be split off from the drug that it was taken for
        GROUP = "group"

    class Action(models.TextChoices):
        MERGE = "merge"
        EXCLUDE = "exclude"
        SPLIT = "split"
        GROUP = "group"
        RESET = "reset"  # as if nobody had decided anything

    project = models.ForeignKey(Project, models.CASCADE, related_name="drug_decisions")
    topic = models.CharField(max_length=8, choices=Topic)
    name = models.CharField(max_length=255)  # in lower case
    action = models.CharField(max_length=8, choices=Action)
    target = models.CharField(max_length=255, blank=True)  # the name to count it under, or a group's title
    members = models.JSONField(default=list, blank=True)
    reason = models.CharField(max_length=200, blank=True)
    undoes = models.BigIntegerField(null=True, blank=True)  # the decision that this one takes back
    by = models.CharField(max_length=150)
    created = models.DateTimeField(default=timezone.now)


class PostExclusion(models.Model):
    """A curator's reason to leave a post out of the findings. One that was taken back stays listed."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="post_exclusions")
    post = models.ForeignKey(Post, models.CASCADE, related_name="exclusions")
    reason = models.CharField(max_length=200)
    by = models.CharField(max_length=150)
    created = models.DateTimeField(default=timezone.now)
    undone_by = models.CharField(max_length=150, blank=True)
    undone = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["post"], condition=models.Q(undone=None), name="one_exclusion")]
