from django.db import models

from annotate.models import Post, Project


class Claim(models.Model):
    """A post whose statements are on one curator's screen, so that another gets different ones."""

    post = models.OneToOneField(Post, models.CASCADE, primary_key=True, related_name="+")
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    by = models.CharField(max_length=150)
    until = models.DateTimeField()
