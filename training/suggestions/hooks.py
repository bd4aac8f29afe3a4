from typing import Any

from django.dispatch import Signal, receiver

from annotate.gold import labels_changed
from annotate.jobs.queue import schedule_job
from annotate.models import Suggestion
from training.jobs import SCORE, schedule_retraining
from training.registry.models import TrainedModel

# Sent with `project_id` when a pass has changed what the model says of some posts.
suggestions_changed = Signal()


@receiver(labels_changed)
def on_labels_changed(project_id: int, **kwargs: Any) -> None:
    schedule_retraining(project_id)


@receiver(suggestions_changed)
def on_suggestions_changed(project_id: int, **kwargs: Any) -> None:
    filtering = TrainedModel.objects.filter(project=project_id, current=True).exclude(filter_file=None)
    if filtering.exists() or Suggestion.objects.filter(project=project_id, side_effect__isnull=False).exists():
        schedule_job(project_id, SCORE, 0)
