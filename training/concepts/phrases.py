"""The review queue's unsure phrases. One decision codes every occurrence."""

from collections.abc import Iterable
from typing import NamedTuple

from django.db.models import QuerySet
from django.utils import timezone

from annotate.blind import hidden_from
from annotate.concepts.lookup import concept_names, search_concepts
from annotate.models import Coding, Member, Post, Project
from medlabel.errors import UserError
from medlabel.text.vocabulary import phrase_of
from training.concepts.hooks import codes_changed

MIN_POSTS = 2


class Phrase(NamedTuple):
    id: int
    phrase: str
    posts: int
    guess: str
    guess_name: str
    confidence: float
    decision: str
    decision_name: str
    decided_by: str
    example: str  # the words around one of its uses


def unsure_phrases(project: Project) -> QuerySet[Coding]:
    waiting = Coding.objects.filter(project=project, decided=None, confidence__lt=Coding.SURE, posts__gte=MIN_POSTS)
    return waiting.order_by("-posts", "phrase")


def decided_phrases(project: Project) -> QuerySet[Coding]:
    return Coding.objects.filter(project=project, decided__isnull=False).order_by("-decided", "pk")


def described(member: Member, codings: Iterable[Coding]) -> list[Phrase]:
    rows = list(codings)
    names = concept_names(member.project, {code for row in rows for code in (row.guess, row.decision)})
    posts = Post.objects.filter(pk__in=[row.example_id or 0 for row in rows], held_out=False).exclude(
        hidden_from(member)
    )
    texts = dict(posts.values_list("pk", "text"))
    return [
        Phrase(
            *(row.pk, row.phrase, row.posts, row.guess, names.get(row.guess, ""), row.confidence),
            *(row.decision, names.get(row.decision, ""), row.decided_by),
            example=_around(texts.get(row.example_id or 0, ""), row.phrase),
        )
        for row in rows
    ]


def _around(text: str, phrase: str, reach: int = 80) -> str:
    lower = text.lower()
    at = max(lower.find(phrase if phrase in lower else max(phrase.split(), key=len)), 0)
    start, end = max(at - reach, 0), at + len(phrase) + reach
    return "…" * (start > 0) + text[start:end].strip() + "…" * (end < len(text))


def concept_code(project: Project, typed: str) -> str:
    """Return the code of the concept that a user typed by code or by name."""
    found = search_concepts(project, typed)
    for code, name in sorted(found, key=lambda concept: concept[0] != typed.strip()):
        if code == typed.strip() or phrase_of(name) == phrase_of(typed):
            return code
    hint = f" Did you mean “{found[0][1]}”?" if found else ""
    raise UserError(f"“{typed}” is neither the name nor the code of a concept.{hint}")


def decide(project: Project, pk: int, concept: str, by: str) -> None:
    """Give a phrase a concept, by code or name. With none it stays uncoded, and is not offered again."""
    code = concept_code(project, concept) if concept.strip() else ""
    _change(project, pk, decision=code, decided_by=by, decided=timezone.now(), example=None)


def reopen(project: Project, pk: int) -> None:
    _change(project, pk, decision="", decided_by="", decided=None)


def _change(project: Project, pk: int, **fields: object) -> None:
    if not Coding.objects.filter(project=project, pk=pk).update(**fields):
        raise UserError("That phrase is no longer in the queue.")
    codes_changed.send(Coding, project_id=project.pk)
