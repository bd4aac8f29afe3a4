from django.db import models

from annotate.models import Job, Project
from medlabel.learning.experiments.design import Design


class Experiment(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="experiments")
    options = models.JSONField()  # its Design
    # Posts' digests, gold and dictionaries. It holds no text, so an erased post does not live on here.
    snapshot = models.BinaryField()
    about = models.JSONField()  # the data's size and fingerprint
    versions = models.JSONField(default=list)  # each set of libraries with which a worker has finished a cell
    finished_cells = models.PositiveIntegerField(default=0)
    seconds = models.FloatField(default=0)  # of the finished cells together
    created = models.DateTimeField(auto_now_add=True)

    @property
    def design(self) -> Design:
        return Design(**self.options)

    @property
    def finished(self) -> bool:
        return self.finished_cells == self.design.size


class Cell(models.Model):
    experiment = models.ForeignKey(Experiment, models.CASCADE, related_name="cells", db_index=False)
    index = models.PositiveIntegerField()  # gives its Plan
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")  # the one that is working on it
    done = models.BooleanField(default=False)
    scores = models.JSONField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["experiment", "index"], name="one_cell")]
        indexes = [models.Index(fields=["experiment", "index"], condition=models.Q(done=False), name="cell_to_do")]


class SettingTally(models.Model):
    experiment = models.ForeignKey(Experiment, models.CASCADE, related_name="tallies")
    merged = models.BooleanField()
    dictionary_share = models.PositiveSmallIntegerField()
    training_share = models.PositiveSmallIntegerField()
    data = models.BinaryField()
