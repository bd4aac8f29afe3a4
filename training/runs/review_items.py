"""Putting what a round found in the queue. Nothing is offered twice, or after it was decided."""

from collections.abc import Collection, Sequence

from django.db.models import F, QuerySet

from annotate.bulk import insert_rows
from annotate.dictionaries.store import is_term
from annotate.models import Job, Post
from medlabel.learning.selftraining.settings import Flagged, LearntTerm
from training.review.models import Decision, ReviewSentence, ReviewTerm, Use
from training.runs.models import Round


def offer(
    done: Round, terms: Sequence[LearntTerm], flagged: Sequence[Flagged], covers: Collection[str]
) -> tuple[int, int]:
    """Return how many terms and sentences are new to the queue."""
    places = [*(sentence.place for sentence in flagged), *(place for term in terms for place in term.contexts)]
    # An import can be undone during a round.
    posts = set(Post.objects.filter(pk__in={place.key for place in places}).values_list("pk", flat=True))
    if terms:
        _offer_terms(done, [term for term in terms if is_term(term.term)], posts)
    fields = ["project", "round", "post", "start", "end", "spans", "covers", "why", "term", "label", "usefulness"]
    rows = [
        (done.run.project_id, done.pk, *f.place, f.spans, sorted(covers), f.why, f.term, f.label, f.usefulness)
        for f in flagged
        if f.place.key in posts and (not f.term or is_term(f.term))
    ]
    insert_rows(ReviewSentence, fields, rows, unique=["post", "start"])
    return done.terms.count(), done.sentences.count()


def demote_unconfirmed(run: Job) -> None:
    """Send the waiting terms that this run did not learn again to the back of the queue."""
    learnt = ReviewTerm.objects.filter(project=run.project_id, status=Decision.WAITING, proposed_by="")
    learnt.exclude(run=run).update(usefulness=0)


def _offer_terms(done: Round, terms: Sequence[LearntTerm], posts: Collection[int]) -> None:
    project = done.run.project_id
    stored = ReviewTerm.objects.filter(project=project, term__in=[term.term for term in terms])
    closed = set(stored.exclude(status=Decision.WAITING, proposed_by="").values_list("term", flat=True))
    terms = [term for term in terms if term.term not in closed]
    _withdraw_other_classes(stored, terms)
    figures = ["run", "count", "share", "lower_bound", "usefulness"]
    rows = [
        (project, t.term, t.label, done.pk, done.run_id, t.count, t.share, t.lower_bound, t.usefulness) for t in terms
    ]
    unique = ["project", "term", "label"]
    insert_rows(ReviewTerm, [*unique, "round", *figures], rows, unique=unique, update=figures)
    ids = {(term, label): pk for pk, term, label in stored.values_list("pk", "term", "label")}
    Use.objects.filter(term__in=[ids[term.term, term.label] for term in terms]).delete()
    uses = [(ids[term.term, term.label], *place) for term in terms for place in term.contexts if place.key in posts]
    insert_rows(Use, ["term", "post", "start", "end"], uses)


def _withdraw_other_classes(stored: QuerySet[ReviewTerm], terms: Sequence[LearntTerm]) -> None:
    """A term waits once, under the class that the latest model gives it. Else one rejection would leave it waiting."""
    labels = {term.term: term.label for term in terms}
    for old in stored.filter(term__in=list(labels), status=Decision.WAITING):
        if old.label != (label := labels[old.term]):
            ReviewSentence.objects.filter(project=old.project_id, term=old.term, label=old.label, version=0).delete()
            if not old.version:
                old.delete()
            elif not stored.filter(term=old.term, label=label).exists():  # it has a history, which must stay
                stored.filter(pk=old.pk).update(label=label, version=F("version") + 1)
