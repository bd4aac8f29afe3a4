"""The parts of what models say of a post: spans, statements, the filter's score, and guesses at its concepts.

Each is stored with a stamp of all that it depends on, so it is worked out again only when that has changed, and only
when somebody needs it. Telling what is stale loads no model, and so the web process can do it.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from hashlib import blake2b
from typing import Any, ClassVar

import orjson
from django.db import transaction
from django.db.models import Q

from annotate.jobs.work import Commit
from annotate.models import Post, Project
from medlabel.home import project_cache
from medlabel.learning.model import Model
from medlabel.progress import Progress
from medlabel.text.classes import in_order
from medlabel.text.gold import Labelled
from medlabel.text.layers import layered_spans
from medlabel.text.spans import MODEL
from training.concepts.codebook import phrase_uses, store_guesses
from training.readers.models import LanguageModelReading
from training.readers.reading import current_dictionaries, language_model_readings, newest_reader_id, open_reader
from training.registry.models import TrainedModel
from training.registry.store import current_model
from training.suggestions.project_model import latest_examples, loaded, with_examples, withdrawn_terms, without_terms

Values = dict[str, Any]  # by field of `Suggestion`


class Part(ABC):
    stamp_field: ClassVar[str]
    characters = 100_000  # in a batch: what an encoder reads in a few seconds

    def __init__(self, project: Project, commit: Commit = transaction.atomic) -> None:
        self.project, self.commit = project, commit

    @abstractmethod
    def stale(self, post_ids: Sequence[int]) -> dict[int, str]:
        """Return those of the posts that need this part afresh, each with the stamp that it will get."""

    @abstractmethod
    def values(self, posts: Sequence[Post], progress: Progress) -> list[Values]: ...

    def _rows(self, post_ids: Sequence[int], *fields: Any) -> Any:
        """Return each post's id, its stored stamp and these fields."""
        posts = Post.objects.filter(pk__in=post_ids).order_by("pk")
        return posts.values_list("pk", f"suggestion__{self.stamp_field}", *fields)


class Spans(Part):
    """The tagger's spans. A language model's fill in the classes that the tagger has not learnt."""

    stamp_field = "tagged_with"

    def __init__(self, project: Project, commit: Commit = transaction.atomic) -> None:
        super().__init__(project, commit)
        model = current_model(project)
        self.model = model if model and model.tagger else None
        self._stamp = _stamp(self.model and self.model.pk, project.classes, project.dictionary_stamp)
        if not self.model or self.model.tagger == "crf":
            self.characters = 2_000_000

    def stale(self, post_ids: Sequence[int]) -> dict[int, str]:
        readings, found = _reading_keys(post_ids), {}
        for pk, stored, missing in self._rows(post_ids, Q(suggestion__spans__isnull=True)):
            stamp = _stamp(self._stamp, readings[pk]) if pk in readings else self._stamp
            if (self.model or pk in readings) and (missing or stored != stamp):
                found[pk] = stamp
        return found

    def values(self, posts: Sequence[Post], progress: Progress) -> list[Values]:
        readings, classes = language_model_readings(posts), self.project.classes
        found: list[Values] = [{"spans": [], "covers": [], "model": "", "priority": 0.0} for _ in posts]
        learnt: frozenset[str] = frozenset()
        if self.model and (model := self._loaded(self.model)).tagger:
            learnt = model.tagger.classes
            for post, own, said in zip(
                posts, found, model.predict([post.text for post in posts], classes), strict=True
            ):
                spans = without_terms(post.text, said.spans or (), self._withdrawn)
                priority = self.model.pk + said.priority  # its number would start afresh after an erasure
                own.update(spans=spans, covers=classes, model=self.model.name, priority=priority)
        for post, own in zip(posts, found, strict=True):
            if reading := readings.get(post.pk):
                _add_reading(own, reading, learnt, classes)
            own["spans"] = [replace(span, origin=MODEL, confidence=round(span.confidence, 2)) for span in own["spans"]]
        return found

    def _loaded(self, model: TrainedModel) -> Model:
        return loaded(model)

    @cached_property
    def _withdrawn(self) -> dict[str, frozenset[str]]:
        return withdrawn_terms(loaded(self.model), current_dictionaries(self.project)) if self.model else {}


class EditorSpans(Spans):
    """The spans that annotators meet. Between two retrainings, the CRF is adjusted to the latest saves."""

    def __init__(self, project: Project, commit: Commit = transaction.atomic) -> None:
        super().__init__(project, commit)
        self._latest = latest_examples(project, self.model) if self.model else []
        if self._latest:
            self._stamp = _stamp(self._stamp, [(each.text, each.spans) for each in self._latest])

    def _loaded(self, model: TrainedModel) -> Model:
        return with_examples(loaded(model), self._latest) if self._latest else loaded(model)


