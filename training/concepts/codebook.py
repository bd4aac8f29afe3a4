"""Storing the coder's guess for each phrase in a project's posts, for the editor, the exports, review and findings."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from django.db import transaction

from annotate.bulk import insert_rows
from annotate.concepts.lookup import uncoded_phrases
from annotate.jobs.work import Commit
from annotate.models import Coding, Post, Project
from medlabel.batches import batches
from medlabel.home import project_cache
from medlabel.progress import Progress, silent
from medlabel.text.spans import Span
from medlabel.text.statements import Statement
from training.concepts.coding import chosen_coder, project_coder, statement_phrase

_BATCH = 1000
_FIELDS = ["guess", "confidence", "posts", "example"]


@dataclass(frozen=True)
class PhraseUse:
    example: int  # a post that has the phrase. Erasing it takes the phrase along.
    posts: int = 0  # that use it and may be shown in review


def phrase_uses(
    posts: Iterable[tuple[int, str, Sequence[Span] | None, Sequence[Statement] | None]],
) -> dict[str, PhraseUse]:
    """Return the phrases that need a concept, given each post's id, text, spans and statements."""
    uses: dict[str, PhraseUse] = {}
    for pk, text, spans, statements in posts:
        stated = {statement_phrase(text, each) for each in statements or ()} - {""}
        uses |= dict.fromkeys((uncoded_phrases([(text, spans or ())]) | stated) - uses.keys(), PhraseUse(pk))
    return uses


def store_guesses(
    project: Project,
    uses: Mapping[str, PhraseUse],
    *,
    whole: bool = False,
    commit: Commit = transaction.atomic,
    progress: Progress = silent,
) -> list[str]:
    """Code the phrases that have no guess yet, and return what the coder had to do without.

    With `whole`, the uses are those of the whole project: their counts replace the stored ones, and if the coder has
    learnt anything since the last such call, every phrase is guessed again.
    """
    codings, notices = Coding.objects.filter(project=project), list[str]()
    parts = [codings] if whole else [codings.filter(phrase__in=part) for part in batches(uses, _BATCH)]
    stored = {phrase: tuple(row) for part in parts for phrase, *row in part.values_list("phrase", *_FIELDS)}
    wanted = sorted(phrase for phrase in uses if phrase and not stored.get(phrase, [""])[0])
    if not (wanted or whole):
        return []
    coder = chosen_coder(project, notices.append) if whole else project_coder(project, notices.append, recent=True)
    basis = project_cache(project.pk) / f"coded-{coder.fingerprint}"
    if whole and not basis.exists():
        wanted = sorted({*wanted, *stored})
    guesses = dict(zip(wanted, coder.guess(wanted, progress, basis.parent), strict=True))
    decided = set(codings.exclude(decided=None).values_list("phrase", flat=True))
    rows = {}
    for phrase in {*guesses, *stored} if whole else guesses:
        guess, confidence, posts, example = stored.get(phrase, ("", 0, 0, None))
        if use := uses.get(phrase):
            example = use.example if whole or example is None else example
        posts = (use.posts if use else 0) if whole else posts
        row = (*guesses.get(phrase, (guess, confidence)), posts, None if phrase in decided else example)
        if row != stored.get(phrase):
            rows[phrase] = row
    # The findings may have stored their counts while these phrases were being guessed.
    fields = _FIELDS if whole else ["guess", "confidence", "example"]
    for phrases in batches(sorted(rows), _BATCH):
        with commit():
            examples = Post.objects.filter(pk__in=[rows[phrase][-1] or 0 for phrase in phrases])
            alive = set(examples.values_list("pk", flat=True))  # one may have been erased meanwhile
            kept = [(project.pk, p, *rows[p]) for p in phrases if rows[p][-1] in alive or p in decided]
            insert_rows(Coding, ["project", "phrase", *_FIELDS], kept, unique=["project", "phrase"], update=fields)
    if whole:
        with suppress(OSError):  # without the mark, the next call only guesses again
            for old in basis.parent.glob("coded-*"):
                old.unlink()
            basis.touch()
    return notices
