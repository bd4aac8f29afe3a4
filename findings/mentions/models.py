from dataclasses import replace

from django.db import models
from django.utils import timezone

from annotate.models import Post, Project
from annotate.models.fields import StatementField, StatementsField
from medlabel.text.spans import MODEL
from medlabel.text.statements import Statement

# A mention's kind is a statement's, or one of these.
DOSE = "dose"
NAMED = "named"  # the post is about the drug; there is exactly one for each post and drug

BOTH = "both"  # as `who` of a drug's name or dose: the post speaks of the writer's experience and of another's
UNCODED = "uncoded"  # as the `name` of a statement with no code: a curator has said that no concept fits
OVERALL = "Overall"  # the effect of a verdict that names no complaint


class Edition(models.Model):
    """All of a project's posts as one reader read them. A newer one is built beside the shown one, then replaces it."""

    class State(models.TextChoices):
        BUILDING = "building"
        SHOWN = "shown"
        REPLACED = "replaced"  # its rows are being deleted

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    state = models.CharField(max_length=8, choices=State)
    reader = models.BigIntegerField(null=True, blank=True)  # the id of a trained one, or None for the starter
    reader_name = models.CharField(max_length=255)
    stamp = models.BigIntegerField()  # a digest of the dictionaries and the release that it reads with
    updated = models.DateTimeField(null=True, blank=True)  # None until it has read every post
    notice = models.TextField(blank=True)
    filters = models.JSONField(default=dict)  # what its posts can be filtered by, as `editions.Filters`

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["project", "state"], condition=~models.Q(state="replaced"), name="one_edition_in_a_state"
            )
        ]


class Reading(models.Model):
    """What an edition's reader found in one post. People's work is laid over it without reading the post again."""

    class LeftOut(models.TextChoices):
        COPY = "copy"  # an earlier post has the same text, drug column and author
        SECONDHAND = "secondhand"
        EXCLUDED = "excluded"

    edition = models.ForeignKey(Edition, models.CASCADE, related_name="readings", db_index=False)
    post = models.ForeignKey(Post, models.CASCADE, related_name="+", db_index=False)
    stale = models.BooleanField(default=False)  # the post has changed since its mentions were written
    changed = models.BigIntegerField(default=0)  # when it last did, in nanoseconds
    left_out = models.CharField(max_length=10, choices=LeftOut, blank=True)  # such a post has no mentions
    gold = models.BooleanField(default=False)  # people labelled its effects or its statements
    date = models.DateField(null=True, blank=True)
    source = models.CharField(max_length=255, blank=True)
    read_from = models.BigIntegerField()  # a digest of what the reader was given
    counted_from = models.BigIntegerField()  # a digest of all else that the mentions were made from
    model = models.CharField(max_length=150, blank=True)
    statements = StatementsField(default=list)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["post", "edition"], name="one_reading")]
        indexes = [
            models.Index(fields=["edition", "left_out", "gold", "source", "date", "post"], name="reading_to_count"),
            models.Index(fields=["edition"], condition=models.Q(stale=True), name="reading_stale"),
        ]


# The indexes hold every column that a page groups or filters by, so that counting never visits the table.
# If the post came straight after the effect, SQLite would answer “post IN (a subquery)” by a search for each post.
_GROUPED = ["edition", "kind", "drug", "effect", "confirmed", "post"]
_FILTERED = ["serious", "confidence", "gold", "who", "stopped", "strength", "date", "source", "counted"]


