"""The kinds of job that train models and write what they say.

Those that follow people's work by themselves have a share of a core, so that labelling costs the same in any project.
"""

from datetime import timedelta

from annotate.jobs.kinds import JobKind, Queue
from annotate.jobs.queue import schedule_job

_DROP_LOOSE_FILES = "training.registry.files.drop_loose_files"

RUN = JobKind("run", "Training", Queue.MODELS, "training.runs.run.step", "training.runs.start.run_ended")
RETRAIN = JobKind("retrain", "Retraining", Queue.LIVE, "training.runs.retrain.retrain", _DROP_LOOSE_FILES, share=0.025)
RETRAIN_READER = JobKind(
    "reader",
    "Retraining the reader",
    Queue.LIVE,
    "training.runs.retrain.retrain_reader",
    _DROP_LOOSE_FILES,
    share=0.005,
)
CHECK = JobKind("check", "Checking the labels", Queue.MODELS, "training.runs.label_check.check", share=0.005)

AHEAD = JobKind("ahead", "Suggesting for the next posts", Queue.LIVE, "training.suggestions.jobs.suggest_ahead")
SUGGEST = JobKind("suggest", "Writing suggestions", Queue.LIVE, "training.suggestions.jobs.suggest_everywhere")
SCORE = JobKind(
    "score", "Scoring posts for side effects", Queue.LIVE, "training.suggestions.jobs.score_more", share=0.01
)

EXPERIMENT = JobKind("experiment", "Experiment", Queue.EXPERIMENTS, "training.experiments.cells.next_cell")
LANGUAGE_MODEL = JobKind(
    "language_model",
    "Reading with the language model",
    Queue.LANGUAGE_MODEL,
    "training.language_model.job.read_posts",
    "training.language_model.start.reading_ended",
)
RESCORE = JobKind(
    "rescore", "Scoring the language model", Queue.LIVE, "training.language_model.rescoring.score_again", share=0.005
)

PAUSE_SECONDS = 3  # so that a burst of changes makes one job
REPEAT_WITHIN = timedelta(seconds=5)  # an equal request this soon after another is a repeat of it


def schedule_retraining(project_id: int) -> None:
    schedule_job(project_id, RETRAIN, PAUSE_SECONDS)


def schedule_suggestions(project_id: int, everywhere: bool = False) -> None:
    """Have the posts that will be served next tagged, and with `everywhere` all the others after them."""
    schedule_job(project_id, AHEAD, 0.5)
    if everywhere:
        schedule_job(project_id, SUGGEST, 1)
