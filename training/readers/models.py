from django.db import models

from annotate.models import Post, Project
from annotate.models.fields import SpansField, StatementsField


class LanguageModelReading(models.Model):
    """What a language model said of a post. It is a model's word, and never gold."""

    post = models.ForeignKey(Post, models.CASCADE, related_name="language_model_readings")
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    model = models.CharField(max_length=150)  # its name
    statements = StatementsField()
    spans = SpansField()
    covers = models.JSONField(default=list)  # the classes that it was asked for
    # Nothing uses it if its model proved clearly worse, or if another model's reading of the post serves.
    serves = models.BooleanField(default=True)

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["post", "model"], name="one_reading_by_each_model"),
            models.UniqueConstraint(fields=["post"], condition=models.Q(serves=True), name="one_reading_serves"),
        )
