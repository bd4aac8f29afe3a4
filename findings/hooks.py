"""What the findings do when the other apps say that something has changed."""

from collections.abc import Collection
from typing import Any

from django.dispatch import receiver

from annotate.concepts.changes import codes_changed
from annotate.gold import labels_changed
from annotate.imports.signals import dropping_columns
from annotate.models import Project
from findings.mentions.editions import update_now
from findings.mentions.effects import rename_effects
from findings.mentions.jobs import follow_soon
from findings.mentions.models import ColumnValue
from findings.mentions.refresh import mark_stale
from training.signals import run_finished


@receiver(labels_changed)
def on_labels_changed(project_id: int, post_ids: Collection[int] | None = None, **kwargs: Any) -> None:
    if post_ids is None:
        follow_soon(project_id)
    else:
        mark_stale(post_ids)


@receiver(codes_changed)
def on_codes_changed(project_id: int, phrases: Collection[str] | None = None, **kwargs: Any) -> None:
    if phrases is not None:
        rename_effects(Project.objects.get(pk=project_id), phrases)
    follow_soon(project_id)  # a decision also teaches the coder about other phrases


@receiver(dropping_columns)
def on_dropping_columns(project: Project, columns: Collection[str], **kwargs: Any) -> None:
    ColumnValue.objects.filter(project=project, column__in=columns).delete()


@receiver(run_finished)
def on_run_finished(project_id: int, **kwargs: Any) -> None:
    update_now(Project.objects.get(pk=project_id))
