"""Live retraining: the job that follows new labels, posts, terms and review decisions.

Most calls find little to do, so the engine is imported only where it is needed.
"""

import time
from typing import Any

from annotate.jobs.queue import schedule_job
from annotate.jobs.work import Work
from annotate.models import Job, Post, Project, Suggestion
from medlabel.errors import Conflict, UserError
from medlabel.home import project_cache
from medlabel.progress import stage
from training.jobs import CHECK, PAUSE_SECONDS, RETRAIN, schedule_retraining
from training.registry.files import drop_loose_files
from training.registry.models import TrainedModel
from training.registry.store import MILESTONE, current_model, models_of, unsuggested
from training.runs.models import LabelCheck
from training.runs.start import BUSY, NO_LABELS, active_check, active_run
from training.training_data import QUICK_POOL, labelled_data, with_pool

FIRST_MODEL_POSTS = 10  # with fewer, the dictionaries suggest better
FIRST_CHECK_POSTS = 20


def update(work: Work) -> dict[str, Any]:
    started, project, asked = time.perf_counter(), work.project, bool(work.params.get("asked"))
    if active_run(project):  # its end schedules another update
        if asked:
            raise Conflict(BUSY)
        return {}
    others = Job.objects.filter(project=project, kind=RETRAIN.name, status=Job.Status.RUNNING, cancelling=False)
    if asked:
        others.exclude(pk=work.job.pk).update(cancelling=True)
    elif others.exclude(pk=work.job.pk).exists():
        schedule_retraining(project.pk)
        return {}
    model = TrainedModel.objects.filter(job=work.job).first() or _retrain(work, asked)
    serving, changed = current_model(project), 0
    if serving and unsuggested(serving).exists():
        changed = _suggest(work, 0.7)
    _keep_check_fresh(project)
    return {"model": model.pk if model else None, "changed": changed, "seconds": time.perf_counter() - started}


def suggest(work: Work) -> dict[str, Any]:
    return {"changed": _suggest(work, 0)}


def _suggest(work: Work, done: float) -> int:
    from training.suggestions.store import write_suggestions

    return write_suggestions(work, stage(lambda share: work.progress(share, "Writing suggestions"), done, 1))


def ended(job: Job) -> None:
    drop_loose_files(job)


def _retrain(work: Work, asked: bool) -> TrainedModel | None:
    project, serving = work.project, current_model(work.project)
    if not asked and (not project.auto_train or (serving and serving.pinned)):
        return None
    taught = labelled_data(project)
    if asked and not taught.has_spans:
        raise UserError(NO_LABELS)
    if not taught.has_spans or not (asked or serving or len(taught.posts) >= FIRST_MODEL_POSTS):
        return None
    if taught.basis == models_of(project).values_list("basis", flat=True).first():
        return None

    from medlabel.learning import model_file
    from medlabel.learning.selftraining.train import Workspace, train_quickly
    from training.runs.filters import filter_for_update
    from training.runs.register import register

    progress = stage(lambda share: work.progress(share, "Learning from the new labels"), 0, 0.7)
    progress(0)
    taught = with_pool(taught, project, QUICK_POOL)
    tagger = train_quickly(taught.data, Workspace(project_cache(project.pk)), stage(progress, 0, 0.8))
    found = filter_for_update(project, taught, stage(progress, 0.8, 1))
    return register(work, model_file.pack(tagger), taught, found, automatic=True)


def _keep_check_fresh(project: Project) -> None:
    """Withdraw the doubts about posts that were saved since, and check again once the gold has grown enough."""
    last = LabelCheck.objects.filter(project=project).first()
    if last:
        doubted = Suggestion.objects.filter(project=project, mistake__isnull=False)
        if saved := list(doubted.filter(post__versions__created__gt=last.begun).values_list("pk", flat=True)):
            doubted.filter(pk__in=saved).update(mistake=None, mistake_spans=None)
    gold = Post.objects.gold().filter(project=project).count()
    enough = last.gold * MILESTONE if last else FIRST_CHECK_POSTS
    if project.auto_train and gold >= enough and not active_check(project):
        schedule_job(project.pk, CHECK, PAUSE_SECONDS)
