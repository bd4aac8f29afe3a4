"""Deciding on terms and sentences. Each decision replaces the one before, and "waiting" undoes it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotate.dictionaries.changes import add_terms, withdraw_terms
from annotate.gold import announce
from annotate.models import Member, Project
from medlabel.errors import UserError
from medlabel.text.dictionary import normalise
from medlabel.text.spans import ACCEPTED, DRAWN, Span, checked
from training.registry.store import lock_project
from training.review.models import Decision, Item, Outcome, ReviewSentence, ReviewTerm
from training.review.queue import visible_sentences

AnyItem = TypeVar("AnyItem", bound=Item)


def find_terms(project: Project, typed: Iterable[str], one_class: bool = False) -> list[int]:
    """Return the items of terms as a user types them. Where a term has several, those that wait."""
    ids = []
    for words in typed:
        own = ReviewTerm.objects.filter(project=project, term=normalise(words)).values_list("pk", flat=True)
        found = list(own.filter(status=Decision.WAITING)) or list(own)
        if not found:
            raise UserError(f"“{words}” is not in the review queue. Put a phrase in quotes. Nothing was changed.")
        if one_class and len(found) > 1:
            raise UserError(f"“{words}” is proposed for several classes. Choose one with --label. Nothing was changed.")
        ids += found
    return ids


@transaction.atomic
def decide_terms(
    project: Project, ids: Collection[int], status: str, label: str = "", member: Member | None = None
) -> list[ReviewTerm]:
    """With a label, approval moves the terms to that class."""
    if label and status != Decision.APPROVED:
        raise UserError("Only an approved term can move to another class.")
    if label and label not in project.classes:
        raise UserError(f"“{label}” is not a class of this project. Use one of {', '.join(project.classes)}.")
    lock_project(project)
    terms = _fetch(ReviewTerm.objects.filter(project=project), ids, "term")
    _take_out(project, terms)
    for term in terms:
        term.status, term.approved_label = status, (label or term.label) if status == Decision.APPROVED else ""
    _put_in(project, [term for term in terms if term.approved_label])
    _sign(terms, member, status == Decision.WAITING)
    ReviewTerm.objects.bulk_update(terms, ["status", "approved_label", "added", "decided", "decided_by"])
    announce(project.pk)
    return terms


@transaction.atomic
def decide_sentences(
    project: Project, ids: Collection[int], status: str, member: Member | None = None
) -> list[ReviewSentence]:
    """Accepting stores the spans that were shown."""
    if status == Outcome.CORRECTED:
        raise UserError("A correction needs its spans. Send them to the sentence's own address.")
    sentences = _fetch(visible_sentences(project, member), ids, "sentence")
    for sentence in sentences:
        shown = [replace(span, origin=ACCEPTED, confidence=1.0) for span in sentence.spans]
        sentence.status, sentence.final_spans = status, shown if status == Outcome.ACCEPTED else None
    _store(project, sentences, member)
    return sentences


@transaction.atomic
def correct_sentence(project: Project, pk: int, spans: Iterable[Span], member: Member | None = None) -> ReviewSentence:
    """Store other spans than those shown. Their offsets count from the start of the sentence."""
    (sentence,) = _fetch(visible_sentences(project, member), [pk], "sentence")
    text, shown = sentence.post.text[sentence.start : sentence.end], {span.mark for span in sentence.spans}
    places = [
        (span.start + sentence.start, span.end + sentence.start, span.label)
        for span in checked(text, spans, list(dict.fromkeys([*project.classes, *sentence.covers])))
    ]
    sentence.status = Outcome.ACCEPTED if set(places) == shown else Outcome.CORRECTED
    sentence.final_spans = [Span(*place, ACCEPTED if place in shown else DRAWN) for place in places]
    _store(project, [sentence], member)
    return sentence


def _fetch(items: QuerySet[AnyItem], ids: Collection[int], noun: str) -> list[AnyItem]:
    found = list(items.filter(pk__in=ids).order_by("pk"))
    if missing := set(ids) - {item.pk for item in found}:
        raise UserError(f"The review queue has no {noun} {min(missing)}. Nothing was changed.")
    return found


def _sign(items: Iterable[Item], member: Member | None, undone: bool) -> None:
    now = timezone.now()
    for item in items:
        item.decided, item.decided_by = (None, "") if undone else (now, member.name if member else "")


def _store(project: Project, sentences: Sequence[ReviewSentence], member: Member | None) -> None:
    _sign(sentences, member, all(sentence.status == Outcome.WAITING for sentence in sentences))
    for sentence in sentences:
        sentence.save(update_fields=["status", "final_spans", "decided", "decided_by"])
    announce(project.pk)


def _take_out(project: Project, terms: Sequence[ReviewTerm]) -> None:
    """Undo what earlier approvals added, unless another approval of the same term and class still stands."""
    others = ReviewTerm.objects.filter(project=project).exclude(pk__in=[term.pk for term in terms])
    by_label = defaultdict(list)
    for term in terms:
        if term.added and not others.filter(term=term.term, approved_label=term.approved_label).update(added=True):
            by_label[term.approved_label].append(term.term)
        term.added = False
    for label, texts in by_label.items():
        withdraw_terms(project, label, texts)


def _put_in(project: Project, terms: Sequence[ReviewTerm]) -> None:
    for label in {term.approved_label for term in terms}:
        own = [term for term in terms if term.approved_label == label]
        added = set(add_terms(project, label, [term.term for term in own], "review"))
        for term in own:
            term.added = term.term in added
