from django.db import models

from annotate.models import Project


class Check(models.Model):
    """The last check of a project's labels. Its likely mistakes are on the posts' suggestions."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    begun = models.DateTimeField()
    gold = models.PositiveIntegerField()  # posts at that time
    curve = models.JSONField(default=list)  # {"posts", "f1"} for each size of training set
    scored_on = models.PositiveIntegerField(default=0)
    gain = models.JSONField(null=True, blank=True)  # of the last doubling, with its interval
