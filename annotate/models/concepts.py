from django.db import models
from django.utils import timezone

from annotate.models.imports import Import
from annotate.models.posts import Post
from annotate.models.projects import Project


class Concept(models.Model):
    """A concept as one import gave it. Where several give one code, the last to name it decides."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="concepts", db_index=False)
    # None for a concept that outlived its import, because someone had coded with it.
    cause = models.ForeignKey(Import, models.CASCADE, null=True, related_name="concept_rows")
    source = models.CharField(max_length=255, blank=True)  # its vocabulary; blank if it is not part of one
    code = models.CharField(max_length=64)
    name = models.CharField(max_length=255)
    named = models.BooleanField(default=True)  # if not, `name` is a stand-in: a synonym, or the code
    organ = models.CharField(max_length=255, blank=True)  # its primary organ class

    class Meta:
        indexes = [models.Index(fields=["project", "code"], name="concept_by_code")]


class Synonym(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="synonyms", db_index=False)
    cause = models.ForeignKey(Import, models.CASCADE, null=True, related_name="synonyms")
    source = models.CharField(max_length=255)
    phrase = models.CharField(max_length=255)  # normalised
    code = models.CharField(max_length=64)
    votes = models.PositiveIntegerField(default=1)

    class Meta:
        indexes = [models.Index(fields=["project", "phrase"], name="synonym_by_phrase")]


class ConceptParent(models.Model):
    """A code that counts as another: one of MedDRA's lowest-level terms, and its preferred term."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="concept_parents", db_index=False)
    cause = models.ForeignKey(Import, models.CASCADE, related_name="concept_parents")
    source = models.CharField(max_length=255)
    code = models.CharField(max_length=64)
    parent = models.CharField(max_length=64)

    class Meta:
        indexes = [models.Index(fields=["project", "code"], name="parent_by_code")]


class SiderDrug(models.Model):
    """What one import said of a drug in SIDER: its name, its side effects, or both."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="sider_drugs")
    cause = models.ForeignKey(Import, models.CASCADE, related_name="sider_drugs")
    sider_id = models.CharField(max_length=16, blank=True)  # the blank one has the effects of all drugs
    drug = models.CharField(max_length=255, blank=True)  # its generic name, from drug_names.tsv
    effects = models.JSONField(default=list)  # normalised names


class Coding(models.Model):
    """The concept of a phrase in the posts, for spans with no code of their own. `training` writes it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="codings", db_index=False)
    phrase = models.CharField(max_length=255)  # normalised
    guess = models.CharField(max_length=64, blank=True)
    confidence = models.FloatField(default=0)
    decision = models.CharField(max_length=64, blank=True)  # blank, once decided, leaves the phrase uncoded
    decided_by = models.CharField(max_length=150, blank=True)
    decided = models.DateTimeField(null=True, blank=True)
    posts = models.PositiveIntegerField(default=0)  # that use it
    # One of them, so that erasing a post takes its words along. A decided phrase has none.
    example = models.ForeignKey(Post, models.CASCADE, null=True, blank=True, related_name="+")

    SURE = 0.3  # from here up, a guess is right more often than not

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "phrase"], name="one_coding")]


class PhraseChange(models.Model):
    """The history of the decisions on phrases. The id of a phrase's last row is its version."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="phrase_changes", db_index=False)
    phrase = models.CharField(max_length=255)
    code = models.CharField(max_length=64, blank=True)  # blank leaves the phrase uncoded
    name = models.CharField(max_length=255, blank=True)  # the concept's at the time
    undo = models.BooleanField(default=False)  # the phrase went back to being undecided
    by = models.CharField(max_length=150, blank=True)
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["project", "phrase"], name="phrase_history")]

    def __str__(self) -> str:
        if self.undo:
            return f"{self.by or 'A command'} undid the decision on “{self.phrase}”"
        what = f"coded “{self.phrase}” as {self.name or self.code}" if self.code else f"left “{self.phrase}” uncoded"
        return f"{self.by or 'A command'} {what}"
