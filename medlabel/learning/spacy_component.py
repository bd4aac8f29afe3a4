"""The spaCy component: `nlp.add_pipe("medlabel", config={"model": "m.medlabel"})` fills `doc.ents`.

spaCy imports this by its entry point whenever it makes a pipeline, so nothing else of medlabel is loaded until used.
"""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from spacy.language import Language
from spacy.tokens import Doc

from medlabel.batches import text_batches

if TYPE_CHECKING:
    from medlabel.learning.model import Model
    from medlabel.text.spans import Span

_FILE = "model.medlabel"


class Component:
    def __init__(self, path: str | Path | None) -> None:
        self._path = path
        self._model: Model | None = None

    def _loaded(self) -> "Model":
        """It is read on first use, since a saved pipeline brings its own copy and the first file may be gone."""
        from medlabel.learning.model import load

        self._model = self._model or load(self._path)
        return self._model

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 0) -> Iterator[Doc]:
        """Batches are bounded by their text, so spaCy's `batch_size` is not used."""
        for batch in text_batches(((doc, doc.text) for doc in docs), lambda pair: pair[1]):
            for (doc, _), found in zip(batch, self._loaded().predict([text for _, text in batch]), strict=True):
                set_entities(doc, found.spans or [])
                yield doc

    def to_bytes(self, **options: Any) -> bytes:
        return self._loaded().content

    def from_bytes(self, content: bytes, **options: Any) -> Self:
        from medlabel.learning.model import Model

        self._model = Model(content)
        return self

    def to_disk(self, path: str | Path, **options: Any) -> None:
        Path(path).mkdir(parents=True, exist_ok=True)
        self._loaded().save(Path(path) / _FILE)

    def from_disk(self, path: str | Path, **options: Any) -> Self:
        return self.from_bytes((Path(path) / _FILE).read_bytes())


@Language.factory("medlabel", default_config={"model": None}, assigns=["doc.ents"], retokenizes=True)
def make_component(nlp: Language, name: str, model: str | Path | None) -> Component:
    return Component(model)


def set_entities(doc: Doc, spans: Sequence["Span"]) -> None:
    """Make the spans entities with their exact edges. Other components' entities stay where ours leave room."""
    others = [(entity.start_char, entity.end_char, entity.label_, entity.kb_id_) for entity in doc.ents]
    _split_tokens(doc, {edge for span in spans for edge in span.edges})
    ours = [doc.char_span(span.start, span.end, span.label) for span in spans]
    taken = {token.i for entity in ours for token in entity}
    theirs = (doc.char_span(*other) for other in others)
    doc.ents = [*ours, *(entity for entity in theirs if taken.isdisjoint(token.i for token in entity))]


def _split_tokens(doc: Doc, edges: set[int]) -> None:
    """spaCy leaves “nausea.it” as one token, and an entity must be whole tokens."""
    parsed, segmented = doc.has_annotation("DEP"), doc.has_annotation("SENT_START")
    sentence_starts = {token.idx: token.is_sent_start for token in doc}
    with doc.retokenize() as retokenizer:
        for token in doc:
            if cuts := [at for at in range(1, len(token)) if token.idx + at in edges]:
                parts = [token.text[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
                head = token.head if token.head.i != token.i else (token, 0)
                relations = {"DEP": [token.dep_, *["dep"] * len(cuts)]} if parsed else {}
                retokenizer.split(token, parts, [head, *[(token, 0)] * len(cuts)], attrs=relations)
    if not parsed and len(doc) > len(sentence_starts):  # splitting forgets the sentences that no parse implies
        for token in doc:
            token.is_sent_start = sentence_starts.get(token.idx, False if segmented else None)
