from django.db import models

from annotate.models.posts import Post
from annotate.models.projects import Project


class Concept(models.Model):
    """An entry of a project's vocabulary. A project with none uses the starter vocabulary."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="concepts", db_index=False)
    code = models.CharField(max_length=64)
    name = models.CharField(max_length=255)
    organ = models.CharField(max_length=255, blank=True)  # its primary organ class
    source = models.CharField(max_length=255, blank=True)  # the vocabulary that it came with; blank for a span's code

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "code"], name="one_concept")]


class Synonym(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="synonyms", db_index=False)
    phrase = models.CharField(max_length=255)  # normalised
    code = models.CharField(max_length=64)
    votes = models.PositiveIntegerField(default=1)
    source = models.CharField(max_length=255)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "phrase", "code", "source"], name="one_synonym")]


class Coding(models.Model):
    """The concept of a phrase in the posts, for spans with no code of their own. `training` writes it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="codings", db_index=False)
    phrase = models.CharField(max_length=255)  # normalised
    guess = models.CharField(max_length=64, blank=True)
    confidence = models.FloatField(default=0)
    decision = models.CharField(max_length=64, blank=True)  # blank, once decided, leaves the phrase uncoded
    decided_by = models.CharField(max_length=150, blank=True)
    decided = models.DateTimeField(null=True, blank=True)
    posts = models.PositiveIntegerField(default=0)  # that use it
    # One of them, so that erasing a post takes its words along. A decided phrase stays, as a dictionary's term does.
    example = models.ForeignKey(Post, models.CASCADE, null=True, blank=True, related_name="+")

    SURE = 0.3  # from here up, a guess is right more often than not

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "phrase"], name="one_coding")]
