from django.db import models
from django.utils import timezone

from annotate.models.fields import StatementField
from annotate.models.posts import Post
from annotate.models.projects import Project
from medlabel.text.statements import Check


class StatementCheck(models.Model):
    """A stored `Check`. It hangs on the post and its words, so no retraining removes it. An undone one stays listed."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="statement_checks")
    post = models.ForeignKey(Post, models.CASCADE, related_name="statement_checks")
    seen = StatementField(null=True, blank=True)
    right = StatementField(null=True, blank=True)
    of_dose = models.BooleanField(default=False)  # its words are a dose, of the kind “dose”; only the findings use it
    by = models.CharField(max_length=150)
    created = models.DateTimeField(default=timezone.now)
    undone_by = models.CharField(max_length=150, blank=True)
    undone = models.DateTimeField(null=True, blank=True)

    @property
    def decision(self) -> Check:
        return Check(self.seen, self.right)
