"""The work of a run. Each call does one round, or the last step, from what the database holds."""

import time
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any, NamedTuple

from annotate.blobs import read_blob
from annotate.jobs.work import AGAIN, Work
from annotate.models import Job, Project
from medlabel.errors import Conflict, UserError
from medlabel.home import project_cache
from medlabel.learning import model_file
from medlabel.learning.filter.choices import TOO_FEW
from medlabel.learning.model import load_tagger
from medlabel.learning.neural.choices import require_extra
from medlabel.learning.selftraining.options import Options
from medlabel.learning.selftraining.rounds import run_round
from medlabel.learning.selftraining.settings import Data, RoundResult, RoundState
from medlabel.learning.selftraining.train import Workspace, train_network
from medlabel.progress import Progress, stage
from training.readers.examples import can_teach_reader, reader_data
from training.registry.files import drop_loose_files, write_file
from training.registry.store import current_reader
from training.runs.filters import filter_for_run
from training.runs.models import Checkpoint, Round
from training.runs.new_model import new_model
from training.runs.new_reader import is_known, new_reader
from training.runs.register import Candidate, made_by, register
from training.runs.review_items import demote_unconfirmed, offer
from training.runs.start import BUSY, NO_LABELS, NO_SPANS, active_run, has_flags, stop_retraining
from training.training_data import TrainingData, training_data, with_decisions


class _Shares(NamedTuple):
    """Where on the progress bar each part of a run ends."""

    teacher: float
    rounds: float
    filter: float
    network: float
    reader: float


def _shares(options: Options, taught: TrainingData) -> _Shares:
    network, rounds = 8 * options.seeds, (2 if options.tagger == "crf" else 0.5) * taught.has_spans
    filtering, reader = 6 if options.filter == "bert" else 0.3, {"": 0, "default": 2}.get(options.reader, 16)
    costs = [network * bool(options.teacher), rounds, filtering, network * (options.tagger != "crf"), reader]
    return _Shares(*(0.98 * cost / sum(costs) for cost in accumulate(costs)))


@dataclass
class _Loaded:
    """What a process keeps from one round to the next. It only saves time."""

    job: tuple[int, Any]
    taught: TrainingData
    workspace: Workspace


_cache: list[_Loaded] = []  # at most one


def step(work: Work) -> object:
    started = time.perf_counter()
    if active_run(work.project) not in (work.job, None):
        raise Conflict(BUSY)
    stop_retraining(work.project)
    if any((made := made_by(work)).values()):  # its worker died at the very end
        return made
    options, checkpoint = _options(work), Checkpoint.objects.filter(run=work.job).first()
    loaded = _take_loaded(work, checkpoint)
    taught = loaded.taught
    if taught.has_spans and (checkpoint is None or not checkpoint.finished):
        done = _do_round(work, options, loaded, checkpoint)
        Round.objects.filter(pk=done.pk).update(seconds=time.perf_counter() - started)
        _cache.append(loaded)
        return AGAIN
    del loaded  # frees the encoded pool
    if not taught.has_spans and (options.network or not (options.reader or has_flags(work.project))):
        raise UserError(NO_SPANS if options.network else NO_LABELS)
    candidates = filter(None, [_new_model(work, options, taught, checkpoint), _new_reader(work, options, taught)])
    register(work, *candidates)
    return made_by(work)


def _options(work: Work) -> Options:
    """Return the run's options with the reader that it will train, once it is clear that this install can run them."""
    options, serving = Options(**work.params), current_reader(work.project)
    if not options.reader and can_teach_reader(work.project):
        options = replace(options, reader=serving.kind if serving else "default")
    if options.needs_extra:
        other = "The neural reader" if options.reader == "neural" else "The BERT filter"
        require_extra(f"The {options.network} tagger" if options.network else other)
    return options


def _take_loaded(work: Work, checkpoint: Checkpoint | None) -> _Loaded:
    """Empty the cache while a round works, so that a run which fails or is cancelled leaves no posts in memory."""
    key = work.job.pk, work.job.created
    if _cache and (loaded := _cache.pop()).job == key:
        return loaded
    work.progress(work.job.progress, "Reading the posts")
    taught = training_data(work.project, set(checkpoint.posts) if checkpoint else None)
    return _Loaded(key, taught, Workspace(project_cache(work.project.pk)))


