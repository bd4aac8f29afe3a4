"""Coding the phrases of all of a project's posts, and storing the result for the editor, the exports and review."""

from collections import Counter
from collections.abc import Collection

from annotate.bulk import insert_rows
from annotate.jobs.work import Work
from annotate.models import Coding, Post
from medlabel.batches import batches
from medlabel.home import project_cache
from medlabel.learning.coder.nearest import Guess
from medlabel.progress import Progress
from training.concepts.coding import chosen_coder, vocabulary_names

_BATCH = 1000
_FIELDS = ["guess", "confidence", "posts", "example"]


class Codebook:
    """The codes of one pass over the posts."""

    def __init__(self, work: Work) -> None:
        self.work, self.notices = work, list[str]()
        self.names = vocabulary_names(work.project)
        self._coder = chosen_coder(work.project, self.notices.append)
        self._codings = Coding.objects.filter(project=work.project)
        self._decided = dict(self._codings.exclude(decided=None).values_list("phrase", "decision"))
        self._guesses: dict[str, Guess] = {}
        self._uses: Counter[str] = Counter()
        self._examples: dict[str, int] = {}

    def note(self, post_id: int, phrases: Collection[str], reviewable: bool) -> None:
        """Record a post's phrases. Held-out posts and copies put nothing in the review queue."""
        for phrase in phrases:
            if phrase not in self._examples or (reviewable and not self._uses[phrase]):
                self._examples[phrase] = post_id
            self._uses[phrase] += reviewable

    def code_noted(self, progress: Progress) -> None:
        new = [phrase for phrase in self._examples if phrase not in self._guesses]
        self._guesses |= zip(new, self._coder.guess(new, progress, project_cache(self.work.project.pk)), strict=True)

    def code(self, phrase: str) -> str:
        """Return a noted phrase's code, or nothing if it is unsure."""
        decision = self._decided.get(phrase)
        if decision == "" or decision in self.names:
            return decision or ""
        code, confidence = self._guesses[phrase]
        return code if confidence >= Coding.SURE else ""

    def store(self) -> None:
        """Write the rows that changed, and drop the phrases that no post uses any more."""
        old = {phrase: (pk, *row) for pk, phrase, *row in self._codings.values_list("pk", "phrase", *_FIELDS)}
        changed = [phrase for phrase in self._guesses if old.get(phrase, ())[1:] != self._row(phrase)]
        for phrases in batches(changed, _BATCH):
            with self.work.commit():
                posts = Post.objects.filter(pk__in=[self._examples[phrase] for phrase in phrases])
                alive = set(posts.values_list("pk", flat=True))  # one may have been erased meanwhile
                rows = [(self.work.project.pk, p, *self._row(p)) for p in phrases if self._examples[p] in alive]
                insert_rows(Coding, ["project", "phrase", *_FIELDS], rows, unique=["project", "phrase"], update=_FIELDS)
        for unused in batches((row[0] for phrase, row in old.items() if phrase not in self._guesses), _BATCH):
            self._codings.filter(pk__in=unused, decided=None).delete()

    def _row(self, phrase: str) -> tuple[str, float, int, int | None]:
        return *self._guesses[phrase], self._uses[phrase], None if phrase in self._decided else self._examples[phrase]
