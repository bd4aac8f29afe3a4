"""Adding a model that a job has trained."""

from collections.abc import Sequence
from typing import Any

from annotate.jobs.running import Work
from training.engine import model_file
from training.registry.assessing import Verdict, report_on, verdict_on
from training.registry.files import write_file
from training.registry.models import TrainedModel
from training.registry.store import current_model, lock_project, make_current, models_of, prune
from training.runs.gathering import Material


def register(work: Work, content: bytes, material: Material, notes: Sequence[str] = (), **fields: Any) -> TrainedModel:
    """Score and store the model, and let it take over if it should."""
    tagger = model_file.load(content) if model_file.kind_of(content) else None
    predicted = tagger.tag([post.example.text for post in material.held_out]) if tagger else []
    report = report_on(tagger, material, predicted) | {"notes": list(notes)}
    model = TrainedModel(
        project=work.project,
        job=work.job,
        file=write_file(work, content),
        tagger=tagger.kind if tagger else "",
        labelled=report["trained_on"]["posts"],
        last_post=material.last_post,
        seen_held_out=material.seen_held_out,
        f1=None if report["no_score"] else report["micro"]["token"]["f1"],
        report=report,
        **{"basis": material.basis, **fields},
    )
    rival = current_model(work.project)
    verdict = verdict_on(model, rival, material, predicted)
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
