from typing import ClassVar

from django.db import models
from django.utils import timezone

from annotate.models import Blob, Job, Project

STARTER_READER = "the starter reader"
FEW_HELD_OUT = 30  # posts: a score on fewer is rough


class Trained(models.Model):
    """What a job has trained: a model that marks spans, or a reader of statements. One of each is in use."""

    noun: ClassVar[str]

    number = models.PositiveIntegerField()
    created = models.DateTimeField(default=timezone.now)
    automatic = models.BooleanField(default=False)  # made by live retraining, not by a run

    labelled = models.PositiveIntegerField()  # the gold posts that it learnt from
    basis = models.CharField(max_length=32)  # a hash of all that people had taught it
    last_post = models.BigIntegerField()  # it has seen no later post

    f1 = models.FloatField(null=True, blank=True)  # on the held-out posts
    report = models.JSONField(default=dict)  # all that its page shows, so that the web process never loads a model
    verdict = models.TextField(blank=True)  # why it took over, or did not
    set_aside = models.BooleanField(default=False)  # it lost to the one in use, on its merits

    current = models.BooleanField(default=False)
    pinned = models.BooleanField(default=False)  # a manager went back to it, so live retraining leaves it in place
    kept = models.BooleanField(default=False)  # a manager once chose it, so it is never pruned

    class Meta:
        abstract = True

    @property
    def name(self) -> str:
        return f"{self.noun} {self.number}"


class TrainedModel(Trained):
    noun = "model"

    project = models.ForeignKey(Project, models.CASCADE, related_name="trained_models", db_index=False)
    job = models.OneToOneField(Job, models.SET_NULL, null=True, related_name="trained_model")
    file = models.OneToOneField(Blob, models.CASCADE, related_name="model")

    method = models.CharField(max_length=16, blank=True)
    tagger = models.CharField(max_length=16, blank=True)  # its kind; blank if it has only a filter
    filter = models.CharField(max_length=16, blank=True)
    # Its own file, or that of the earlier model whose filter it shares.
    filter_file = models.ForeignKey(Blob, models.CASCADE, null=True, related_name="filtering")
    seen_held_out = models.JSONField(default=list)  # posts that it trained on while there were too few to spare

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "number"], name="one_model_number"),
            models.UniqueConstraint(fields=["project"], condition=models.Q(current=True), name="one_current_model"),
        ]

    @property
    def shared_filter_id(self) -> int | None:
        """The file that holds its filter, if that is not its own."""
        return None if self.filter_file_id == self.file_id else self.filter_file_id


class TrainedReader(Trained):
    noun = "reader"

    project = models.ForeignKey(Project, models.CASCADE, related_name="trained_readers", db_index=False)
    job = models.OneToOneField(Job, models.SET_NULL, null=True, related_name="trained_reader")
    file = models.OneToOneField(Blob, models.CASCADE, related_name="reader")

    kind = models.CharField(max_length=16)
    held = models.BooleanField(default=False)  # the findings use it, so it is not pruned

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "number"], name="one_reader_number"),
            models.UniqueConstraint(fields=["project"], condition=models.Q(current=True), name="one_current_reader"),
        ]


AnyTrained = TrainedModel | TrainedReader
