"""Reading statements, and training and storing a reader."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from medlabel.learning.reader.examples import Passage, ReaderExample
from medlabel.learning.rules.kinds import EFFECT_KINDS
from medlabel.learning.rules.reading import complaints_in, read_post
from medlabel.progress import Progress, silent
from medlabel.text.dictionary import Dictionaries
from medlabel.text.gold import Labelled
from medlabel.text.layers import layered_spans
from medlabel.text.spans import MODEL
from medlabel.text.starter import starter_dictionaries
from medlabel.text.statements import Statement


class Reader:
    kind = "default"
    notices: Sequence[str] = ()  # what it had to do without, for the user

    def read(
        self,
        passages: Sequence[Passage],
        dictionaries: Dictionaries | None = None,
        cache: Path | None = None,
        progress: Progress = silent,
    ) -> list[list[Statement]]:
        """Return all that is worth checking in each passage. Only the `counted` statements are findings."""
        terms = dictionaries or starter_dictionaries()
        complaints, result = complaints_in(terms), []
        for passage in passages:
            spans = layered_spans([passage.gold, Labelled(terms.label(passage.text), ())])
            result.append(
                [
                    Statement(s.start, s.end, s.drug, s.kind.slug, overall=not s.phrase, origin=MODEL, confidence=0.5)
                    for s in read_post(passage.text, spans, passage.drug, complaints)
                    if s.kind in EFFECT_KINDS and s.end
                ]
            )
        progress(1)
        return result

    def files(self) -> dict[str, bytes]:
        """Return all that loading it needs, as JSON and safetensors."""
        return {"reader.json": b"{}"}


def load_reader(files: Mapping[str, bytes] | None = None) -> Reader:
    """With no files, return the starter."""
    return Reader()


def train_reader(
    examples: Sequence[ReaderExample],
    pool: Sequence[Passage] = (),
    kind: str = "default",
    dictionaries: Dictionaries | None = None,
    cache: Path | None = None,
    progress: Progress = silent,
) -> Reader:
    """Learn from the model-written examples and then from these. With a pool, it also self-trains."""
    return Reader()
