"""The model in use, loaded, with what people have decided since it was trained."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from typing import TYPE_CHECKING, cast

from annotate.blobs import read_blob
from annotate.models import Annotation, Post, Project, State, Status
from medlabel.batches import first_batch, text_batches
from medlabel.formats.records import Record
from medlabel.learning.model import Model
from medlabel.text.dictionary import Dictionaries, normalise
from medlabel.text.gold import Example
from medlabel.text.spans import Span
from training.concepts.coding import code_records
from training.readers.reading import current_dictionaries, newest_reader_id, open_reader
from training.registry.files import with_parts
from training.registry.models import TrainedModel
from training.registry.store import current_model

if TYPE_CHECKING:
    from medlabel.learning.crf.model import Crf

_LATEST_POSTS, _LATEST_CHARACTERS = 60, 30_000


def loaded(model: TrainedModel) -> Model:
    return _load(model.file_id, model.shared_filter_id, model.created)


@lru_cache(maxsize=1)
def _load(file_id: int, filter_file_id: int | None, created: datetime) -> Model:
    """`created` is only part of the cache's key, since a restored database can use an id again."""
    return Model(with_parts(read_blob(file_id), filter=filter_file_id))


def latest_examples(project: Project, model: TrainedModel) -> list[Example]:
    """Return the gold that was saved last, if some of it is newer than a model that live retraining may replace.

    Posts that the model knows are among them, so that one use of a common word does not outweigh all the others.
    A half-labelled blind post is not, as a near copy would show its labels to the other annotator.
    """
    if model.tagger != "crf" or model.pinned or not project.auto_train:
        return []
    saves = Annotation.objects.filter(project=project, status=Status.DONE).order_by("-updated")
    saved = dict(reversed(saves.values_list("post", "updated")[:_LATEST_POSTS]))
    # A job reads the labels after it was made, and stores its model later still.
    begun = model.job.created if model.job else model.created
    posts = Post.objects.filter(pk__in=list(saved)).only("text", "state", "held_out", "gold", "gold_covers")
    gold = [post for post in posts if post.state == State.GOLD and post.gold_covers and not post.held_out]
    gold.sort(key=lambda post: (saved[post.pk], post.pk), reverse=True)
    if not gold or saved[gold[0].pk] < begun:
        return []
    off = project.span_classes.keys() - project.classes  # a class that is switched off needs no covering
    examples = (Example(post.text, tuple(post.gold_spans), frozenset(off.union(post.gold_covers))) for post in gold)
    return first_batch(examples, lambda example: example.text, _LATEST_CHARACTERS)


def with_examples(model: Model, examples: Sequence[Example]) -> Model:
    """Return a copy of the model whose CRF has also learnt these."""
    from medlabel.learning.crf.fit import adjusted

    own = copy(model)
    own.tagger = adjusted(cast("Crf", model.tagger), examples)
    return own


def withdrawn_terms(model: Model, dictionaries: Dictionaries) -> dict[str, frozenset[str]]:
    """Return by class the terms that the model was trained with, and that have since left the project's lists."""
    own = model.tagger.dictionaries.terms if model.tagger else {}
    gone = {label: own[label] - dictionaries.terms.get(label, frozenset()) for label in model.classes if label in own}
    return {label: terms for label, terms in gone.items() if terms}


def without_terms(text: str, spans: Sequence[Span], terms: dict[str, frozenset[str]]) -> list[Span]:
    """A model carries its dictionaries with it, and would go on marking a term that a person has taken out."""
    return [s for s in spans if s.label not in terms or normalise(text[s.start : s.end]) not in terms[s.label]]


def tag_in_project(
    project: Project, posts: Iterable[Record], side_effect: bool = True, statements: bool = True, progress: bool = False
) -> Iterator[Record]:
    """Tag with the model and the reader in use, and code with the project's vocabulary.

    Before any training, the dictionaries mark the spans and the starter reads the statements.
    """
    dictionaries, stored = current_dictionaries(project), current_model(project)
    model = copy(loaded(stored)) if stored else Model.untrained(dictionaries, project.span_classes.values())
    if statements:
        model.reader = open_reader(project, newest_reader_id(project)).loaded
    options = {"side_effect": side_effect, "statements": statements, "progress": progress}
    tagged = model.tag(posts, labels=project.classes, dictionaries=dictionaries, **options)
    withdrawn = withdrawn_terms(model, dictionaries)
    for batch in text_batches(tagged, lambda post: post.text):
        kept = [replace(post, spans=without_terms(post.text, post.spans, withdrawn)) for post in batch]
        yield from code_records(project, kept)
