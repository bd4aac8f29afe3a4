"""People's decisions on phrases, and what follows when they or a vocabulary change.

One decision codes every occurrence, whatever vocabulary comes or goes.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

from django.db import transaction
from django.db.models import Max, QuerySet, TextField
from django.db.models.functions import Cast
from django.dispatch import Signal

from annotate.blind import hidden_from
from annotate.concepts.lookup import concept_names, search_concepts
from annotate.locks import lock_project
from annotate.models import Annotation, Coding, Concept, Member, PhraseChange, Post, Project, StatementCheck
from medlabel.errors import UserError, stale_write
from medlabel.text.vocabulary import phrase_of

MIN_POSTS = 2

# Sent with `project_id` once a phrase's decision or the vocabulary has changed. `phrases` is None for the vocabulary.
codes_changed = Signal()


@dataclass(frozen=True)
class Phrase:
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
    version: int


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
    versions = phrase_versions(member.project, [row.phrase for row in rows])
    texts = dict(posts.values_list("pk", "text"))
    return [
        Phrase(
            *(row.pk, row.phrase, row.posts, row.guess, names.get(row.guess, ""), row.confidence),
            *(row.decision, names.get(row.decision, ""), row.decided_by),
            example=_around(texts.get(row.example_id or 0, ""), row.phrase),
            version=versions[row.phrase],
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


def find_phrase(project: Project, pk: int) -> str:
    phrase = Coding.objects.filter(project=project, pk=pk).values_list("phrase", flat=True).first()
    if phrase is None:
        raise UserError("That phrase is no longer in the queue.")
    return phrase


def phrase_history(project: Project) -> QuerySet[PhraseChange]:
    return PhraseChange.objects.filter(project=project).order_by("-pk")


def phrase_versions(project: Project, phrases: Collection[str]) -> dict[str, int]:
    """Return the version of each phrase, to send back with a decision. It is 0 until someone has decided."""
    changes = PhraseChange.objects.filter(project=project, phrase__in={phrase_of(phrase) for phrase in phrases})
    last = dict(changes.values_list("phrase").annotate(Max("pk")))
    return {phrase: last.get(phrase_of(phrase), 0) for phrase in phrases}


def recode_phrase(project: Project, words: str, concept: str, by: str, version: int | None = None) -> int:
    """Give every occurrence of a phrase a concept, by code or name, and return the phrase's new version.

    With no concept it stays uncoded, and is not offered again. A span that has a code of its own keeps it.
    """
    code = concept_code(project, concept) if concept.strip() else ""
    name = concept_names(project, [code]).get(code, "")
    return _decide(PhraseChange(project=project, phrase=phrase_of(words), code=code, name=name, by=by), version)


def undo_recode(project: Project, words: str, by: str, version: int | None = None) -> int:
    """Let the coder guess the phrase again, and return its new version."""
    return _decide(PhraseChange(project=project, phrase=phrase_of(words), undo=True, by=by), version)


@transaction.atomic
def _decide(change: PhraseChange, version: int | None) -> int:
    project, phrase = change.project, change.phrase
    if not phrase:
        raise UserError("A phrase needs at least one word.")
    lock_project(project.pk)
    last = phrase_history(project).filter(phrase=phrase).first() or PhraseChange(pk=0, undo=True)
    if (last.code, last.undo) == (change.code, change.undo):
        return last.pk
    if version is not None and last.pk and version != last.pk:
        raise stale_write(last)
    change.save()
    coding, _ = Coding.objects.get_or_create(project=project, phrase=phrase)
    coding.decision, coding.decided_by = change.code, "" if change.undo else change.by
    coding.decided, coding.example = None if change.undo else change.created, None
    coding.save()
    if last.code:
        drop_unused_concepts(project, [last.code])
    announce_codes(project.pk, [phrase])
    return change.pk


def announce_codes(project_id: int, phrases: Sequence[str] | None = None) -> None:
    if phrases is None:
        Coding.objects.filter(project=project_id, decided=None).delete()
    transaction.on_commit(partial(codes_changed.send, Coding, project_id=project_id, phrases=phrases), robust=True)


def codes_in_use(project: Project) -> set[str]:
    """Return the codes that stand in an annotation, a draft, a check or a phrase's decision."""
    used = set(Coding.objects.filter(project=project).values_list("decision", flat=True).distinct())
    for field in ("spans", "draft", "statements", "draft_statements"):
        for labels in _coded(Annotation.objects.filter(project=project), field).iterator():
            used.update(label.code for label in labels)
    used.update(each.code for each in _coded(StatementCheck.objects.filter(project=project, undone_by=""), "right"))
    return used - {""}


def _coded(rows: QuerySet, field: str) -> QuerySet:
    with_code = rows.alias(written=Cast(field, TextField())).filter(written__regex=r'"code": ?"[^"]')
    return with_code.values_list(field, flat=True)


def drop_unused_concepts(project: Project, codes: Collection[str] | None = None) -> None:
    """Forget the concepts that outlived their import, once nothing is coded with them."""
    kept = Concept.objects.filter(project=project, cause=None)
    candidates = set((kept if codes is None else kept.filter(code__in=codes)).values_list("code", flat=True))
    if candidates:
        kept.filter(code__in=candidates - codes_in_use(project)).delete()
