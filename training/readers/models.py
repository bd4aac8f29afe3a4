from django.db import models

from annotate.models import Post, Project
from annotate.models.fields import SpansField, StatementsField


class LanguageModelReading(models.Model):
    """What a language model said of a post. It is a model's word, and never gold."""

    post = models.OneToOneField(Post, models.CASCADE, related_name="language_model_reading")
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    model = models.CharField(max_length=150)  # its name
    statements = StatementsField()
    spans = SpansField()
    covers = models.JSONField(default=list)  # the classes that it was asked for
    serves = models.BooleanField(default=True)  # False if the model proved clearly worse: then nothing uses it
