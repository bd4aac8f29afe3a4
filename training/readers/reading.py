"""Reading the statements of stored posts, for the findings and the suggestions alike."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from annotate.blobs import read_blob
from annotate.dictionaries.store import project_dictionaries
from annotate.models import Post, Project
from annotate.posts.parents import parent_texts
from medlabel.batches import batches
from medlabel.home import project_cache
from medlabel.learning import model_file
from medlabel.learning.reader import gold_spans
from medlabel.learning.reader.examples import Passage
from medlabel.learning.reader.post_drugs import implied_drug
from medlabel.progress import Progress, silent
from medlabel.text.dictionary import Dictionaries
from medlabel.text.statements import Statement
from training.readers.models import LanguageModelReading
from training.registry.models import STARTER_READER, TrainedReader
from training.signals import seeking_readings

if TYPE_CHECKING:
    from medlabel.learning.reader.model import Reader

# All that reading needs of a post, for `only`.
POST_FIELDS = ("text", "drug", "parent", "secondhand", "gold", "gold_covers")
_BATCHES_AT_ONCE = 16


@dataclass(frozen=True)
class ProjectReader:
    """A reader at work in a project. Its weights are loaded when it first reads."""

    project: Project
    id: int | None = None  # None for the starter
    name: str = STARTER_READER
    file_id: int | None = None
    created: datetime | None = None

    @property
    def loaded(self) -> "Reader":
        return _load(self.file_id, self.created)

    def read(self, posts: Sequence[Post], progress: Progress = silent) -> list[list[Statement]]:
        """Return what models say of each post, with no gold statements or checks over it.

        A language model's reading serves the post that it read. A retweet or a bot's post says nothing.
        A post's gold spans bind either. One that has none is not read again if the findings have read it.
        """
        unmarked = [post for post in posts if post.gold_span_layer is None]
        answers: Any = seeking_readings.send(None, project=self.project, reader_id=self.id, posts=unmarked)
        stored = {pk: statements for _, answer in answers for pk, statements in answer.items()}
        known = [stored.get(post.pk, each) for post, each in zip(posts, self._known(posts, True), strict=True)]
        unread = [each for each in known if isinstance(each, Passage)]
        read = iter(self.read_passages(unread, progress) if unread else ())
        return [next(read) if isinstance(each, Passage) else each for each in known]

    def read_each(self, groups: Iterable[Sequence[Post]]) -> Iterator[tuple[Post, list[Statement]]]:
        """Yield the same, unbound, a post at a time. The encoder reads further on while the caller works."""
        # A few batches at a time, or one unread post would have it look ahead through all that a language model read.
        for several in batches(groups, _BATCHES_AT_ONCE):
            known = [pair for posts in several for pair in zip(posts, self._known(posts, False), strict=True)]
            unread = [each for _, each in known if isinstance(each, Passage)]
            read = self.loaded.read_each(unread, current_dictionaries(self.project))
            for post, each in known:
                yield post, next(read) if isinstance(each, Passage) else each

    def read_passages(self, passages: Sequence[Passage], progress: Progress = silent) -> list[list[Statement]]:
        dictionaries = current_dictionaries(self.project)
        return self.loaded.read(passages, dictionaries, project_cache(self.project.pk), progress)

    def _known(self, posts: Sequence[Post], bound: bool) -> list[list[Statement] | Passage]:
        """Return each post's statements where they are known without the reader, and else the passage for it."""
        readings, known = language_model_readings(posts), list[list[Statement] | Passage]()
        for post, passage in zip(posts, passages_of(self.project, posts, bound), strict=True):
            if post.secondhand:
                known.append([])
            elif reading := readings.get(post.pk):
                known.append(reading_of(self.project, passage, reading.statements))
            else:
                known.append(passage)
        return known


def newest_reader_id(project: Project) -> int | None:
    """Return the reader in use: the last to take over. None is the starter."""
    return TrainedReader.objects.filter(project=project, current=True).values_list("pk", flat=True).first()


def open_reader(project: Project, reader_id: int | None) -> ProjectReader:
    """Return that reader, or the starter if there is none, as after the erasure of a post that it had seen."""
    stored = TrainedReader.objects.filter(project=project, pk=reader_id or 0).defer("report").first()
    if stored is None:
        return ProjectReader(project)
    return ProjectReader(project, stored.pk, stored.name, stored.file_id, stored.created)


def hold_reader(project: Project, *reader_ids: int | None) -> None:
    """Keep these readers from being pruned, and let go of those that were held before."""
    own, held = TrainedReader.objects.filter(project=project), [pk for pk in reader_ids if pk]
    own.filter(pk__in=held).update(held=True)
    own.filter(held=True).exclude(pk__in=held).update(held=False)


def passages_of(project: Project, posts: Sequence[Post], bound: bool = True) -> list[Passage]:
    parents = parent_texts(project.pk, (post.parent for post in posts))
    return [
        Passage(post.text, post.drug, parents.get(post.parent, ""), post.gold_span_layer if bound else None)
        for post in posts
    ]


def language_model_readings(posts: Sequence[Post]) -> dict[int, LanguageModelReading]:
    """Return the readings that serve, by post."""
    serving = LanguageModelReading.objects.filter(serves=True)
    return {reading.post_id: reading for batch in batches(posts, 5000) for reading in serving.filter(post__in=batch)}


def reading_of(project: Project, passage: Passage, said: Sequence[Statement]) -> list[Statement]:
    """Add to a language model's statements what it was not sent: the parent's drug, and the gold spans."""
    dictionaries = current_dictionaries(project)
    linked = (each if each.drug else replace(each, drug=implied_drug(passage, dictionaries)) for each in said)
    return gold_spans.bound(passage, list({each.claim: each for each in linked}.values()), dictionaries)


def current_dictionaries(project: Project) -> Dictionaries:
    """Return the dictionaries, which are read again only when they have changed."""
    return _dictionaries(project, project.dictionary_stamp)


@lru_cache(maxsize=2)
def _dictionaries(project: Project, stamp: str) -> Dictionaries:
    return project_dictionaries(project)


@lru_cache(maxsize=2)
def _load(file_id: int | None, created: datetime | None) -> "Reader":
    """`created` is only part of the cache's key, since a restored database can use an id again."""
    from medlabel.learning.reader.model import load_reader

    return load_reader(model_file.part(read_blob(file_id), "reader") if file_id else None)
