from django.db import models
from django.utils import timezone

from annotate.models.imports import Import
from annotate.models.projects import Project


class Term(models.Model):
    """A term that the starter dictionaries lack, or any term that a person has removed."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="terms", db_index=False)
    label = models.CharField(max_length=12)  # a class or a UMLS group
    text = models.CharField(max_length=255)  # normalised
    source = models.CharField(max_length=255, blank=True)  # the file or person, as pages show it
    removed = models.BooleanField(default=False)
    by_person = models.BooleanField(default=False)  # someone added or removed it, so no import or undo changes it
    # The first import that holds it. Most terms have only one, and the UMLS has millions of them.
    cause = models.ForeignKey(Import, models.CASCADE, null=True, related_name="terms")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "label", "text"], name="one_term")]


class ImportedTerm(models.Model):
    """A further import that holds a term. It becomes the term's `cause` when the first is undone."""

    cause = models.ForeignKey(Import, models.CASCADE, related_name="further_terms", db_index=False)
    term = models.ForeignKey(Term, models.DO_NOTHING, related_name="further_imports")  # it outlives these rows
    source = models.CharField(max_length=255)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["cause", "term"], name="one_imported_term")]


class TermChange(models.Model):
    """The history of what people did to the dictionaries. The id of the last row is their version."""

    class Action(models.TextChoices):
        ADD = "add", "added"
        REMOVE = "remove", "removed"
        MOVE = "move", "moved"
        WITHDRAW = "withdraw", "withdrew"  # an addition was undone

    project = models.ForeignKey(Project, models.CASCADE, related_name="term_changes")
    action = models.CharField(max_length=8, choices=Action)
    label = models.CharField(max_length=12)
    text = models.CharField(max_length=255)
    to = models.CharField(max_length=12, blank=True)
    by = models.CharField(max_length=150, blank=True)
    created = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        where = f"to {self.label}" if self.action == self.Action.ADD else f"from {self.label}"
        what = f"{self.by or 'A command'} {self.get_action_display()} “{self.text}” {where}"
        return f"{what} to {self.to}" if self.to else what
