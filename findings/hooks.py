from typing import Any

from django.dispatch import receiver

from annotate.concepts.changes import codes_changed
from annotate.gold import labels_changed
from annotate.jobs.kinds import JobKind, Queue
from annotate.jobs.queue import schedule_job
from annotate.models import Project
from annotate.projects.hooks import erasing_post
from training.suggestions.hooks import suggestions_changed

UPDATE = JobKind("findings", "Updating the findings", Queue.FINDINGS, "findings.updating.update")

# While people label, every save changes the findings a little, and the next save matters more than they do.
_AFTER_LABELS, _SOON = 30, 5


@receiver(labels_changed)
def on_labels_changed(project_id: int, **kwargs: Any) -> None:
    schedule_job(project_id, UPDATE, _AFTER_LABELS)


@receiver(erasing_post)
def on_erasing_post(project: Project, **kwargs: Any) -> None:
    """Its reading goes with it, and so may a name that other readings share."""
    schedule_job(project.pk, UPDATE, _SOON)


@receiver([codes_changed, suggestions_changed])
def on_codes_or_model_changed(project_id: int, **kwargs: Any) -> None:
    schedule_job(project_id, UPDATE, _SOON)
