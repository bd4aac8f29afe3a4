from django.db import models
from django.utils import timezone

from annotate.models import Post, Project


class StudyDetails(models.Model):
    """What the researchers say of their study. Rows are only added, and the latest stands."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="study_details")
    question = models.TextField(blank=True)
    source = models.TextField(blank=True)
    ethics = models.TextField(blank=True)
    authors = models.TextField(blank=True)
    conclusions = models.TextField(blank=True)
    declarations = models.TextField(blank=True)
    by = models.CharField(max_length=150)
    created = models.DateTimeField(default=timezone.now)


class StudyReport(models.Model):
    """It never changes. It is deleted with any post whose words it holds."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="study_reports")
    options = models.JSONField()
    subjects = models.JSONField()  # the drugs and groups that have a section
    html = models.TextField()
    tables = models.JSONField()  # the name, caption and CSV of each
    digest = models.BigIntegerField()  # of the HTML, so that a repeat stores nothing
    by = models.CharField(max_length=150)
    created = models.DateTimeField(default=timezone.now)


class QuotedPost(models.Model):
    report = models.ForeignKey(StudyReport, models.CASCADE, related_name="quoted")
    post = models.ForeignKey(Post, models.CASCADE, related_name="+")