def _do_round(work: Work, options: Options, loaded: _Loaded, checkpoint: Checkpoint | None) -> Round:
    loaded.taught = taught = with_decisions(loaded.taught, work.project)
    settings, number = options.settings(), Round.objects.filter(run=work.job).count() + 1
    most = settings.most_rounds(taught.data)
    exact = not settings.stop_early or not taught.data.validation
    shown = _progress(work, f"Round {number} of {'' if exact else 'at most '}{most}")
    shares = _shares(options, taught)
    teacher_file = _teacher_file(work, options, taught, checkpoint)
    teacher = load_tagger(read_blob(teacher_file)) if teacher_file else None
    progress = stage(stage(shown, shares.teacher, shares.rounds), (number - 1) / most, number / most)
    progress(0)
    before = _state(checkpoint)
    state, report = run_round(taught.data, settings, before, loaded.workspace, progress, teacher)
    with work.commit():
        _save_checkpoint(work, checkpoint, before, state, taught, report.stop, teacher_file)
        return _save_round(work.job, report, taught)


def _teacher_file(work: Work, options: Options, taught: TrainingData, checkpoint: Checkpoint | None) -> int | None:
    """The first round trains a neural teacher, and stores it for whichever workers do the others."""
    if checkpoint or not options.teacher:
        return checkpoint.teacher_id if checkpoint else None
    progress = stage(_progress(work, "Training the teacher"), 0, _shares(options, taught).teacher)
    progress(0)
    return write_file(work, model_file.pack(train_network(options, taught.data, progress))).pk


def _state(checkpoint: Checkpoint | None) -> RoundState:
    if checkpoint is None:
        return RoundState()
    return RoundState(checkpoint.record, read_blob(checkpoint.latest_id), read_blob(checkpoint.best_id))


def _save_checkpoint(
    work: Work,
    old: Checkpoint | None,
    before: RoundState,
    state: RoundState,
    taught: TrainingData,
    finished: bool,
    teacher: int | None,
) -> None:
    files = {before.model: old.latest_id, before.best: old.best_id} if old else {}
    for content in {state.model, state.best} - files.keys():
        files[content] = write_file(work, content).pk
    new = old or Checkpoint(run=work.job, posts=[post.pk for post in taught.posts])
    new.record, new.basis, new.finished = state.record, taught.basis, finished
    new.latest_id, new.best_id, new.teacher_id = files[state.model], files[state.best], teacher
    new.save()
    drop_loose_files(work.job, keep=(new.latest_id, new.best_id, teacher))


def _save_round(run: Job, report: RoundResult, taught: TrainingData) -> Round:
    data: Data = taught.data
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
    done.terms_queued, done.sentences_flagged = offer(done, report.terms, report.flagged, taught.classes)
    done.save(update_fields=["terms_queued", "sentences_flagged"])
    if report.stop:
        demote_unconfirmed(run)
    return done


def _new_model(work: Work, options: Options, taught: TrainingData, checkpoint: Checkpoint | None) -> Candidate | None:
    """A project with no spans has no checkpoint. It gets a model that is only a filter, or else none."""
    if not (
        taught.has_spans or options.filter or has_flags(work.project) or work.project.order == Project.Order.SIDE_EFFECT
    ):
        return None
    shares = _shares(options, taught)
    # The filter comes first: it can be refused for want of posts, and a network may take an hour.
    progress = stage(_progress(work, "Training the side-effect filter"), shares.rounds, shares.filter)
    progress(0)
    found = filter_for_run(work.project, taught, options.filter, options.encoder, progress)
    if found is None and (options.filter or not (taught.has_spans or options.reader)):
        raise UserError(TOO_FEW)
    if found is None and not taught.has_spans:
        return None
    if options.tagger != "crf":
        progress = stage(_progress(work, f"Training the {options.tagger} tagger"), shares.filter, shares.network)
        progress(0)
        content = model_file.pack(train_network(options, taught.data, progress))
    else:
        content = read_blob(checkpoint.best_id) if checkpoint else model_file.pack(None)
    work.progress(shares.network, "Scoring the model")
    notes = dict.fromkeys(note for done in Round.objects.filter(run=work.job) for note in done.notes)
    basis = checkpoint.basis if checkpoint else taught.basis
    return new_model(work, content, taught, found, list(notes), method=options.method, basis=basis)


def _new_reader(work: Work, options: Options, taught: TrainingData) -> Candidate | None:
    """Training is deterministic, so unless a reader was asked for, one is trained only if its data has changed."""
    data = reader_data(work.project) if options.reader else None
    if data is None or (not work.params.get("reader") and is_known(work.project, data)):
        return None
    shares = _shares(options, taught)
    progress = stage(_progress(work, "Training the statement reader"), shares.network, shares.reader)
    return new_reader(work, data, options.reader, progress)


def _progress(work: Work, message: str) -> Progress:
    return lambda share: work.progress(share, message)
