"""A model: its classes, its tagger, its side-effect filter and its statement reader.

Importing this loads no heavy library. Each part loads its own when it is first used.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from medlabel.batches import text_batches
from medlabel.errors import UserError
from medlabel.formats.records import Record
from medlabel.learning import model_file
from medlabel.learning.neural import choices as neural
from medlabel.learning.reader.examples import Passage
from medlabel.learning.tagger import DictionaryTagger, Prediction, Tagger
from medlabel.progress import Progress, post_bar, stage
from medlabel.text.classes import BY_CODE, LABELS, SpanClass, in_order
from medlabel.text.dictionary import Dictionaries
from medlabel.text.spans import Span
from medlabel.text.starter import starter_dictionaries
from medlabel.text.statements import Statement

if TYPE_CHECKING:
    from medlabel.learning.filter.filters import Filter
    from medlabel.learning.reader.model import Reader


@dataclass(slots=True)
class TaggedPost(Record):
    """A post as a model labelled it. Every writer of files takes it as it takes any post."""

    spans: list[Span] = field(default_factory=list)
    statements: list[Statement] = field(default_factory=list)


class Model:
    """Get one from `medlabel.train` or `medlabel.load`."""

    def __init__(self, content: bytes) -> None:
        self.content = content  # its file
        self.tagger = load_tagger(content) if model_file.kind_of(content) else None

    @classmethod
    def untrained(cls, dictionaries: Dictionaries | None = None, classes: Iterable[SpanClass] = ()) -> "Model":
        """Return the starter: its spans come from dictionaries, and its reader knows the model-written examples."""
        return cls(model_file.pack(DictionaryTagger(dictionaries or starter_dictionaries()), classes=classes))

    @cached_property
    def classes(self) -> dict[str, SpanClass]:
        """The classes that its spans can have, by code."""
        described = BY_CODE | {entry.code: entry for entry in model_file.classes_of(self.content)}
        codes = (*self.tagger.classes, *self.tagger.dictionaries.labels) if self.tagger else ()
        return {code: described.get(code) or SpanClass(code, code) for code in in_order([*LABELS, *codes])}

    @cached_property
    def filter(self) -> "Filter | None":
        if not (files := model_file.part(self.content, "filter")):
            return None
        from medlabel.learning.filter.filters import load_filter

        try:
            return load_filter(files)
        except UserError as error:
            if self.tagger is None:
                raise
            raise UserError(f"{error} Only the filter is affected: `medlabel tag --no-filter` marks spans.") from error

    @cached_property
    def reader(self) -> "Reader":
        """Its statement reader, or the starter's if it was saved without one."""
        from medlabel.learning.reader.model import load_reader

        return load_reader(model_file.part(self.content, "reader") or None)

    def tag(
        self,
        posts: Iterable[str | Record],
        *,
        labels: Collection[str] | None = None,
        dictionaries: Dictionaries | None = None,
        side_effect: bool = True,
        statements: bool = True,
        progress: bool | None = None,
    ) -> Iterator[TaggedPost]:
        """Yield each text or post with its spans and statements, in order. Memory stays flat, however many they are.

        `labels` keeps only the spans of those classes, and `dictionaries` replaces those that the reader finds drugs
        by. `side_effect=False` and `statements=False` save the time of the filter and of the reader.
        """
        posts, done = [posts] if isinstance(posts, str | Record) else posts, 0
        with post_bar("Tagging", len(posts) if isinstance(posts, Sized) else None, progress) as reached:
            for batch in text_batches(as_records(posts), lambda post: post.text):
                texts, shown = [post.text for post in batch], stage(reached, done, done + len(batch))
                flags = self.side_effects(texts) if side_effect else [None] * len(batch)
                predicted = self.predict(texts, labels)
                said = self._statements(batch, dictionaries, shown) if statements else [[] for _ in batch]
                reached(done := done + len(batch))
                for post, found, flag, own in zip(batch, predicted, flags, said, strict=True):
                    kept = {name: getattr(post, name) for name in _POST_FIELDS}
                    yield TaggedPost(**kept, spans=found.spans or [], statements=own, side_effect=flag, by_model=True)

    def predict(self, texts: Sequence[str], labels: Collection[str] | None = None) -> list[Prediction]:
        """Return each text's spans alone, and how much it is worth labelling."""
        if self.tagger is None:
            return [Prediction(None) for _ in texts]
        found = self.tagger.predict(texts)
        if labels is None:
            return found
        wanted = {labels} if isinstance(labels, str) else set(labels)
        return [replace(own, spans=[span for span in own.spans or () if span.label in wanted]) for own in found]

    def side_effects(self, texts: Sequence[str]) -> Sequence[bool | None]:
        """Return whether each text reports a side effect, if the model has a filter."""
        if self.filter is None:
            return [None] * len(texts)
        return [score >= self.filter.threshold for score in self.filter.scores(texts)]

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model's file. If that fails, an older file of that name stays whole."""
        target = Path(path).expanduser()
        try:
            with TemporaryDirectory(dir=target.parent) as folder:
                (partial := Path(folder) / "model").write_bytes(self.content)
                partial.replace(target)
        except OSError as error:
            raise UserError(f"The model could not be saved as {path}: {error.strerror}.") from error

    def _statements(
        self, posts: Sequence[Record], dictionaries: Dictionaries | None, progress: Progress
    ) -> list[list[Statement]]:
        dictionaries = dictionaries or (self.tagger.dictionaries if self.tagger else None)
        read = self.reader.read(passages_of(posts), dictionaries, progress=progress)
        return [[statement for statement in own if statement.counted] for own in read]


