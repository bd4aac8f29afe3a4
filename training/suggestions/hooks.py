from typing import Any

from django.dispatch import Signal, receiver

from annotate.gold import labels_changed
from annotate.jobs.kinds import JobKind, Queue
from annotate.jobs.queue import cancel_job, schedule_job
from annotate.models import Job, Project

UPDATE = JobKind(
    "retrain", "Retraining", Queue.MODELS, "training.suggestions.updating.update", "training.suggestions.updating.ended"
)
SUGGEST = JobKind("suggest", "Writing suggestions", Queue.MODELS, "training.suggestions.updating.suggest")
# It trains several models, so it takes the queue of work that can wait.
CHECK = JobKind("check", "Checking the labels", Queue.EXPERIMENTS, "training.suggestions.checking.check")

# Sent with `project_id` when a pass has changed what the model says of some posts.
suggestions_changed = Signal()

PAUSE_SECONDS = 3


def schedule_update(project_id: int) -> None:
    schedule_job(project_id, UPDATE, PAUSE_SECONDS)


def stop_updates(project: Project) -> None:
    """Stop live retraining that is under way. From here on none of its writes goes through."""
    for job in Job.objects.filter(project=project, kind=UPDATE.name, status=Job.Status.RUNNING, cancelling=False):
        cancel_job(job)


@receiver(labels_changed)
def on_labels_changed(project_id: int, **kwargs: Any) -> None:
    schedule_update(project_id)
