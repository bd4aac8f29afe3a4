"""Reading from the database all that a model may learn from, and keeping the held-out posts apart."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from operator import itemgetter
from typing import Any

import orjson
from django.db.models import QuerySet

from annotate.dictionaries.store import project_dictionaries
from annotate.models import Post, Project, State
from medlabel.batches import batches, first_batch
from medlabel.learning.selftraining.pool_sample import pool_sample
from medlabel.learning.selftraining.settings import ENOUGH_GOLD, Data, Place, split_for_tuning
from medlabel.text.dictionary import Dictionaries
from medlabel.text.digest import digest as digest_of
from medlabel.text.gold import Example
from training.review.models import Decision, ReviewSentence, ReviewTerm
from training.review.queue import has_gold

POOL_CHARACTERS = 24_000_000  # that are fetched; `pool_sample` then keeps what fits in memory
GOLD_CHARACTERS = 8_000_000


@dataclass(frozen=True)
class GoldPost:
    pk: int
    example: Example
    held_out: bool
    blind: bool  # it waits for a second annotator, who must not see its labels


@dataclass(frozen=True)
class TrainingData:
    data: Data
    posts: Sequence[GoldPost]  # all the gold, held out or not
    last_post: int
    stamp: str  # of the dictionaries

    @property
    def held_out(self) -> list[GoldPost]:
        """The posts that score the model."""
        return [post for post in self.posts if post.held_out and len(self.posts) >= ENOUGH_GOLD]

    @property
    def training(self) -> list[GoldPost]:
        return [post for post in self.posts if not post.held_out or len(self.posts) < ENOUGH_GOLD]

    @property
    def seen_held_out(self) -> list[int]:
        return [post.pk for post in self.training if post.held_out]

    @property
    def classes(self) -> frozenset[str]:
        """The classes that can be trained."""
        return frozenset().union(*(post.example.covers for post in self.training))

    @property
    def marked_classes(self) -> frozenset[str]:
        """The classes of which it has spans to learn from."""
        return frozenset(span.label for post in self.training for span in post.example.spans)

    @property
    def has_spans(self) -> bool:
        return bool(self.marked_classes)

    @property
    def basis(self) -> str:
        """A hash that changes whenever people have taught something new."""
        examples = [*(post.example for post in self.training), *self.data.reviewed]
        labels = [(e.text, [span.mark for span in e.spans], sorted(e.covers)) for e in examples]
        return blake2b(orjson.dumps([labels, self.stamp, self.data.labels]), digest_size=16).hexdigest()


def sampled(posts: QuerySet[Post], characters: int, *fields: str) -> list[tuple[Any, ...]]:
    """Return each post's id, text and these fields, by id. Past that much text it is a stable sample."""
    # Posts are labelled in the order of their digests, so a sample by those would never take in a later label.
    drawn = sorted((digest_of(str(digest)), pk) for digest, pk in posts.values_list("digest", "pk"))
    places = {pk: place for place, (_, pk) in enumerate(drawn)}
    chosen = (Post.objects.filter(pk__in=batch).values_list("pk", "text", *fields) for batch in batches(places, 200))
    rows = (row for batch in chosen for row in sorted(batch, key=lambda row: places[row[0]]))
    return sorted(first_batch(rows, itemgetter(1), characters), key=itemgetter(0))


def gold_posts(project: Project) -> list[GoldPost]:
    """Return the gold in the active classes, each text once. Statements alone cover none."""
    found: dict[int, GoldPost] = {}
    gold, fields = Post.objects.gold().filter(project=project), ("digest", "gold", "gold_covers", "held_out", "state")
    for pk, text, digest, spans, covers, held_out, state in sampled(gold, GOLD_CHARACTERS, *fields):
        if active := frozenset(covers).intersection(project.classes):
            example = Example(text, tuple(span for span in spans if span.label in active), active)
            found.setdefault(digest, GoldPost(pk, example, held_out, state == State.HALF))
    return list(found.values())


