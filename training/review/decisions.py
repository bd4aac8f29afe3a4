"""Deciding on terms and sentences.

A decision replaces the one before, which stays in the item's history, and "waiting" undoes it. One that names an
earlier version of the item than the stored one is refused, unless it only repeats what stands.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotate.dictionaries.changes import add_terms, withdraw_terms
from annotate.gold import announce
from annotate.locks import lock_project
from annotate.models import Member, Project
from medlabel.errors import UserError, stale_write
from medlabel.text.dictionary import normalise
from medlabel.text.spans import ACCEPTED, DRAWN, Span, checked
from training.review.models import Decision, Item, Outcome, PastDecision, ReviewSentence, ReviewTerm
from training.review.queue import approved_in_dictionary, visible_sentences, visible_terms

AnyItem = TypeVar("AnyItem", ReviewTerm, ReviewSentence)
Versions = Mapping[int, int]  # by item, the version that the person saw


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
    project: Project,
    ids: Collection[int],
    status: str,
    label: str = "",
    member: Member | None = None,
    versions: Versions | None = None,
) -> list[ReviewTerm]:
    """With a label, approval moves the terms to that class."""
    if label and status != Decision.APPROVED:
        raise UserError("Only an approved term can move to another class.")
    lock_project(project.pk)
    terms, by = _fetch(visible_terms(project, member), ids, "term"), member.name if member else ""
    labels = {term.pk: (label or term.label) if status == Decision.APPROVED else "" for term in terms}
    if unknown := set(labels.values()) - {"", *project.classes}:
        raise UserError(f"“{min(unknown)}” is not a class of this project. Use one of {', '.join(project.classes)}.")
    listed = approved_in_dictionary(project, terms)

    def stands(term: ReviewTerm) -> bool:
        """A term that has left its dictionary since can be approved again, but not by a late repeat."""
        lapsed = status == Decision.APPROVED and term.pk not in listed and not _is_stale(term, versions)
        return (term.status, term.approved_label) == (status, labels[term.pk]) and not lapsed

    changing = _changing(terms, versions, stands)
    _take_out(project, changing, by)
    for term in changing:
        term.status, term.approved_label = status, labels[term.pk]
    _put_in(project, [term for term in changing if term.approved_label], by)
    _store(project, changing, ["approved_label", "added"], by)
    return terms


@transaction.atomic
def decide_sentences(
    project: Project, ids: Collection[int], status: str, member: Member | None = None, versions: Versions | None = None
) -> list[ReviewSentence]:
    """Accepting stores the spans that were flagged."""
    if status == Outcome.CORRECTED:
        raise UserError("A correction needs its spans. Send them to the sentence's own address.")
    lock_project(project.pk)
    sentences = _fetch(visible_sentences(project, member), ids, "sentence")
    changing = _changing(sentences, versions, lambda sentence: sentence.status == status)
    for sentence in changing:
        shown = [replace(span, origin=ACCEPTED, confidence=1.0) for span in sentence.spans]
        sentence.status, sentence.final_spans = status, shown if status == Outcome.ACCEPTED else None
    _store(project, changing, ["final_spans"], member.name if member else "")
    return sentences


@transaction.atomic
def correct_sentence(
    project: Project, pk: int, spans: Iterable[Span], member: Member | None = None, version: int | None = None
) -> ReviewSentence:
    """Store other spans than those flagged. Their offsets count from the start of the sentence."""
    lock_project(project.pk)
    (sentence,) = _fetch(visible_sentences(project, member), [pk], "sentence")
    text, shown = sentence.post.text[sentence.start : sentence.end], {span.mark for span in sentence.spans}
    places = [
        (span.start + sentence.start, span.end + sentence.start, span.label)
        for span in checked(text, spans, list(dict.fromkeys([*project.classes, *sentence.covers])))
    ]
    stands = sentence.final_spans is not None and {span.mark for span in sentence.final_spans} == set(places)
    if _changing([sentence], None if version is None else {pk: version}, lambda _: stands):
        sentence.status = Outcome.ACCEPTED if set(places) == shown else Outcome.CORRECTED
        sentence.final_spans = [Span(*place, ACCEPTED if place in shown else DRAWN) for place in places]
        # The editor hides a class that is switched off, so the correction does not say that the sentence has none.
        offered = {*project.classes, *(span.label for span in sentence.final_spans)}
        sentence.covers = [label for label in sentence.covers if label in offered]
        _store(project, [sentence], ["final_spans", "covers"], member.name if member else "")
    return sentence


def _fetch(items: QuerySet[AnyItem], ids: Collection[int], noun: str) -> list[AnyItem]:
    found = list(items.filter(pk__in=ids).order_by("pk"))
    if missing := set(ids) - {item.pk for item in found}:
        raise UserError(f"The review queue has no {noun} {min(missing)}. Nothing was changed.")
    return found


def _is_stale(item: Item, versions: Versions | None) -> bool:
    return (versions or {}).get(item.pk, item.version) != item.version


def _changing(items: list[AnyItem], versions: Versions | None, stands: Callable[[AnyItem], bool]) -> list[AnyItem]:
    """Return the items that the decision changes. If one of them has changed since it was seen, refuse them all."""
    changing = [item for item in items if not stands(item)]
    for item in changing:
        if _is_stale(item, versions):
            name = f"“{item.term}”" if isinstance(item, ReviewTerm) else f"sentence {item.pk}"
            what = item.history.filter(version=item.version).first() or "proposed anew by a run"
            raise stale_write(f"{name} was {what}")
    return changing


def _store(project: Project, items: list[AnyItem], fields: list[str], by: str) -> None:
    now, history = timezone.now(), []
    for item in items:
        item.decided, item.decided_by = (None, "") if item.status == Decision.WAITING else (now, by)
        item.version += 1
        item.save(update_fields=["status", "decided", "decided_by", "version", *fields])
        past = PastDecision(version=item.version, status=item.status, by=by, created=now)
        if isinstance(item, ReviewTerm):
            past.term, past.label = item, item.approved_label
        else:
            past.sentence, past.spans = item, item.final_spans
        history.append(past)
    if history:
        PastDecision.objects.bulk_create(history)
        announce(project.pk, [])  # it changes no post's labels


def _take_out(project: Project, terms: Sequence[ReviewTerm], by: str) -> None:
    """Undo what earlier approvals added, unless another approval of the same term and class still stands."""
    others = ReviewTerm.objects.filter(project=project).exclude(pk__in=[term.pk for term in terms])
    by_label = defaultdict(list)
    for term in terms:
        if term.added and not others.filter(term=term.term, approved_label=term.approved_label).update(added=True):
            by_label[term.approved_label].append(term.term)
        term.added = False
    for label, texts in by_label.items():
        withdraw_terms(project, label, texts, by or "review")


def _put_in(project: Project, terms: Sequence[ReviewTerm], by: str) -> None:
    for label in {term.approved_label for term in terms}:
        own = [term for term in terms if term.approved_label == label]
        added = set(add_terms(project, label, [term.term for term in own], "review", by))
        for term in own:
            term.added = term.term in added
