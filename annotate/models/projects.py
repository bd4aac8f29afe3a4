import secrets

from django.conf import settings
from django.db import models
from django.utils import timezone

from medlabel.text.classes import CLASSES, LABELS, OUTSIDE, SpanClass


class Role(models.IntegerChoices):
    """Roles nest: each may do all that a lower one may."""

    ANNOTATOR = 1
    CURATOR = 2
    MANAGER = 3


def all_labels() -> list[str]:
    return list(LABELS)


class Project(models.Model):
    class Order(models.TextChoices):
        DRUGS = "drugs", "Posts that name a drug first"
        MODEL = "model", "What the model would learn most from"
        RANDOM = "random", "Random"
        SIDE_EFFECT = "side_effect", "Most likely to report a side effect"

    class Coder(models.TextChoices):
        NEAREST = "nearest", "By the nearest known phrases"
        BERT = "bert", "By a fine-tuned BERT, which needs the neural extra and minutes to train"

    class Layers(models.TextChoices):
        BOTH = "both", "Spans and statements"
        SPANS = "spans", "Spans only"
        STATEMENTS = "statements", "Statements only"

    slug = models.SlugField(max_length=80, unique=True, allow_unicode=True)
    name = models.CharField(max_length=80)
    created = models.DateTimeField(auto_now_add=True)
    guidelines = models.TextField(blank=True)
    classes = models.JSONField(default=all_labels)  # the codes of the active ones
    own_classes = models.JSONField(default=list, blank=True)  # those that a manager added, each a `SpanClass`
    layers = models.CharField(max_length=10, choices=Layers, default=Layers.BOTH)  # what its annotators label
    double_percent = models.PositiveSmallIntegerField(default=10)
    order = models.CharField(max_length=12, choices=Order, default=Order.DRUGS)
    coder = models.CharField(max_length=8, choices=Coder, default=Coder.NEAREST)
    auto_train = models.BooleanField(default=True)
    mask_identifiers = models.BooleanField(default=True)
    is_demo = models.BooleanField(default=False)
    author_key = models.CharField(max_length=64, default=secrets.token_hex)  # keys the hash of a post's author
    # Any new value tells every process that its copy of the dictionaries is stale.
    dictionary_stamp = models.CharField(max_length=64, default=secrets.token_hex)

    class Meta:
        ordering = ["slug"]
        constraints = [models.CheckConstraint(condition=models.Q(double_percent__lte=100), name="double_percent")]

    @property
    def span_classes(self) -> dict[str, SpanClass]:
        """Every class that a span can have here, active or not, by code."""
        own = (SpanClass(**entry) for entry in self.own_classes)
        return {entry.code: entry for entry in (*CLASSES, *own) if entry.code != OUTSIDE}

    @property
    def labels_spans(self) -> bool:
        return self.layers != self.Layers.STATEMENTS

    @property
    def labels_statements(self) -> bool:
        return self.layers != self.Layers.SPANS


class Member(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="members")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    role = models.PositiveSmallIntegerField(choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_role")]

    @property
    def name(self) -> str:
        return self.user.get_username()

    @property
    def curates(self) -> bool:
        return self.role >= Role.CURATOR

    @property
    def manages(self) -> bool:
        return self.role >= Role.MANAGER


# The fields of a project that its Settings page changes, each as the history names it.
SETTINGS = {
    "name": "the project’s name",
    "layers": "what annotators label",
    "double_percent": "the percentage of posts labelled twice",
    "order": "which post comes next",
    "coder": "how phrases get their concept",
    "auto_train": "live retraining",
    "mask_identifiers": "masking on import",
}


class ProjectChange(models.Model):
    """The history of a project's settings, classes and guidelines. The id of the last row is their version."""

    GUIDELINES = "guidelines"

    project = models.ForeignKey(Project, models.CASCADE, related_name="changes")
    topic = models.CharField(max_length=32)  # a field of the project, or such as “class WD”
    before = models.JSONField(null=True)  # None for a class that was added
    after = models.JSONField(null=True)  # None for one that was deleted
    by = models.CharField(max_length=150, blank=True)
    created = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        who = self.by or "a command"
        if self.before is None or self.after is None:
            return f"{who} {'added' if self.before is None else 'deleted'} the {self.topic}"
        if self.topic == self.GUIDELINES:
            return f"{who} changed the guidelines"
        if not isinstance(self.after, dict):
            return f"{who} changed {SETTINGS[self.topic]} {_from_to(self.before, self.after)}"
        changed = {name: (old, self.after[name]) for name, old in self.before.items() if old != self.after[name]}
        if list(changed) == ["active"]:
            return f"{who} switched the {self.topic} {'on' if self.after['active'] else 'off'}"
        parts = (f"{name} {_from_to(*values)}" for name, values in changed.items())
        return f"{who} changed the {self.topic}: {', '.join(parts)}"

    @property
    def replaced_text(self) -> str:
        return str(self.before) if self.topic == self.GUIDELINES else ""


def _from_to(*values: object) -> str:
    before, after = (("off", "on")[value] if isinstance(value, bool) else f"“{value}”" for value in values)
    return f"from {before} to {after}"


class Erasure(models.Model):
    """That something was erased, and no more. It tells every machine to drop its cache of the project."""

    project_id = models.BigIntegerField()  # no foreign key: the project may be what was erased
    by = models.CharField(max_length=150)
    created = models.DateTimeField(default=timezone.now)
    scrubbed = models.BooleanField(default=False)  # the database's files no longer hold the bytes
