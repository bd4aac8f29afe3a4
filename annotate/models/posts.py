from django.db import models

from annotate.models.fields import SpansField, StatementsField
from annotate.models.projects import Project
from medlabel.text.gold import Labelled
from medlabel.text.spans import Span


class State(models.TextChoices):
    """Where a post stands, as `annotate.gold` derives it from the annotations."""

    OPEN = "open", "Not labelled"
    HALF = "half", "Waiting for a second annotator"  # and gold meanwhile
    GOLD = "gold", "Gold"
    DISPUTED = "disputed", "In dispute"


GOLD_STATES = (State.HALF, State.GOLD)


class PostQuerySet(models.QuerySet):
    def gold(self) -> "PostQuerySet":
        return self.filter(state__in=GOLD_STATES)


class Post(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="posts")
    key = models.CharField(max_length=255)  # the id in the user's file
    text = models.TextField()
    digest = models.BigIntegerField()  # of the text: it groups duplicates and gives the random order
    duplicate = models.BooleanField(default=False)  # an earlier post has the same text
    held_out = models.BooleanField(default=False)
    double = models.BooleanField(default=False)  # set aside for two annotators, blind
    put_off = models.BooleanField(default=False, db_default=False)  # it names no drug, so other posts are served first

    drug = models.CharField(max_length=255, blank=True)
    date = models.DateField(null=True, blank=True)
    source = models.CharField(max_length=255, blank=True)
    author = models.CharField(max_length=32, blank=True)  # a keyed hash, never the name
    parent = models.CharField(max_length=255, blank=True)  # the id of the post that it replies to
    secondhand = models.CharField(max_length=16, blank=True)  # “retweet” or “bot”: not its writer's experience
    side_effect = models.BooleanField(null=True, blank=True)  # an imported flag
    extra = models.JSONField(null=True, blank=True)  # the file's other columns, which annotators never see

    state = models.CharField(max_length=8, choices=State, default=State.OPEN)
    finished = models.PositiveSmallIntegerField(default=0)  # annotators who are done with it
    gold = SpansField(null=True, blank=True)
    gold_covers = models.JSONField(null=True, blank=True)
    gold_statements = StatementsField(null=True, blank=True)  # None unless the gold covers them

    claimed_by = models.CharField(max_length=150, blank=True)
    claimed_until = models.DateTimeField(null=True, blank=True)
    offered = SpansField(null=True, blank=True)  # what was suggested to its claimant, so none passes as drawn

    objects = PostQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key", "digest"], name="post_is_id_and_text")]
        indexes = [
            models.Index(fields=["project", "digest"], name="post_by_text"),
            # With `double` among its columns, SQLite prefers it to scanning a wider index.
            models.Index(
                fields=["project", "digest", "double", "state"], condition=models.Q(double=True), name="blind_by_text"
            ),
            models.Index(fields=["project", "state", "digest", "held_out", "double"], name="post_by_state"),
            models.Index(
                fields=["project", "state", "duplicate", "double", "held_out", "put_off", "digest"], name="post_by_lane"
            ),
            models.Index(
                fields=["project", "claimed_by"], condition=models.Q(claimed_until__isnull=False), name="post_by_claim"
            ),
            models.Index(
                fields=["project", "side_effect"], condition=models.Q(side_effect__isnull=False), name="flagged_posts"
            ),
        ]

    @property
    def gold_spans(self) -> list[Span]:
        return self.gold or []

    @property
    def gold_span_layer(self) -> Labelled | None:
        """Its gold without the statements, if that covers any class."""
        return Labelled(self.gold_spans, self.gold_covers) if self.gold_covers else None


class Suggestion(models.Model):
    """What a model says of a post. `training` writes it, and the pages read it."""

    post = models.OneToOneField(Post, models.CASCADE, primary_key=True, related_name="suggestion")
    project = models.ForeignKey(Project, models.CASCADE, related_name="suggestions", db_index=False)
    spans = SpansField(null=True, blank=True)  # None until a tagger or a file gives some
    covers = models.JSONField(default=list)
    statements = StatementsField(null=True, blank=True)  # None until a reader or a file gives some
    model = models.CharField(max_length=150, blank=True)  # its name, as exports show it
    # How much the model would learn from the post, from 0 to 1, plus its number: earlier models' rows sink untouched.
    priority = models.FloatField(default=0)
    passed = models.BooleanField(default=False)  # the choice of the next post need not look at it again
    side_effect = models.FloatField(null=True, blank=True)  # the filter's probability
    # How sure a model that never saw the post is that its gold is wrong, and what that model marks instead.
    mistake = models.FloatField(null=True, blank=True)
    mistake_spans = SpansField(null=True, blank=True)
    # What gave the spans, the statements and the filter's score, and which labels have concept guesses. Each is stale
    # once `training` would stamp another.
    tagged_with = models.CharField(max_length=12, blank=True)
    read_with = models.CharField(max_length=12, blank=True)
    scored_with = models.CharField(max_length=12, blank=True)
    coded_with = models.CharField(max_length=12, blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["project", "passed", "priority"], name="suggestion_by_priority"),
            models.Index(
                fields=["project", "passed", "side_effect"],
                condition=models.Q(side_effect__isnull=False),
                name="suggestion_next_by_effect",
            ),
            models.Index(fields=["project", "side_effect"], name="suggestion_by_side_effect"),
            models.Index(
                fields=["project", "mistake"], condition=models.Q(mistake__isnull=False), name="suggestion_by_mistake"
            ),
        ]
