"""What the queue holds, the most useful first.

Nothing is shown that would tell a member how a post is labelled while she may yet label it blind. A command has no
member, and shows nothing of any post that is still blind.
"""

from collections.abc import Sequence

from django.db.models import Exists, F, OuterRef, Prefetch, Q, QuerySet

from annotate.blind import hidden_from, still_blind
from annotate.dictionaries.store import held_terms
from annotate.models import Member, Post, Project
from training.review.models import Decision, Outcome, ReviewSentence, ReviewTerm, Use


def _blind(project: Project, member: Member | None) -> Q:
    return hidden_from(member, "post__") if member else still_blind(project.pk, "post__")


def visible_terms(project: Project, member: Member | None = None) -> QuerySet[ReviewTerm]:
    """A term that an annotator proposed says how she labelled the post that it came from."""
    hidden = Use.objects.filter(_blind(project, member), term=OuterRef("pk"))
    return ReviewTerm.objects.filter(Q(proposed_by="") | ~Exists(hidden), project=project)


def terms_in(project: Project, member: Member | None = None, decided: bool = False) -> QuerySet[ReviewTerm]:
    terms = with_uses(visible_terms(project, member), project, member)
    if decided:
        return terms.exclude(status=Decision.WAITING).order_by("-decided", "pk")
    return terms.filter(status=Decision.WAITING, label__in=project.classes).order_by("-usefulness", "pk")


def with_uses(terms: QuerySet[ReviewTerm], project: Project, member: Member | None) -> QuerySet[ReviewTerm]:
    uses = Use.objects.annotate(post_text=F("post__text")).filter(post__held_out=False).order_by("pk")
    return terms.prefetch_related(Prefetch("uses", uses.exclude(_blind(project, member))))


def approved_in_dictionary(project: Project, terms: Sequence[ReviewTerm]) -> set[int]:
    """Return the ids of those that were approved, and that nobody has taken out of their dictionary since."""
    held = {
        label: held_terms(project, label, [term.term for term in terms if term.approved_label == label])
        for label in {term.approved_label for term in terms} - {""}
    }
    return {term.pk for term in terms if term.term in held.get(term.approved_label, ())}


def visible_sentences(project: Project, member: Member | None = None) -> QuerySet[ReviewSentence]:
    sentences = ReviewSentence.objects.filter(project=project).annotate(post_text=F("post__text"))
    return sentences.exclude(_blind(project, member))


def has_gold() -> Exists:
    """Match the sentences whose post, or a duplicate of it, is gold."""
    return Exists(Post.objects.gold().filter(project=OuterRef("project"), digest=OuterRef("post__digest")))


def sentences_in(project: Project, member: Member | None = None, decided: bool = False) -> QuerySet[ReviewSentence]:
    """A sentence stops waiting when its post becomes gold, or when the term that flagged it is rejected or moved."""
    sentences = visible_sentences(project, member)
    if decided:
        return sentences.exclude(status=Outcome.WAITING).order_by("-decided", "pk")
    overruled = ReviewTerm.objects.filter(
        ~Q(status=Decision.WAITING) & ~Q(approved_label=F("label")),
        project=project,
        term=OuterRef("term"),
        label=OuterRef("label"),
    )
    waiting = sentences.filter(~Exists(overruled), status=Outcome.WAITING).exclude(has_gold())
    return waiting.order_by("-usefulness", "pk")


def waiting_count(member: Member) -> int:
    return terms_in(member.project, member).count() + sentences_in(member.project, member).count()
