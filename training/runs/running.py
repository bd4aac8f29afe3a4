"""The work of a run. Each call does one round, or the last step, from what the database holds."""

import time
from dataclasses import dataclass
from typing import Any

from annotate.errors import Conflict, UserError
from annotate.home import project_cache
from annotate.jobs.running import AGAIN, Work
from annotate.models import Job
from training.engine.rounds import Data, Report, State
from training.engine.selftraining import run_round
from training.engine.tagger import Progress, stage
from training.engine.workspace import Workspace
from training.registry.files import drop_loose_files, read_file, write_file
from training.registry.models import TrainedModel
from training.registry.registering import register
from training.review.offering import demote_unconfirmed, offer
from training.runs.gathering import Material, gather, with_decisions
from training.runs.models import Checkpoint, Round
from training.runs.options import Options
from training.runs.queueing import BUSY, NO_LABELS, active_run
from training.suggestions.hooks import stop_updates
from training.suggestions.writing import write_suggestions

_ROUNDS_SHARE = 0.85  # of the progress bar


@dataclass
class _Desk:
    """What a process keeps from one round to the next. It only saves time."""

    job: tuple[int, Any]
    material: Material
    workspace: Workspace


_desks: list[_Desk] = []  # at most one


def step(work: Work) -> object:
    started = time.perf_counter()
    if active_run(work.project) not in (work.job, None):
        raise Conflict(BUSY)
    stop_updates(work.project)
    model = TrainedModel.objects.filter(job=work.job).first()
    if model is None:
        options, checkpoint = Options(**work.params), Checkpoint.objects.filter(run=work.job).first()
        desk = _take_desk(work, checkpoint)
        if not desk.material.has_spans:
            raise UserError(NO_LABELS)
        if checkpoint is None or not checkpoint.finished:
            done = _do_round(work, options, desk, checkpoint)
            Round.objects.filter(pk=done.pk).update(seconds=time.perf_counter() - started)
            _desks.append(desk)
            return AGAIN
        model = _make_model(work, options, desk.material, checkpoint)
        del desk  # frees the encoded pool
    write_suggestions(work, stage(_progress(work, "Writing suggestions"), 0.9, 1))
    return {"model": model.pk}


def _take_desk(work: Work, checkpoint: Checkpoint | None) -> _Desk:
    """Take the desk off the shelf, so that a run which fails or is cancelled leaves no posts in memory."""
    key = work.job.pk, work.job.created
    if _desks and (desk := _desks.pop()).job == key:
        return desk
    work.progress(work.job.progress, "Reading the posts")
    material = gather(work.project, set(checkpoint.posts) if checkpoint else None)
    return _Desk(key, material, Workspace(project_cache(work.project.pk)))


def _do_round(work: Work, options: Options, desk: _Desk, checkpoint: Checkpoint | None) -> Round:
    desk.material = material = with_decisions(desk.material, work.project)
    settings, number = options.settings(), Round.objects.filter(run=work.job).count() + 1
    most = settings.rounds if material.data.validation else settings.fixed_rounds
    exact = settings.patience is None or not material.data.validation
    shown = _progress(work, f"Round {number} of {'' if exact else 'at most '}{most}")
    progress = stage(shown, _ROUNDS_SHARE * (number - 1) / most, _ROUNDS_SHARE * number / most)
    progress(0)
    before = _state(checkpoint)
    state, report = run_round(material.data, settings, before, desk.workspace, progress)
    with work.commit():
        _save_checkpoint(work, checkpoint, before, state, material, report.stop)
        return _save_round(work.job, report, material)


def _state(checkpoint: Checkpoint | None) -> State:
    if checkpoint is None:
        return State()
    return State(checkpoint.record, read_file(checkpoint.latest_id), read_file(checkpoint.best_id))


def _save_checkpoint(
    work: Work, old: Checkpoint | None, before: State, state: State, material: Material, finished: bool
) -> None:
    files = {before.model: old.latest_id, before.best: old.best_id} if old else {}
    for content in {state.model, state.best} - files.keys():
        files[content] = write_file(work, content).pk
    new = old or Checkpoint(run=work.job, posts=[post.pk for post in material.posts])
    new.record, new.basis, new.finished = state.record, material.basis, finished
    new.latest_id, new.best_id = files[state.model], files[state.best]
    new.save()
    drop_loose_files(work.job, keep=(new.latest_id, new.best_id))


def _save_round(run: Job, report: Report, material: Material) -> Round:
    data: Data = material.data
    done = Round.objects.create(
        run=run,
        number=report.round,
        seconds=report.seconds,
        tagging_seconds=report.tagging_seconds,
        validation_f1=report.validation_f1,
        base_f1=report.base_f1,
        best_round=report.best_round,
        sentences_added=report.sentences_added,
        terms_learnt=report.terms_learnt,
        approved_terms=len(data.approved),
        rejected_terms=len(data.rejected),
        reviewed_sentences=len(data.reviewed),
        notes=list(report.notes),
    )
    done.terms_queued, done.sentences_flagged = offer(done, report.terms, report.flagged, material.classes)
    done.save(update_fields=["terms_queued", "sentences_flagged"])
    if report.stop:
        demote_unconfirmed(run)
    return done


def _make_model(work: Work, options: Options, material: Material, checkpoint: Checkpoint) -> TrainedModel:
    work.progress(_ROUNDS_SHARE, "Scoring the model")
    notes = dict.fromkeys(note for done in Round.objects.filter(run=work.job) for note in done.notes)
    content = read_file(checkpoint.best_id)
    return register(work, content, material, list(notes), method=options.method, basis=checkpoint.basis)


def _progress(work: Work, message: str) -> Progress:
    return lambda share: work.progress(share, message)
