"""Coding a project's phrases, from its vocabulary and from what its people have coded."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from annotate.concepts.lookup import (
    concept_names,
    current_codes,
    extra_concepts,
    imported_vocabulary,
    stored_codes,
    uncoded_phrases,
    vocabulary_stamp,
    with_codes,
)
from annotate.models import Coding, Post, Project
from medlabel.formats.records import Record
from medlabel.home import project_cache
from medlabel.learning.neural.choices import require_extra
from medlabel.text.inheritance import coder_phrases
from medlabel.text.spans import MODEL
from medlabel.text.statements import Statement
from medlabel.text.vocabulary import Votes, phrase_of

if TYPE_CHECKING:
    from medlabel.learning.coder.nearest import Coder

R = TypeVar("R", bound=Record)

_DECISION_VOTES = 1_000_000  # a decision overrules any list
_RECENT_SECONDS = 600


class Coded(NamedTuple):
    text: str
    code: str
    name: str
    confidence: float


@dataclass(frozen=True)
class _Kept:
    """The last coder of this process. Making one takes seconds."""

    basis: tuple[object, ...]  # the project's vocabulary, and the encoder
    phrases: tuple[Votes, dict[str, str]]
    coder: "Coder"
    counted: float  # when its votes were


_kept: list[_Kept] = []  # at most one


def project_phrases(project: Project) -> tuple[Votes, dict[str, str]]:
    """Return the votes of the vocabulary, of people's codes and of their decisions, and the inherited phrases."""
    people: Votes = Counter()
    rows = Post.objects.filter(project=project).gold().values_list("text", "gold", "gold_statements")
    for text, spans, statements in rows.iterator():
        coded = (each for each in (*(spans or ()), *(statements or ())) if each.code and each.origin != MODEL)
        people.update((phrase_of(text[each.start : each.end]), each.code) for each in coded)
    for phrase, code in Coding.objects.filter(project=project).exclude(decision="").values_list("phrase", "decision"):
        people[phrase, code] += _DECISION_VOTES
    current = current_codes(project, {code for _, code in people})
    named = concept_names(project, set(current.values()))
    counted: Votes = Counter()
    for (phrase, code), count in people.items():
        counted[phrase, current[code]] += count * (current[code] in named)
    votes, lay = coder_phrases(imported_vocabulary(project), extra_concepts(project), counted)
    return Counter({(phrase, code): count for (phrase, code), count in votes.items() if phrase}), lay


def project_coder(
    project: Project, report: Callable[[str], None] = lambda notice: None, recent: bool = False
) -> "Coder":
    """Return the project's coder. If it has to do without the encoder, `report` hears why.

    Counting the votes reads all the gold. A `recent` coder may lack the last minutes' votes, and saves that.
    """
    from medlabel.learning.coder.nearest import Coder
    from medlabel.learning.encoder import EncoderMissing, load_encoder

    try:
        encoder = load_encoder()
    except EncoderMissing as missing:
        report(f"Phrases are coded by their spelling alone, which is less accurate. {missing}")
        encoder = None
    basis = vocabulary_stamp(project), encoder
    last = next((kept for kept in _kept if kept.basis == basis), None)
    if last and recent and time.monotonic() - last.counted < _RECENT_SECONDS:
        return last.coder
    phrases = votes, lay = project_phrases(project)
    coder = last.coder if last and last.phrases == phrases else Coder(votes, encoder, project_cache(project.pk), lay)
    _kept[:] = [_Kept(basis, phrases, coder, time.monotonic())]
    return coder


def chosen_coder(project: Project, report: Callable[[str], None], kind: str = "", encoder: str = "") -> "Coder":
    """Return the coder of that kind, by default the project's. BERT may train for minutes, so requests never use it."""
    if (kind or project.coder) != Project.Coder.BERT:
        return project_coder(project, report)
    require_extra("Coding concepts with BERT")
    from medlabel.learning.coder.fine_tuned import FineTunedCoder

    votes, lay = project_phrases(project)
    return FineTunedCoder(votes, encoder, project_cache(project.pk), lay)


def code_texts(project: Project, texts: Sequence[str], coder: "Coder | None" = None) -> list[Coded]:
    """Return the best guess for each text, however unsure. A blank text gets no code."""
    coder, phrases = coder or project_coder(project), [phrase_of(text) for text in texts]
    worded = [phrase for phrase in phrases if phrase]
    guesses = {"": ("", 0.0)} | dict(zip(worded, coder.guess(worded), strict=True))
    names = concept_names(project, {code for code, _ in guesses.values()})
    found = (guesses[phrase] for phrase in phrases)
    return [Coded(text, code, names.get(code, ""), sure) for text, (code, sure) in zip(texts, found, strict=True)]


def statement_phrase(text: str, statement: Statement) -> str:
    """Return the phrase by which a statement gets its concept, or nothing if it needs none."""
    return "" if statement.code or statement.overall else phrase_of(text[statement.start : statement.end])


def code_records(project: Project, posts: Sequence[R]) -> list[R]:
    """Code the symptoms, side effects and statements of any posts, where sure, and store nothing."""
    marked = [(post.text, post.spans or []) for post in posts]
    stated = {statement_phrase(post.text, each) for post in posts for each in post.statements or ()}
    phrases = (uncoded_phrases(marked) | stated) - {""}
    codes = stored_codes(project, phrases)
    if new := sorted(phrases - codes.keys()):
        guesses = zip(new, project_coder(project).guess(new), strict=True)
        codes |= {phrase: guess.code for phrase, guess in guesses if guess.confidence >= Coding.SURE}
    spans, names = with_codes(project, marked, codes)
    names |= concept_names(project, set(codes.values()))

    def coded(text: str, statement: Statement) -> Statement:
        code = codes.get(statement_phrase(text, statement))
        return replace(statement, code=code, name=names.get(code, "")) if code else statement

    return [
        replace(
            post,
            spans=post.spans and own,
            statements=post.statements and [coded(post.text, each) for each in post.statements],
            names=names,
        )
        for post, own in zip(posts, spans, strict=True)
    ]
