from django.db import models

from annotate.models import Job, Post


class LanguageModelFailure(models.Model):
    """Why a language model did not read a post. What it did read is in `LanguageModelReading`."""

    post = models.ForeignKey(Post, models.CASCADE, related_name="language_model_failures")
    model = models.CharField(max_length=150)
    reason = models.CharField(max_length=20)  # the name of a `Failure`
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")

    class Meta:
        constraints = (models.UniqueConstraint(fields=["post", "model"], name="one_failure_of_each_model"),)
