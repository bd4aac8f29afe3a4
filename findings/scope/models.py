from collections.abc import Iterable

from django.conf.locale import LANG_INFO
from django.db import models
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import get_language_info

from annotate.models import Post, Project


class DrugDecision(models.Model):
    """One change to how a name is counted. Rows are only added, and the latest for a topic and name stands."""

    class Topic(models.TextChoices):
        DRUG = "drug"  # a counted name, which can be merged into another or excluded
        SPELLING = "spelling"  # a name as people wrote it, which can be split off from the drug that it was taken for
        GROUP = "group"

    class Action(models.TextChoices):
        MERGE = "merge"
        EXCLUDE = "exclude"
        SPLIT = "split"
        GROUP = "group"
        RESET = "reset"  # as if nobody had decided anything

    project = models.ForeignKey(Project, models.CASCADE, related_name="drug_decisions")
    topic = models.CharField(max_length=8, choices=Topic)
    name = models.CharField(max_length=255)  # in lower case
    action = models.CharField(max_length=8, choices=Action)
    target = models.CharField(max_length=255, blank=True)  # the name to count it under, or a group's title
    members = models.JSONField(default=list, blank=True)
    reason = models.CharField(max_length=200, blank=True)
    undoes = models.BigIntegerField(null=True, blank=True)  # the decision that this one takes back
    by = models.CharField(max_length=150)
    created = models.DateTimeField(default=timezone.now)


class PostExclusion(models.Model):
    """A curator's reason to leave a post out of the findings. One that was taken back stays listed."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="post_exclusions")
    post = models.ForeignKey(Post, models.CASCADE, related_name="exclusions")
    reason = models.CharField(max_length=200)
    by = models.CharField(max_length=150)
    created = models.DateTimeField(default=timezone.now)
    undone_by = models.CharField(max_length=150, blank=True)
    undone = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["post"], condition=models.Q(undone=None), name="one_exclusion")]


def standing_exclusions(project_id: int) -> QuerySet[PostExclusion]:
    return PostExclusion.objects.filter(project=project_id, undone=None)


def excluded_posts(project_id: int, post_ids: Iterable[int] | None = None) -> set[int]:
    rows = standing_exclusions(project_id)
    return set((rows if post_ids is None else rows.filter(post__in=post_ids)).values_list("post", flat=True))


class ForeignPost(models.Model):
    """A post that seems not to be in English. It counts until a curator excludes it."""

    post = models.OneToOneField(Post, models.CASCADE, primary_key=True, related_name="+")
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    language = models.CharField(max_length=8)

    @property
    def language_name(self) -> str:
        return get_language_info(self.language)["name"] if self.language in LANG_INFO else self.language
