"""Live retraining: the jobs that follow new labels, terms, review decisions and checks.

Most calls find little to do, so the heavy libraries are imported only where they are needed. Each job's result has the
CPU seconds that it took, which decide how long the next one waits.
"""

import time
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from annotate.jobs.queue import schedule_job
from annotate.jobs.work import Work
from annotate.models import Job, Post, Project, Suggestion
from medlabel.errors import Conflict, UserError
from medlabel.home import project_cache
from medlabel.learning import model_file
from medlabel.progress import Progress, stage
from training.jobs import CHECK, PAUSE_SECONDS, RESCORE, RETRAIN, RETRAIN_READER, schedule_retraining
from training.readers.examples import ReaderData, can_teach_reader, reader_data
from training.readers.models import LanguageModelReading
from training.registry.store import MILESTONE, current_model, current_reader, models_of, readers_of
from training.runs.models import LabelCheck
from training.runs.register import Candidate, made_by, register
from training.runs.start import BUSY, NO_LABELS, active_check, active_run
from training.suggestions.parts import Concepts
from training.suggestions.store import refresh
from training.training_data import TrainingData, labelled_data, with_pool

if TYPE_CHECKING:
    from medlabel.learning.selftraining.train import Workspace

FIRST_MODEL_POSTS = 10  # with fewer, the dictionaries and the starter reader do better
FIRST_CHECK_POSTS = 20
QUICK_POOL = 20_000, 4_000_000  # the posts and characters that quick training chooses its unlabelled sentences from
# A process's first retraining mostly loads libraries and fills caches, which the next will not have to do.
_COLD_WEIGHT = 0.25


def retrain(work: Work) -> dict[str, Any]:
    """Retrain the tagger. The reader takes longer, so it has a job of its own unless a person has asked."""
    project, asked = work.project, bool(work.params.get("asked"))
    if not _has_turn(work, asked):
        return {}
    started, candidates = time.process_time(), []
    weight = 1 if _workspace.cache_info().currsize else _COLD_WEIGHT
    if not any(made_by(work).values()):
        taught = _news_for_tagger(project, asked)
        data = _news_for_reader(project, asked)
        if asked and not (taught or data or labelled_data(project).has_spans or can_teach_reader(project)):
            raise UserError(NO_LABELS)
        tagger_share = 0 if not taught else 0.5 if data and asked else 1
        if taught:
            progress = stage(partial(work.progress, message="Learning from the new labels"), 0, tagger_share)
            candidates.append(_quick_model(work, taught, progress))
        if data and asked:
            progress = stage(partial(work.progress, message=RETRAIN_READER.title), tagger_share, 1)
            candidates.append(_quick_reader(work, data, progress))
        elif data:
            schedule_job(project.pk, RETRAIN_READER, PAUSE_SECONDS)
    if candidates:
        register(work, *candidates)
    _keep_check_fresh(project)
    if LanguageModelReading.objects.filter(project=project).exists():
        schedule_job(project.pk, RESCORE, PAUSE_SECONDS)
    gold = Post.objects.gold().filter(project=project).values_list("pk", flat=True)
    refresh(Concepts(project, work.commit), gold, lambda _: work.progress(1))  # exports of gold have the guesses
    return {**made_by(work), "seconds": weight * (time.process_time() - started)}


def retrain_reader(work: Work) -> dict[str, Any]:
    started = time.process_time()
    if not active_run(work.project) and (data := _news_for_reader(work.project, asked=False)):
        register(work, _quick_reader(work, data, work.progress))
    return {**made_by(work), "seconds": time.process_time() - started}


def _has_turn(work: Work, asked: bool) -> bool:
    """A run goes before any retraining, and a retraining that a person asked for goes before a live one."""
    if active_run(work.project):  # its end schedules another retraining
        if asked:
            raise Conflict(BUSY)
        return False
    kinds = [RETRAIN.name, RETRAIN_READER.name] if asked else [RETRAIN.name]
    others = Job.objects.filter(project=work.project, kind__in=kinds, status=Job.Status.RUNNING, cancelling=False)
    others = others.exclude(pk=work.job.pk)
    if asked:
        others.filter(past_cancelling=False).update(cancelling=True)
    elif others.exists():
        schedule_retraining(work.project.pk)
        return False
    return True


def _news_for_tagger(project: Project, asked: bool) -> TrainingData | None:
    serving = current_model(project)
    if not asked and (not project.auto_train or (serving and serving.pinned)):
        return None
    taught = labelled_data(project)
    if not taught.has_spans or not (asked or serving or len(taught.posts) >= FIRST_MODEL_POSTS):
        return None
    return None if taught.basis == models_of(project).values_list("basis", flat=True).first() else taught


def _news_for_reader(project: Project, asked: bool) -> ReaderData | None:
    """A neural reader takes minutes to train, so only a run replaces it."""
    serving = current_reader(project)
    if not asked and (not project.auto_train or (serving and serving.pinned)):
        return None
    if (serving and serving.kind != "default") or not (serving or can_teach_reader(project)):
        return None
    data = reader_data(project)
    if not (asked or serving or len(data.examples) >= FIRST_MODEL_POSTS):
        return None
    return None if data.basis == readers_of(project).values_list("basis", flat=True).first() else data


def _quick_model(work: Work, taught: TrainingData, progress: Progress) -> Candidate:
    from medlabel.learning.selftraining.train import train_quickly
    from training.runs.filters import filter_for_update
    from training.runs.new_model import new_model

    progress(0)
    taught = with_pool(taught, work.project, *QUICK_POOL)
    tagger = train_quickly(taught.data, _workspace(project_cache(work.project.pk)), stage(progress, 0, 0.8))
    found = filter_for_update(work.project, taught, stage(progress, 0.8, 1))
    return new_model(work, model_file.pack(tagger), taught, found, automatic=True)


@lru_cache(maxsize=1)
def _workspace(cache: Path) -> "Workspace":
    """Kept from one retraining to the next, since encoding the same unlabelled posts would be a third of each."""
    from medlabel.learning.selftraining.train import Workspace

    return Workspace(cache)


def _quick_reader(work: Work, data: ReaderData, progress: Progress) -> Candidate:
    from training.runs.new_reader import new_reader

    return new_reader(work, data, "default", progress, automatic=True)


def _keep_check_fresh(project: Project) -> None:
    """Withdraw the doubts about posts that were saved since, and check again once the gold has grown enough."""
    last = LabelCheck.objects.filter(project=project).first()
    if last:
        doubted = Suggestion.objects.filter(project=project, mistake__isnull=False)
        if saved := list(doubted.filter(post__versions__created__gt=last.begun).values_list("pk", flat=True)):
            doubted.filter(pk__in=saved).update(mistake=None, mistake_spans=None)
    gold = Post.objects.gold().filter(project=project).count()
    enough = last.gold * MILESTONE if last else FIRST_CHECK_POSTS
    if project.auto_train and gold >= enough and current_model(project) and not active_check(project):
        schedule_job(project.pk, CHECK, PAUSE_SECONDS)
