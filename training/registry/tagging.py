"""Tagging texts that are not stored, for `medlabel tag` and the API alike."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from annotate.bulk import batches
from annotate.formats.records import Record
from annotate.models import Project
from annotate.text.classes import LABELS
from training.concepts.coding import code_spans
from training.registry.files import read_file
from training.registry.predicting import Predictor
from training.registry.store import required_model

_AT_ONCE = 10_000


def tag_in_project(project: Project, posts: Iterable[Record]) -> Iterator[Record]:
    """Tag with the project's current model and active classes, and code with its vocabulary."""
    for batch in batches(tag_with(_stored(required_model(project).file_id), posts, project.classes), _AT_ONCE):
        coded, names = code_spans(project, [(post.text, post.spans or []) for post in batch])
        for post, spans in zip(batch, coded, strict=True):
            yield replace(post, spans=post.spans and spans, names=names)


def tag_with(predictor: Predictor, posts: Iterable[Record], labels: Sequence[str] = LABELS) -> Iterator[Record]:
    for batch in batches(posts, _AT_ONCE):
        for post, prediction in zip(batch, predictor.predict([post.text for post in batch], labels), strict=True):
            yield Record(post.id, post.text, prediction.spans or [], by_model=True, drug=post.drug)


@lru_cache(maxsize=1)
def _stored(file_id: int) -> Predictor:
    return Predictor(read_file(file_id))
