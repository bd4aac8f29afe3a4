from django.db import models

import findings.checks.models
import findings.mentions.models
import findings.scope.models  # noqa: F401
from annotate.models import Post, Project


class Reading(models.Model):
    """All that one post says, packed as `packing.py` describes. It holds numbers only.

    Pages count distinct posts and people under any filter. SQL takes a second for that at 150,000 posts; arrays in
    memory take a few hundredths, and one small row a post goes when its post is erased. Pages load the arrays
    from a snapshot, and from these rows only when that is missing.
    """

    post = models.OneToOneField(Post, models.CASCADE, primary_key=True, related_name="+")
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    head = models.BinaryField()
    statements = models.BinaryField()

    class Meta:
        app_label = "training"


class Name(models.Model):
    """The text behind a number in the readings."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    role = models.CharField(max_length=8)  # see `packing.Role`
    text = models.CharField(max_length=255, blank=True)
    code = models.CharField(max_length=64, blank=True)
    organ = models.CharField(max_length=255, blank=True)
    # Where it is a writer's own words, a post that has them, so that erasing takes them along.
    example = models.ForeignKey(Post, models.CASCADE, null=True, blank=True, related_name="+")

    class Meta:
        app_label = "training"
        constraints = [models.UniqueConstraint(fields=["project", "role", "text"], name="one_name")]


class Correction(models.Model):
    """A curator's word on one statement. It is laid over the readings, so it outlasts every new pass."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    post = models.ForeignKey(Post, models.CASCADE, related_name="+", db_index=False)
    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField()
    kind = models.PositiveSmallIntegerField(null=True, blank=True)  # each is None where the reading stands
    drug = models.ForeignKey(Name, models.CASCADE, null=True, blank=True, related_name="+")
    effect = models.ForeignKey(Name, models.CASCADE, null=True, blank=True, related_name="+")
    by = models.CharField(max_length=150)

    class Meta:
        app_label = "training"
        constraints = [models.UniqueConstraint(fields=["post", "start", "end"], name="one_correction")]


class Summary(models.Model):
    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    # Any new value tells every process that its copy is stale.
    readings_stamp = models.CharField(max_length=32, blank=True)
    corrections_stamp = models.CharField(max_length=32, blank=True)
    updated = models.DateTimeField(null=True, blank=True)
    notice = models.TextField(blank=True)
    serious = models.JSONField(null=True, blank=True)  # None until the list is edited

    class Meta:
        app_label = "training"
