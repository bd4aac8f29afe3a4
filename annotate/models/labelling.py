"""What annotators send from the editor besides labels, and the lists of posts that they read in order."""

from django.db import models
from django.utils import timezone

from annotate.models.posts import Post
from annotate.models.projects import Project


class Flag(models.Model):
    """An annotator's note on a post, for a curator."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="flags")
    post = models.ForeignKey(Post, models.CASCADE, related_name="flags")
    annotator = models.CharField(max_length=150)
    note = models.TextField(max_length=2000)
    created = models.DateTimeField(default=timezone.now)
    resolved_by = models.CharField(max_length=150, blank=True)


class ProposedTerm(models.Model):
    """A term that an annotator wants in a dictionary. It waits in the review queue."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="proposed_terms", db_index=False)
    post = models.ForeignKey(Post, models.CASCADE, related_name="proposed_terms")
    text = models.CharField(max_length=255)  # normalised
    label = models.CharField(max_length=12)
    annotator = models.CharField(max_length=150)
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "text", "label"], name="one_proposed_term")]


class ReadingList(models.Model):
    """Posts that people read in a set order for their statements, such as an audit's sample."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="reading_lists")
    title = models.CharField(max_length=300)
    page = models.CharField(max_length=500, blank=True)  # the path of the page that the editor links back to


class ListedPost(models.Model):
    """While this row exists, the post is labelled for statements and shows no suggested ones, wherever it is opened."""

    list = models.ForeignKey(ReadingList, models.CASCADE, related_name="entries", db_index=False)
    post = models.ForeignKey(Post, models.CASCADE, related_name="listings")
    position = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["list", "position"], name="one_post_a_position")]
