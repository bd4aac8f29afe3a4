from typing import Any

from django.dispatch import receiver

from annotate.jobs.kinds import JobKind, Queue
from annotate.jobs.queue import schedule_job
from annotate.models import Suggestion
from training.registry.models import TrainedModel
from training.suggestions.hooks import suggestions_changed

# The encoder reads every post, which takes minutes. So no run waits for it, and it has the least urgent queue.
SCORE = JobKind("score", "Scoring posts for side effects", Queue.EXPERIMENTS, "training.filter.scoring.step")


@receiver(suggestions_changed)
def on_suggestions_changed(project_id: int, **kwargs: Any) -> None:
    filtering = TrainedModel.objects.filter(project=project_id, current=True).exclude(filter_file=None)
    if filtering.exists() or Suggestion.objects.filter(project=project_id, side_effect__isnull=False).exists():
        schedule_job(project_id, SCORE, 0)