def pool_texts(project: Project, most: int | None = None, characters: int = POOL_CHARACTERS) -> dict[int, str]:
    """Return each text that is neither gold nor held out, under its first post.

    Past `most` posts or that many characters it is a stable sample.
    """
    posts = Post.objects.filter(project=project)
    gold = set(posts.gold().values_list("digest", flat=True))
    # From the far end of the editor's random order, so that labelling leaves the sample as it is.
    rows = posts.order_by("-digest", "-pk").values_list("pk", "digest", "held_out", "text")[:most]
    pool: dict[int, tuple[int, str]] = {}
    for pk, digest, held_out, text in rows.iterator(500):
        if digest not in pool and characters <= 0:
            break
        if not held_out and digest not in gold:
            characters -= 0 if digest in pool else len(text)
            pool[digest] = pk, text
    return dict(sorted(pool.values()))


def last_post(project: Project) -> int:
    return Post.objects.filter(project=project).order_by("-pk").values_list("pk", flat=True).first() or 0


def training_data(project: Project, among: Collection[int] | None = None) -> TrainingData:
    """Return all that there is to learn from. `among` limits the gold to those posts."""
    return with_pool(labelled_data(project, among), project)


def labelled_data(project: Project, among: Collection[int] | None = None) -> TrainingData:
    """Return what people have taught, with an empty pool."""
    posts = [post for post in gold_posts(project) if among is None or post.pk in among]
    taught = TrainingData(Data([], {}, Dictionaries({})), posts, last_post=0, stamp="")
    examples = [post.example for post in taught.training]
    gold, validation = split_for_tuning(examples) if len(posts) >= ENOUGH_GOLD else (examples, [])
    data = replace(taught.data, gold=gold, validation=validation, labels=list(project.classes))
    return with_decisions(replace(taught, data=data), project)


def with_pool(taught: TrainingData, project: Project, *limits: int) -> TrainingData:
    """`limits` are those of `pool_texts`."""
    pool = pool_sample(pool_texts(project, *limits))
    return replace(taught, data=replace(taught.data, pool=pool), last_post=last_post(project))


def with_decisions(taught: TrainingData, project: Project) -> TrainingData:
    """Bring the dictionaries and the review decisions up to date, as each round does."""
    project.refresh_from_db(fields=["dictionary_stamp"])
    data = taught.data
    if taught.stamp != project.dictionary_stamp:
        data = replace(data, dictionaries=project_dictionaries(project, umls=True))
    return replace(taught, data=_with_review(data, project), stamp=project.dictionary_stamp)


def _with_review(data: Data, project: Project) -> Data:
    """Terms that an earlier run left waiting are not passed on: a run that learns them again renews their figures."""
    terms = ReviewTerm.objects.filter(project=project).order_by("pk")
    approved = terms.filter(status=Decision.APPROVED).values_list("term", "approved_label")
    sentences = ReviewSentence.objects.filter(project=project).order_by("pk")
    return replace(
        data,
        # One that has since been taken out of its dictionary is approved no longer.
        approved=[(term, label) for term, label in approved if term in data.dictionaries.terms.get(label, ())],
        rejected=list(terms.filter(status=Decision.REJECTED).values_list("term", "label")),
        waiting=list(terms.filter(status=Decision.WAITING).exclude(proposed_by="").values_list("term", "label")),
        settled=[Place(*row) for row in sentences.values_list("post", "start", "end")],
        reviewed=[
            _example(*row)
            for row in sentences.filter(final_spans__isnull=False)
            .exclude(has_gold())  # gold has the last word
            .values_list("post__text", "start", "end", "final_spans", "covers")
        ],
    )


def _example(text: str, start: int, end: int, rows: Any, covers: list[str]) -> Example:
    spans = [replace(span, start=span.start - start, end=span.end - start) for span in rows]
    return Example(text[start:end], tuple(spans), frozenset(covers).union(span.label for span in spans))
