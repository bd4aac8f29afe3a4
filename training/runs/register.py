"""Adding a model that a job has trained."""

from collections.abc import Sequence
from typing import Any

from annotate.jobs.work import Work
from medlabel.learning import model_file
from medlabel.learning.model import load_tagger
from training.registry.files import write_file
from training.registry.models import TrainedModel
from training.registry.store import current_model, lock_project, make_current, models_of, prune
from training.runs.filters import ModelFilter, filter_gain
from training.runs.verdicts import Verdict, report_on, verdict_on, verdict_on_filter
from training.training_data import TrainingData


def register(
    work: Work,
    content: bytes,
    taught: TrainingData,
    found: ModelFilter | None,
    notes: Sequence[str] = (),
    **fields: Any,
) -> TrainedModel:
    """Score and store the model, and let it take over if it should."""
    tagger = load_tagger(content) if model_file.kind_of(content) else None
    predicted = tagger.tag([post.example.text for post in taught.held_out]) if tagger else []
    report: dict[str, Any] = report_on(tagger, taught, predicted) | {"notes": list(notes)}
    if found:
        report["filter"] = found.report
        if found.trained:
            content = model_file.with_part(content, "filter", found.trained.files())
            report["notes"] += filter(None, [found.trained.note])
    file = write_file(work, content)
    model = TrainedModel(
        project=work.project,
        job=work.job,
        file=file,
        filter=found.kind if found else "",
        filter_file_id=(found.file_id or file.pk) if found else None,
        tagger=tagger.kind if tagger else "",
        labelled=found.report["posts"] if found and not tagger else report["trained_on"]["posts"],
        last_post=taught.last_post,
        seen_held_out=taught.seen_held_out,
        f1=None if report["no_score"] else report["micro"]["token"]["f1"],
        report=report,
        **{"basis": taught.basis, **fields},
    )
    rival = current_model(work.project)
    if found and rival and not (model.tagger or rival.tagger):
        verdict = verdict_on_filter(rival, filter_gain(found, rival, lambda _: work.progress(0.85)))
    else:
        verdict = verdict_on(model, rival, taught, predicted)
    with work.commit():
        lock_project(work.project)
        serving = current_model(work.project)
        if serving and (serving != rival or (serving.pinned and model.automatic)):
            verdict = Verdict(False, f"A manager had chosen {serving.name}, so that stayed.")
        model.number = (models_of(work.project).values_list("number", flat=True).first() or 0) + 1
        model.verdict = verdict.why
        model.save()
        if verdict.takes_over:
            make_current(model)
        prune(work.project)
    return model
