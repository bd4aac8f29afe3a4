"""What the queue holds, the most useful first. Without a member, as in commands, nothing is hidden."""

from django.db.models import Exists, F, OuterRef, Prefetch, Q, QuerySet

from annotate.blind import hidden_from
from annotate.models import Member, Post, Project
from training.review.models import Decision, Outcome, ReviewSentence, ReviewTerm, Use


def terms_in(project: Project, member: Member | None = None, decided: bool = False) -> QuerySet[ReviewTerm]:
    uses = Use.objects.annotate(post_text=F("post__text")).filter(post__held_out=False).order_by("pk")
    shown = uses.exclude(hidden_from(member, "post__")) if member else uses
    terms = ReviewTerm.objects.filter(project=project).prefetch_related(Prefetch("uses", shown))
    if decided:
        return terms.exclude(status=Decision.WAITING).order_by("-decided", "pk")
    return terms.filter(status=Decision.WAITING, label__in=project.classes).order_by("-usefulness", "pk")


def visible_sentences(project: Project, member: Member | None = None) -> QuerySet[ReviewSentence]:
    sentences = ReviewSentence.objects.filter(project=project).annotate(post_text=F("post__text"))
    return sentences.exclude(hidden_from(member, "post__")) if member else sentences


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
    return terms_in(member.project).count() + sentences_in(member.project, member).count()
