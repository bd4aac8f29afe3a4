from django.db import models

from annotate.models.projects import Project


class Concept(models.Model):
    """An entry of a project's vocabulary."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="concepts", db_index=False)
    code = models.CharField(max_length=64)
    name = models.CharField(max_length=255)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "code"], name="one_concept")]


class Coding(models.Model):
    """The concept of a phrase, for spans with no code of their own. `training` writes it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="codings", db_index=False)
    phrase = models.CharField(max_length=255)  # normalised
    code = models.CharField(max_length=64)
    confidence = models.FloatField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "phrase"], name="one_coding")]