# What a tagged post keeps of the post that it was made from: all but its labels.
_LABEL_FIELDS = {
    "spans", "statements", "side_effect", "by_model", "annotator", "adjudicated", "covers", "names", "guessed",
    "checks",
}  # fmt: skip
_POST_FIELDS = [entry.name for entry in fields(Record) if entry.name not in _LABEL_FIELDS]


def as_records(posts: Iterable[str | Record]) -> Iterator[Record]:
    if isinstance(posts, str | PathLike):
        raise UserError(f"“{posts}” is a name, and posts are needed. Give medlabel.read({str(posts)!r}) instead.")
    if isinstance(posts, Mapping) or hasattr(posts, "columns"):  # going through it would give its columns' names
        raise UserError(f'A {type(posts).__name__} is not a list of posts. Give its texts, such as table["text"].')
    for number, post in enumerate(posts):
        if not isinstance(post, str | Record):
            raise UserError(
                f"Item {number} is a {type(post).__name__}, not a text or a post. Give strings, or what "
                "`medlabel.read` yields; in a table, fill or drop the empty cells first."
            )
        record = Record("", post) if isinstance(post, str) else post
        for name, value in ("text", record.text), ("drug", record.drug):
            if not isinstance(value, str):
                raise UserError(f'The {name} of item {number} is {value!r}. Give a string, or "" for none.')
        yield record


def passages_of(posts: Sequence[Record]) -> list[Passage]:
    """A reply is read with its parent, if that is among the posts."""
    texts = {post.id: post.text for post in posts if post.id}
    return [Passage(post.text, post.drug, texts.get(post.parent, "")) for post in posts]


def load(path: str | PathLike[str] | None = None) -> Model:
    """Return the model in a file, or with no path the starter, which needs no labels."""
    if path is None:
        return Model.untrained()
    try:
        return Model(Path(path).expanduser().read_bytes())
    except OSError as error:
        raise UserError(f"The model file {path} could not be read: {error.strerror}.") from error


def load_tagger(content: bytes) -> Tagger:
    """Return the tagger in a model's file."""
    kind, files = model_file.kind_of(content), model_file.part(content, "tagger")
    if kind is None:
        raise UserError("This model has no tagger: it was trained on side-effect flags alone.")
    with model_file.refusing_damage():
        if kind == DictionaryTagger.kind:
            return DictionaryTagger(model_file.read_dictionaries(files))
        if kind == "crf":
            from medlabel.learning.crf.model import load_crf

            return load_crf(files)
        if kind in neural.TAGGERS:
            neural.require_extra(f"This model's {kind} tagger")
            from medlabel.learning.neural.taggers import load_neural_tagger

            return load_neural_tagger(files)
    raise UserError(f"This model's tagger is of the kind “{kind}”, which this version of medlabel does not know.")