class Mention(models.Model):
    """One thing that a post says: a statement, a dose, or that it is about a drug."""

    class Origin(models.TextChoices):
        GOLD = "gold"
        CHECK = "corrected"
        MODEL = "model"

    edition = models.ForeignKey(Edition, models.CASCADE, related_name="mentions", db_index=False)
    post = models.ForeignKey(Post, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=12)
    start = models.PositiveIntegerField(default=0)
    end = models.PositiveIntegerField(default=0)  # 0 for a drug that the text does not name

    drug = models.CharField(max_length=255, blank=True)  # as it is counted, after the curators' merges
    read_as = models.CharField(max_length=255, blank=True)  # before them
    written = models.CharField(max_length=255, blank=True)  # as the writer or the drug column has it, in lower case
    drug_start = models.PositiveIntegerField(null=True, blank=True)
    drug_end = models.PositiveIntegerField(null=True, blank=True)

    phrase = models.CharField(max_length=255, blank=True)  # the effect's words, normalised
    own_code = models.CharField(max_length=64, blank=True)  # given to this very statement; or UNCODED
    effect = models.CharField(max_length=255, blank=True)  # the concept's name, or else the phrase
    code = models.CharField(max_length=64, blank=True)
    organ = models.CharField(max_length=255, blank=True)
    serious = models.BooleanField(default=False)  # a harm on the project's list

    who = models.CharField(max_length=5, blank=True)
    stopped = models.BooleanField(default=False)
    dose = models.CharField(max_length=64, blank=True)
    strength = models.CharField(max_length=6, blank=True)
    timing = models.CharField(max_length=255, blank=True)

    origin = models.CharField(max_length=9, choices=Origin, default=Origin.MODEL)
    confidence = models.FloatField(default=1)
    counted = models.BooleanField(default=True)  # below the counting threshold it is only offered for checking
    confirmed = models.BooleanField(default=False)  # by gold or by a check
    version = models.BigIntegerField(default=0)  # the id of the check that made it

    # Of the post, so that counting needs no join.
    gold = models.BooleanField(default=False)
    date = models.DateField(null=True, blank=True)
    source = models.CharField(max_length=255, blank=True)
    person = models.BigIntegerField(null=True, blank=True)  # a digest of its author

    class Meta:
        indexes = [
            models.Index(
                fields=[*_GROUPED, *_FILTERED, "person", "code", "organ", "dose"],
                condition=models.Q(counted=True),
                name="mention_counted",
            ),
            models.Index(fields=[*_GROUPED, *_FILTERED], condition=models.Q(counted=False), name="mention_doubtful"),
            models.Index(  # audits read all that people have confirmed, which is little
                fields=["confirmed", *(name for name in _GROUPED if name != "confirmed"), *_FILTERED, "organ"],
                condition=models.Q(counted=True, confirmed=True),
                name="mention_confirmed",
            ),
        ]

    @property
    def coded(self) -> bool:
        return bool(self.code) or not self.phrase

    @property
    def statement(self) -> Statement:
        """The statement or dose, as a check would name it."""
        said = Statement(self.start, self.end, self.read_as, self.kind, self.drug_start, self.drug_end, origin=MODEL)
        if self.kind == DOSE:
            return replace(said, name=self.dose)
        said = replace(said, who=self.who, overall=not self.phrase, stopped=self.stopped, confidence=self.confidence)
        if self.own_code == UNCODED:
            return replace(said, name=UNCODED)
        return replace(said, code=self.own_code, name=self.effect) if self.own_code else said


class ColumnValue(models.Model):
    """A post's value in a kept column, as tables are split by it: an age is stored as its band."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    post = models.ForeignKey(Post, models.CASCADE, related_name="+", db_index=False)
    column = models.CharField(max_length=255)
    value = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["post", "column"], name="one_column_value")]
        indexes = [models.Index(fields=["project", "column", "value", "post"], name="column_value_to_count")]


class Shift(models.Model):
    """A count that a new reader moved by much. It stays until a curator has seen it."""

    edition = models.ForeignKey(Edition, models.CASCADE, related_name="shifts")
    earlier_reader = models.CharField(max_length=255)
    drug = models.CharField(max_length=255, blank=True)
    effect = models.CharField(max_length=255)
    kind = models.CharField(max_length=12)
    before = models.PositiveIntegerField()
    after = models.PositiveIntegerField()
    # For a serious report that was dropped: where it stands. Else a post that has it, whose erasure removes it.
    post = models.ForeignKey(Post, models.CASCADE, related_name="+")
    report = StatementField(null=True, blank=True)

    @property
    def sentence(self) -> list[tuple[str, str]]:
        """The dropped report's words and those around them."""
        assert self.report is not None
        text, start, end = self.post.text, self.report.start, self.report.end
        before, after = "…" * (start > 160) + text[:start][-160:], text[end:][:160] + "…" * (len(text) > end + 160)
        return [(before, ""), (text[start:end], "effect"), (after, "")]


class SeriousList(models.Model):
    """A version of the list of serious events. The latest holds, and the others are its history."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    events = models.JSONField(null=True, blank=True)  # None for the default list
    by = models.CharField(max_length=150, blank=True)
    created = models.DateTimeField(default=timezone.now)
