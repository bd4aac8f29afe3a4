"""Tagging texts that are not stored, for `medlabel tag` and the API alike."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from annotate.models import Project
from medlabel.batches import batches
from medlabel.formats.records import Record
from medlabel.learning.model import Model
from medlabel.text.classes import LABELS
from training.concepts.coding import code_spans
from training.registry.files import whole_file
from training.registry.store import required_model

_AT_ONCE = 20_000


def tag_in_project(project: Project, posts: Iterable[Record], filtering: bool = True) -> Iterator[Record]:
    """Tag with the project's current model and active classes, and code with its vocabulary."""
    model = required_model(project)
    tagged = tag_with(_stored(model.file_id, model.filter_file_id), posts, project.classes, filtering)
    for batch in batches(tagged, _AT_ONCE):
        coded, names = code_spans(project, [(post.text, post.spans or []) for post in batch])
        for post, spans in zip(batch, coded, strict=True):
            yield replace(post, spans=post.spans and spans, names=names)


def tag_with(
    predictor: Model, posts: Iterable[Record], labels: Sequence[str] = LABELS, filtering: bool = True
) -> Iterator[Record]:
    for batch in batches(posts, _AT_ONCE):
        texts = [post.text for post in batch]
        flags = predictor.side_effects(texts) if filtering else [None] * len(texts)
        for post, prediction, flag in zip(batch, predictor.predict(texts, labels), flags, strict=True):
            yield Record(post.id, post.text, prediction.spans or [], by_model=True, drug=post.drug, side_effect=flag)


@lru_cache(maxsize=1)
def _stored(file_id: int, filter_file_id: int | None) -> Model:
    return Model(whole_file(file_id, filter_file_id))
