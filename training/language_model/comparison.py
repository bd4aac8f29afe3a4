"""Scoring a language model on gold beside the local reader, and deciding whether its readings serve."""

from dataclasses import dataclass, field
from typing import Any

from django.db.models import QuerySet

from annotate.models import Post, Project
from medlabel.progress import Progress
from medlabel.statistics.statement_scores import score_statements, statement_gain
from medlabel.text.digest import digest
from medlabel.wording import points
from training.readers.models import LanguageModelReading
from training.readers.reading import newest_reader_id, open_reader, passages_of, reading_of
from training.runs.register import FEWEST_TO_COMPARE

ENOUGH_HELD_OUT = 15
MOST_POSTS = 1000


@dataclass(frozen=True)
class Comparison:
    serves: bool
    verdict: str
    posts: int = 0
    scores: list[dict[str, Any]] = field(default_factory=list)  # the language model's, then the local reader's


UNSCORED = Comparison(True, "Its readings serve, unscored: it has read too few posts with gold statements.")


def gold_stamp(project: Project, model: str) -> str:
    """Return a hash of the gold that a comparison would go by."""
    return str(digest(repr(list(_gold_read_by(project, model).values_list("pk", "gold_statements")))))


def _gold_read_by(project: Project, model: str) -> QuerySet[Post]:
    gold = Post.objects.filter(project=project, gold_statements__isnull=False, language_model_readings__model=model)
    return gold.order_by("digest", "pk")


def compare(project: Project, model: str, progress: Progress) -> Comparison:
    """A trained reader has seen all gold but the held-out posts. If those are too few, the starter stands in for it."""
    gold = _gold_read_by(project, model)
    reader_id = newest_reader_id(project)
    if reader_id and gold.filter(held_out=True).count() >= ENOUGH_HELD_OUT:
        gold = gold.filter(held_out=True)
    else:
        reader_id = None
    posts = list(gold[:MOST_POSTS])
    if len(posts) < FEWEST_TO_COMPARE or not any(post.gold_statements for post in posts):
        return UNSCORED
    reader = open_reader(project, reader_id)
    texts, wanted = [post.text for post in posts], [post.gold_statements or [] for post in posts]
    read = {each.post_id: each.statements for each in LanguageModelReading.objects.filter(post__in=posts, model=model)}
    passages = passages_of(project, posts, bound=False)
    said = [reading_of(project, passage, read.get(post.pk, [])) for post, passage in zip(posts, passages, strict=True)]
    theirs = score_statements(texts, wanted, said)
    ours = score_statements(texts, wanted, reader.read_passages(passages, progress))
    gain = statement_gain(ours, theirs)
    change = points(gain.difference, gain.low, gain.high, f"F1 against {reader.name}")
    serves = gain.high >= 0
    worse = f"It is clearly worse, so it is not used, and is sent only posts that have gold: {change}."
    verdict = f"Its readings serve, with {change}." if serves else worse
    scores = [{"name": name, **own.overall()._asdict()} for name, own in ((model, theirs), (reader.name, ours))]
    return Comparison(serves, verdict, len(posts), scores)
