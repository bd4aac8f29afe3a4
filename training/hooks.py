"""What training does when `annotate` says that something has changed, or asks for suggestions."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from django.db.models import Q, QuerySet
from django.db.models.signals import post_save
from django.dispatch import receiver

from annotate.checks import checks_changed
from annotate.gold import labels_changed
from annotate.jobs.queue import schedule_job
from annotate.models import Blob, Post, Project, ProposedTerm
from annotate.projects.classes import forget_class
from annotate.signals import class_deleted, deleting_class, erasing_post, seeking_work
from annotate.suggestions import suggestions_needed, suggestions_wanted
from medlabel.errors import UserError
from medlabel.text.dictionary import Dictionaries
from training.jobs import PAUSE_SECONDS, SCORE, schedule_retraining, schedule_suggestions
from training.readers.models import LanguageModelReading
from training.registry.files import loose_files
from training.registry.store import make_current, models_of, readers_of
from training.review.models import Decision, PastDecision, ReviewSentence, ReviewTerm, Use
from training.suggestions.parts import Concepts, EditorSpans, Part, Spans, Statements
from training.suggestions.store import stale_posts
from training.tagging_process import TAGGING_PROCESS

_PROPOSED_USEFULNESS = 1e9  # a person took the trouble to ask, so theirs come first

_PATIENCE_SECONDS = 1  # of someone who opens a post while the tagging process serves an export


@receiver(erasing_post)
def drop_models_that_saw_it(project: Project, post: Post, **kwargs: Any) -> None:
    """A model's features and its page quote words from the posts, labelled or not. Live retraining makes a new one."""
    loose_files(project.pk).delete()
    Blob.objects.filter(Q(model__last_post__gte=post.pk) | Q(reader__last_post__gte=post.pk), project=project).delete()
    for own in models_of(project), readers_of(project):
        if not own.filter(current=True).exists() and (latest := own.filter(set_aside=False).first()):
            make_current(latest)


@receiver(post_save, sender=ProposedTerm)
def queue_proposal(instance: ProposedTerm, raw: bool, **kwargs: Any) -> None:
    """Put an annotator's term in the queue, unless it has been decided on."""
    if raw:  # a backup is being restored, queue and all
        return
    term, _ = ReviewTerm.objects.get_or_create(project=instance.project, term=instance.text, label=instance.label)
    if term.status == Decision.WAITING:
        term.proposed_by, term.usefulness = instance.annotator, _PROPOSED_USEFULNESS
        term.save(update_fields=["proposed_by", "usefulness"])
        start, end = _first_use(instance)
        Use.objects.create(term=term, post=instance.post, start=start, end=end)


def _first_use(proposal: ProposedTerm) -> tuple[int, int]:
    """A span can cut a word, and then only the post is known."""
    found = Dictionaries({"term": frozenset([proposal.text])}).label(proposal.post.text)
    return found[0].edges if found else (0, 0)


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


@receiver(class_deleted)
def forget_what_models_said(project: Project, code: str, **kwargs: Any) -> None:
    for model in ReviewSentence, LanguageModelReading:
        forget_class(model.objects.filter(project=project), code, "covers", "spans")


@receiver(labels_changed)
def on_labels_changed(project_id: int, post_ids: Sequence[int] | None = None, **kwargs: Any) -> None:
    schedule_retraining(project_id)
    schedule_suggestions(project_id)
    if post_ids is None:  # there may be new posts
        schedule_job(project_id, SCORE, PAUSE_SECONDS)


@receiver(checks_changed)
def on_checks_changed(project_id: int, **kwargs: Any) -> None:
    schedule_retraining(project_id)


@receiver(suggestions_wanted)
def on_suggestions_wanted(project_id: int, everywhere: bool, **kwargs: Any) -> None:
    schedule_suggestions(project_id, everywhere)


@receiver(suggestions_needed)
def on_suggestions_needed(
    project: Project, post_ids: Sequence[int], spans: bool, statements: bool, required: bool, **kwargs: Any
) -> None:
    # An export needs what the model itself says, which `tag` would say too.
    parts: list[type[Part]] = [*[Spans if required else EditorSpans] * spans, *[Statements] * statements, Concepts]
    if required and spans:
        parts.append(Spans)  # again, for any post that the editor has had tagged while the other parts were made
    # Someone who opens a post does not wait for concept guesses alone.
    if any(stale_posts(part(project), post_ids) for part in (parts if required else parts[:-1])):
        wanted, patience = [(part, list(post_ids)) for part in parts], None if required else _PATIENCE_SECONDS
        with suppress(*[] if required else [UserError]):
            TAGGING_PROCESS.call("training.suggestions.store.refresh_posts", project.pk, wanted, patience)
