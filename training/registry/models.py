from django.db import models
from django.utils import timezone

from annotate.models import Job, Project


class ModelFile(models.Model):
    """A model's bytes. Workers share no disk, so they live in the database, in chunks that are quick to write."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")  # which wrote it
    size = models.BigIntegerField()


class ModelChunk(models.Model):
    file = models.ForeignKey(ModelFile, models.CASCADE, related_name="chunks")
    data = models.BinaryField()


class Trained(models.Model):
    """What a job has trained: a model that marks spans, or a reader of statements. One of each is in use."""

    number = models.PositiveIntegerField()
    created = models.DateTimeField(default=timezone.now)
    automatic = models.BooleanField(default=False)  # made by live retraining, not by a run

    labelled = models.PositiveIntegerField()  # the gold posts that it learnt from
    basis = models.CharField(max_length=32)  # a hash of all that people had taught it
    last_post = models.BigIntegerField()  # it has seen no later post
    seen_held_out = models.JSONField(default=list)  # posts that it trained on while there were too few to spare

    f1 = models.FloatField(null=True, blank=True)  # on the held-out posts
    report = models.JSONField(default=dict)  # all that its page shows, so that the web process never loads a model
    verdict = models.TextField(blank=True)  # why it took over, or did not

    current = models.BooleanField(default=False)
    pinned = models.BooleanField(default=False)  # a manager went back to it, so live retraining leaves it in place
    kept = models.BooleanField(default=False)  # a manager once chose it, so it is never pruned

    class Meta:
        abstract = True


class TrainedModel(Trained):
    project = models.ForeignKey(Project, models.CASCADE, related_name="trained_models", db_index=False)
    job = models.OneToOneField(Job, models.SET_NULL, null=True, related_name="trained_model")
    file = models.OneToOneField(ModelFile, models.CASCADE, related_name="model")

    method = models.CharField(max_length=16, blank=True)
    tagger = models.CharField(max_length=16, blank=True)  # its kind; blank if it has only a filter
    filter = models.CharField(max_length=16, blank=True)
    # Its own file, or that of the earlier model whose filter it shares.
    filter_file = models.ForeignKey(ModelFile, models.CASCADE, null=True, related_name="filtering")
    suggested_until = models.BigIntegerField(default=0)  # the last post that has its suggestions

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "number"], name="one_model_number"),
            models.UniqueConstraint(fields=["project"], condition=models.Q(current=True), name="one_current_model"),
        ]

    @property
    def name(self) -> str:
        return f"model {self.number}"


class TrainedReader(Trained):
    project = models.ForeignKey(Project, models.CASCADE, related_name="trained_readers", db_index=False)
    job = models.OneToOneField(Job, models.SET_NULL, null=True, related_name="trained_reader")
    file = models.OneToOneField(ModelFile, models.CASCADE, related_name="reader")

    kind = models.CharField(max_length=16)
    held = models.BooleanField(default=False)  # the findings use it, so it is not pruned

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "number"], name="one_reader_number"),
            models.UniqueConstraint(fields=["project"], condition=models.Q(current=True), name="one_current_reader"),
        ]

    @property
    def name(self) -> str:
        return f"reader {self.number}"
