from typing import Any

from django.db.models import Q, QuerySet
from django.db.models.signals import post_save
from django.dispatch import receiver

from annotate.labelling.models import ProposedTerm
from annotate.models import Post, Project
from annotate.signals import deleting_class, erasing_post, seeking_work
from medlabel.text.tokens import tokenise, words
from training.review.models import Decision, PastDecision, ReviewSentence, ReviewTerm, Use

_PROPOSED_USEFULNESS = 1e9  # a person took the trouble to ask, so theirs come first


@receiver(post_save, sender=ProposedTerm)
def queue_proposal(instance: ProposedTerm, raw: bool, **kwargs: Any) -> None:
    """Put an annotator's term in the queue, unless it has been decided on."""
    if raw:  # a backup is being restored, queue and all
        return
    term, _ = ReviewTerm.objects.get_or_create(project=instance.project, term=instance.text, label=instance.label)
    if term.status == Decision.WAITING:
        term.proposed_by, term.usefulness = instance.annotator, _PROPOSED_USEFULNESS
        term.save(update_fields=["proposed_by", "usefulness"])
        Use.objects.bulk_create(Use(term=term, post=instance.post, start=a, end=b) for a, b in _places(instance)[:1])


def _places(proposal: ProposedTerm) -> list[tuple[int, int]]:
    tokens, wanted = tokenise(proposal.post.text), proposal.text.split(" ")
    folded = words(proposal.post.text, tokens)
    firsts = [at for at in range(len(tokens)) if folded[at : at + len(wanted)] == wanted]
    # A span can cut a word, and then only the post is known.
    return [(tokens[at][0], tokens[at + len(wanted) - 1][1]) for at in firsts] or [(0, 0)]


@receiver(erasing_post)
def drop_its_terms(project: Project, post: Post, **kwargs: Any) -> None:
    """A term goes unless it is known to stand in another post. Its uses and sentences go with the post itself."""
    elsewhere = Use.objects.filter(term__project=project).exclude(post=post).values("term")
    terms = ReviewTerm.objects.filter(project=project, uses__post=post).exclude(pk__in=elsewhere)
    ReviewSentence.objects.filter(project=project, term__in=terms.values("term")).update(term="", why="")
    terms.delete()


@receiver(seeking_work)
def posts_with_reviewed_sentences(project_id: int, **kwargs: Any) -> QuerySet:
    return ReviewSentence.objects.filter(project=project_id, version__gt=0).values("post")


@receiver(deleting_class)
def has_decisions_in_class(project: Project, code: str, **kwargs: Any) -> bool:
    history = PastDecision.objects.filter(Q(term__project=project) | Q(sentence__project=project))
    decided = history.values_list("label", "spans").iterator()
    return any(label == code or any(span.label == code for span in spans or ()) for label, spans in decided)
