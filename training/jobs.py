"""The kinds of job that train models and write what they say."""

from annotate.jobs.kinds import JobKind, Queue
from annotate.jobs.queue import schedule_job

RUN = JobKind("run", "Training", Queue.MODELS, "training.runs.run.step", "training.runs.start.run_ended")
RETRAIN = JobKind("retrain", "Retraining", Queue.LIVE, "training.runs.retrain.update", "training.runs.retrain.ended")
SUGGEST = JobKind("suggest", "Writing suggestions", Queue.LIVE, "training.runs.retrain.suggest")
CHECK = JobKind("check", "Checking the labels", Queue.MODELS, "training.runs.label_check.check")
SCORE = JobKind("score", "Scoring posts for side effects", Queue.LIVE, "training.suggestions.filter_scores.step")
EXPERIMENT = JobKind("experiment", "Experiment", Queue.EXPERIMENTS, "training.experiments.cells.next_cell")

PAUSE_SECONDS = 3  # so that a burst of changes makes one job


def schedule_retraining(project_id: int) -> None:
    schedule_job(project_id, RETRAIN, PAUSE_SECONDS)
