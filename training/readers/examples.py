"""Reading from the database all that a reader may learn from. No held-out post is ever among it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b

import orjson
from django.db.models import QuerySet

from annotate.checks import checks_of
from annotate.models import Post, Project, StatementCheck
from medlabel.batches import batches
from medlabel.learning.reader.examples import Passage, ReaderExample
from medlabel.text.spans import Span
from training.readers.models import LanguageModelReading
from training.readers.reading import POST_FIELDS, language_model_readings, passages_of, reading_of
from training.training_data import GOLD_CHARACTERS, last_post, pool_texts, sampled

POOL_POSTS, POOL_CHARACTERS = 3000, 3_000_000  # that a reader draws its sample for self-training from


@dataclass(frozen=True)
class ReaderData:
    examples: Sequence[ReaderExample]
    held_out: Sequence[ReaderExample]  # with gold statements, and without the gold spans that would give them away
    last_post: int
    stamp: str  # of the dictionaries, whose matches are among the reader's features

    @property
    def has_statements(self) -> bool:
        return any(example.statements or example.checks for example in self.examples)

    @property
    def counts(self) -> dict[str, int]:
        whole = [example for example in self.examples if example.statements is not None]
        return {
            "gold_posts": sum(not example.by_model for example in whole),
            "statements": sum(len(example.statements or ()) for example in whole if not example.by_model),
            "span_posts": sum(bool(e.passage.gold) and e.statements is None for e in self.examples),
            "checks": sum(len(example.checks) for example in self.examples),
            "language_model_posts": sum(example.by_model for example in whole),
            "held_out_posts": len(self.held_out),
        }

    @property
    def basis(self) -> str:
        """A hash that changes whenever there is something new to learn."""
        taught = [(e.passage.text, e.passage.gold, e.statements, e.checks) for e in self.examples]
        return blake2b(orjson.dumps([taught, self.stamp]), digest_size=16).hexdigest()


def can_teach_reader(project: Project) -> bool:
    """Tell whether there are gold statements, side effects marked as spans, checks or a language model's readings."""
    gold = Post.objects.gold().filter(project=project, held_out=False)
    others = (rows.filter(post__held_out=False) for rows in (_checks(project), _readings(project)))
    if any(rows.exists() for rows in (gold.filter(gold_statements__isnull=False), *others)):
        return True
    return any(map(_has_side_effects, gold.values_list("gold", flat=True).iterator(200)))


def _has_side_effects(spans: Sequence[Span]) -> bool:
    return any(span.label == "SD" for span in spans)


def reader_data(project: Project) -> ReaderData:
    latest, checks = last_post(project), checks_of(project.pk)
    sources = Post.objects.gold().filter(project=project), Post.objects.filter(pk__in=_readings(project).values("post"))
    ids = sorted({*checks, *(pk for posts in sources for pk, _ in sampled(posts, GOLD_CHARACTERS))})
    examples: dict[tuple[str, str], ReaderExample] = {}
    held_out: dict[tuple[str, str], ReaderExample] = {}
    for batch in batches(ids, 2000):
        rows = Post.objects.filter(pk__in=batch, secondhand="").order_by("pk")
        posts = list(rows.only(*POST_FIELDS, "held_out", "gold_statements"))
        readings = language_model_readings(posts)
        for post, passage in zip(posts, passages_of(project, posts), strict=True):
            key, statements = (post.text, post.drug), post.gold_statements
            if post.held_out:
                if statements is not None:
                    held_out.setdefault(key, ReaderExample(replace(passage, gold=None), statements))
                continue
            if statements is not None:  # it says all that the post says, so checks add nothing
                example = ReaderExample(passage, statements)
            else:
                read = reading_of(project, passage, readings[post.pk].statements) if post.pk in readings else None
                example = ReaderExample(passage, read, checks.get(post.pk, ()), by_model=read is not None)
            if example.statements is not None or example.checks or "SD" in (post.gold_covers or ()):
                examples[key] = max(examples.get(key, example), example, key=_authority)
    return ReaderData(list(examples.values()), list(held_out.values()), latest, project.dictionary_stamp)


def _authority(example: ReaderExample) -> tuple[bool, int, bool, bool]:
    """Equal texts about one drug train once, by the copy of which people have said most."""
    is_gold = example.statements is not None and not example.by_model
    return is_gold, len(example.checks), example.passage.gold is not None, example.by_model


def reader_pool(project: Project, data: ReaderData) -> list[Passage]:
    """Return a stable sample of the posts that nobody has labelled."""
    taught = {example.passage.text for example in data.examples}
    ids = [pk for pk, text in pool_texts(project, POOL_POSTS, POOL_CHARACTERS).items() if text not in taught]
    own = Post.objects.filter(secondhand="", pk__lte=data.last_post).order_by("pk").only(*POST_FIELDS)
    return passages_of(project, [post for batch in batches(ids, 2000) for post in own.filter(pk__in=batch)])


def _checks(project: Project) -> QuerySet[StatementCheck]:
    return StatementCheck.objects.filter(project=project, undone_by="", of_dose=False)


def _readings(project: Project) -> QuerySet[LanguageModelReading]:
    return LanguageModelReading.objects.filter(project=project, serves=True)