def _add_reading(own: Values, reading: LanguageModelReading, learnt: Iterable[str], classes: Sequence[str]) -> None:
    covers = [label for label in reading.covers if label in classes and label not in learnt]
    if covers:
        layers = [
            Labelled([span for span in own["spans"] if span.label in learnt], list(learnt)),
            Labelled([span for span in reading.spans if span.label in covers], covers),
            Labelled(own["spans"], own["covers"]),
        ]
        own.update(spans=layered_spans(layers), covers=in_order([*own["covers"], *covers]))
        own["model"] = own["model"] or reading.model


class Statements(Part):
    """The statements that count. The starter reader leaves alone those that came from a file."""

    stamp_field = "read_with"

    def __init__(self, project: Project, commit: Commit = transaction.atomic) -> None:
        super().__init__(project, commit)
        self.reader = open_reader(project, newest_reader_id(project))

    def stale(self, post_ids: Sequence[int]) -> dict[int, str]:
        readings, found = _reading_keys(post_ids), {}
        fields = Q(suggestion__statements__isnull=True), "gold", "gold_covers", "drug", "parent"
        for pk, stored, missing, *passage in self._rows(post_ids, *fields):
            stamp = _stamp(self.reader.id, self.project.dictionary_stamp, readings.get(pk), passage)
            if missing or (stored != stamp and (stored or self.reader.id or pk in readings)):
                found[pk] = stamp
        return found

    def values(self, posts: Sequence[Post], progress: Progress) -> list[Values]:
        read = self.reader.read(posts, progress)
        counted = ([replace(s, confidence=round(s.confidence, 2)) for s in own if s.counted] for own in read)
        return [{"statements": statements} for statements in counted]


class FilterScore(Part):
    """The filter's score. If the model in use has no filter, another's scores are withdrawn."""

    stamp_field = "scored_with"

    def __init__(self, project: Project, commit: Commit = transaction.atomic) -> None:
        super().__init__(project, commit)
        model = current_model(project)
        self.model = model if model and model.filter_file_id else None
        self.stamp = _stamp(self.model.filter_file_id) if self.model else ""

    def stale(self, post_ids: Sequence[int]) -> dict[int, str]:
        rows = self._rows(post_ids, "suggestion__side_effect")
        if self.model is None:
            return {pk: "" for pk, _, score in rows if score is not None}
        return {pk: self.stamp for pk, stored, _ in rows if stored != self.stamp}

    def values(self, posts: Sequence[Post], progress: Progress) -> list[Values]:
        if not self.model or not (found := loaded(self.model).filter):
            return [{"side_effect": None} for _ in posts]
        scores = found.scores([post.text for post in posts], project_cache(self.project.pk), progress)
        return [{"side_effect": float(score)} for score in scores]


class Concepts(Part):
    """A guess for each phrase that the editor or an export shows of the post. The guesses are stored by phrase."""

    stamp_field = "coded_with"
    characters = 1_000_000

    def stale(self, post_ids: Sequence[int]) -> dict[int, str]:
        rows = self._rows(post_ids, "suggestion__tagged_with", "suggestion__read_with", "gold", "gold_statements")
        stamps = ((pk, stored, _stamp(self.project.dictionary_stamp, labels)) for pk, stored, *labels in rows)
        return {pk: stamp for pk, stored, stamp in stamps if stored != stamp}

    def values(self, posts: Sequence[Post], progress: Progress) -> list[Values]:
        rows = Post.objects.filter(pk__in=[post.pk for post in posts])
        stored = rows.values_list("pk", "suggestion__spans", "suggestion__statements", "gold_statements")
        by_id, dictionaries, labels = {post.pk: post for post in posts}, current_dictionaries(self.project), []
        for pk, spans, statements, gold_statements in stored:
            post = by_id[pk]
            suggested = dictionaries.label(post.text) if spans is None else spans
            labels += [(pk, post.text, suggested, statements), (pk, post.text, post.gold, gold_statements)]
        store_guesses(self.project, phrase_uses(labels), commit=self.commit, progress=progress)
        return [{} for _ in posts]


def _reading_keys(post_ids: Sequence[int]) -> dict[int, tuple[int, str]]:
    rows = LanguageModelReading.objects.filter(post__in=post_ids, serves=True).values_list("post", "pk", "model")
    return {post_id: (pk, name) for post_id, pk, name in rows}


def _stamp(*sources: Any) -> str:
    return blake2b(orjson.dumps(sources), digest_size=6).hexdigest()
