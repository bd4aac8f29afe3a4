from django.db import models

from annotate.models.projects import Project


class Term(models.Model):
    """A project's change to the starter dictionaries: a term added, or a starter term removed."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="terms", db_index=False)
    label = models.CharField(max_length=12)  # a class or a UMLS group
    text = models.CharField(max_length=255)  # normalised
    source = models.CharField(max_length=255, blank=True)
    removed = models.BooleanField(default=False)
    job = models.BigIntegerField(null=True, blank=True)  # the import that added it, so that it can be taken back

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "label", "text"], name="one_term")]
