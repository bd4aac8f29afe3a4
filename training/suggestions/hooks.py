"""Hearing of new labels, and of posts whose suggestions somebody needs."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from django.dispatch import receiver

from annotate.checks.store import checks_changed
from annotate.gold import labels_changed
from annotate.jobs.queue import schedule_job
from annotate.models import Project
from annotate.suggestions import suggestions_needed, suggestions_wanted
from medlabel.errors import UserError
from training.jobs import PAUSE_SECONDS, SCORE, schedule_retraining, schedule_suggestions
from training.suggestions.parts import Concepts, EditorSpans, Part, Spans, Statements
from training.suggestions.store import stale_posts
from training.tagging_process import TAGGING_PROCESS

_PATIENCE_SECONDS = 1  # of someone who opens a post while the tagging process serves an export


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
    # Someone who opens a post does not wait for concept guesses alone.
    if any(stale_posts(part(project), post_ids) for part in (parts if required else parts[:-1])):
        wanted, patience = [(part, list(post_ids)) for part in parts], None if required else _PATIENCE_SECONDS
        with suppress(*[] if required else [UserError]):
            TAGGING_PROCESS.call("training.suggestions.store.refresh_posts", project.pk, wanted, patience)
