"""The model in use, loaded, with what people have decided since it was trained."""

from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache

from annotate.blobs import read_blob
from medlabel.learning.model import Model
from medlabel.text.dictionary import Dictionaries, normalise
from medlabel.text.spans import Span
from training.registry.files import with_parts
from training.registry.models import TrainedModel


def loaded(model: TrainedModel) -> Model:
    return _load(model.file_id, model.shared_filter_id, model.created)


@lru_cache(maxsize=1)
def _load(file_id: int, filter_file_id: int | None, created: datetime) -> Model:
    """`created` is only part of the cache's key, since a restored database can use an id again."""
    return Model(with_parts(read_blob(file_id), filter=filter_file_id))


def withdrawn_terms(model: Model, dictionaries: Dictionaries) -> dict[str, frozenset[str]]:
    """Return by class the terms that the model was trained with, and that have since left the project's lists."""
    own = model.tagger.dictionaries.terms if model.tagger else {}
    gone = {label: own[label] - dictionaries.terms.get(label, frozenset()) for label in model.classes if label in own}
    return {label: terms for label, terms in gone.items() if terms}


def without_terms(text: str, spans: Sequence[Span], terms: dict[str, frozenset[str]]) -> list[Span]:
    """A model carries its dictionaries with it, and would go on marking a term that a person has taken out."""
    return [s for s in spans if s.label not in terms or normalise(text[s.start : s.end]) not in terms[s.label]]
