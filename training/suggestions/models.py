from django.db import models

from annotate.models import Project
from training.registry.models import ModelFile


class Scoring(models.Model):
    """How far a filter has got with a project's posts. The scores are on the posts' suggestions."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    file = models.ForeignKey(ModelFile, models.CASCADE, related_name="+")
    until = models.BigIntegerField(default=0)  # the last post that has its score
