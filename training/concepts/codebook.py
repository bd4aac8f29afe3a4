"""Coding the phrases of all of a project's posts, and storing the result for the editor, the exports and review."""

from collections import Counter
from collections.abc import Collection

from annotate.bulk import batches, insert_rows
from annotate.home import project_cache
from annotate.jobs.running import Work
from annotate.models import Coding, Post
from training.concepts.coder import Guess
from training.concepts.coding import chosen_coder, vocabulary_names
from training.engine.tagger import Progress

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
        old = {phrase: (pk, row) for pk, phrase, *row in self._codings.values_list("pk", "phrase", *_FIELDS)}
        rows = (
            (
                phrase,
                [code, round(sure, 2), self._uses[phrase], None if phrase in self._decided else self._examples[phrase]],
            )
            for phrase, (code, sure) in self._guesses.items()
        )
        changed = ((self.work.project.pk, phrase, *row) for phrase, row in rows if old.get(phrase, (0, None))[1] != row)
        for batch in batches(changed, _BATCH):
            with self.work.commit():
                posts = {None, *Post.objects.filter(pk__in=[row[-1] for row in batch]).values_list("pk", flat=True)}
                batch = [row for row in batch if row[-1] in posts]  # one may have been erased meanwhile
                insert_rows(
                    Coding, ["project", "phrase", *_FIELDS], batch, unique=["project", "phrase"], update=_FIELDS
                )
        for batch in batches((pk for phrase, (pk, _) in old.items() if phrase not in self._guesses), _BATCH):
            self._codings.filter(pk__in=batch, decided=None).delete()
