"""Coding a project's phrases, from its vocabulary and from what its people have coded."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from annotate.concepts.lookup import (
    concept_names,
    extra_concepts,
    imported_vocabulary,
    phrase_codes,
    uncoded_phrases,
    with_codes,
)
from annotate.models import Coding, Post, Project
from medlabel.home import project_cache
from medlabel.learning.neural.choices import require_extra
from medlabel.text.spans import MODEL, Span
from medlabel.text.vocabulary import Votes, phrase_of, phrase_of_name, starter_vocabulary

if TYPE_CHECKING:
    from medlabel.learning.coder.nearest import Coder

_DECISION_VOTES = 1_000_000  # a decision overrules any list


class Coded(NamedTuple):
    text: str
    code: str
    name: str
    confidence: float


def vocabulary_names(project: Project) -> dict[str, str]:
    """Return the name of every concept in use, by code."""
    decided = set(Coding.objects.filter(project=project).values_list("decision", flat=True).distinct())
    vocabulary = imported_vocabulary(project).names or starter_vocabulary().names
    return concept_names(project, decided) | extra_concepts(project) | vocabulary


def project_votes(project: Project) -> Votes:
    """Count, for each phrase and code, the vocabulary's rows, the spans that people coded and the decisions."""
    names = vocabulary_names(project)
    votes: Votes = Counter(starter_vocabulary().votes)
    votes.update(imported_vocabulary(project).votes)
    # A name has one vote, and no second where a row already gives it.
    votes |= Counter((phrase_of_name(name), code) for code, name in names.items())
    for text, gold in Post.objects.filter(project=project).gold().values_list("text", "gold").iterator():
        coded = (span for span in gold if span.code and span.origin != MODEL)
        votes.update((phrase_of(text[span.start : span.end]), span.code) for span in coded)
    for phrase, code in Coding.objects.filter(project=project).exclude(decision="").values_list("phrase", "decision"):
        votes[phrase, code] += _DECISION_VOTES
    return Counter({(phrase, code): count for (phrase, code), count in votes.items() if phrase and code in names})


def project_coder(
    project: Project, report: Callable[[str], None] = lambda notice: None, recent: bool = False
) -> "Coder":
    """Return the project's coder. If it has to do without the encoder, `report` hears why."""
    from medlabel.learning.encoder import EncoderMissing, load_encoder

    try:
        encoder = load_encoder()
    except EncoderMissing as missing:
        report(f"Phrases are coded by their spelling alone, which is less accurate. {missing}")
        encoder = None
    return _coder(project.pk, frozenset(project_votes(project).items()), encoder)


def chosen_coder(project: Project, report: Callable[[str], None], kind: str = "", encoder: str = "") -> "Coder":
    """Return the coder of that kind, by default the project's. BERT may train for minutes, so requests never use it."""
    if (kind or project.coder) != Project.Coder.BERT:
        return project_coder(project, report)
    require_extra("Coding concepts with BERT")
    from medlabel.learning.coder.fine_tuned import FineTunedCoder

    return FineTunedCoder(project_votes(project), encoder, project_cache(project.pk))


@lru_cache(maxsize=1)
def _coder(project_id: int, votes: frozenset, encoder: object) -> "Coder":
    from medlabel.learning.coder.nearest import Coder

    return Coder(Counter(dict(votes)), encoder, project_cache(project_id))  # type: ignore[arg-type]


def code_texts(project: Project, texts: Sequence[str], coder: "Coder | None" = None) -> list[Coded]:
    """Return the best guess for each text, however unsure. A blank text gets no code."""
    coder, phrases = coder or project_coder(project), [phrase_of(text) for text in texts]
    worded = [phrase for phrase in phrases if phrase]
    guesses = {"": ("", 0.0)} | dict(zip(worded, coder.guess(worded), strict=True))
    names = concept_names(project, {code for code, _ in guesses.values()})
    found = (guesses[phrase] for phrase in phrases)
    return [Coded(text, code, names.get(code, ""), sure) for text, (code, sure) in zip(texts, found, strict=True)]


def code_spans(
    project: Project, posts: Sequence[tuple[str, Sequence[Span]]], coder: "Coder | None" = None
) -> tuple[list[list[Span]], dict[str, str]]:
    """Code the symptoms and side effects of any texts, where sure, and store nothing. Return spans and names."""
    phrases = uncoded_phrases(posts)
    codes = phrase_codes(project, phrases)
    if new := sorted(phrases - codes.keys()):
        guesses = zip(new, (coder or project_coder(project)).guess(new), strict=True)
        codes |= {phrase: guess.code for phrase, guess in guesses if guess.confidence >= Coding.SURE}
    return with_codes(project, posts, codes)
