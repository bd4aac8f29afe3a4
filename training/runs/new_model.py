"""Scoring and storing a model that a job has trained, and comparing it with the one in use."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from annotate.jobs.work import Work
from medlabel.errors import UserError
from medlabel.learning import model_file
from medlabel.learning.crf.model import Crf
from medlabel.learning.model import Model
from medlabel.learning.selftraining.settings import ENOUGH_GOLD
from medlabel.learning.tagger import Tagger
from medlabel.statistics import scores as metrics
from medlabel.text.classes import in_order
from medlabel.text.spans import Span
from training.registry.files import write_file
from training.registry.models import TrainedModel
from training.registry.store import current_model
from training.runs.filters import ModelFilter, filter_gain
from training.runs.register import FEWEST_TO_COMPARE, Candidate, Verdict, judge
from training.suggestions.project_model import loaded, withdrawn_terms
from training.training_data import TrainingData

Predicted = Sequence[Sequence[Span]]


def new_model(
    work: Work,
    content: bytes,
    taught: TrainingData,
    found: ModelFilter | None,
    notes: Sequence[str] = (),
    **fields: Any,
) -> Candidate:
    tagger = Model(content).tagger
    predicted = tagger.tag([post.example.text for post in taught.held_out]) if tagger else []
    report: dict[str, Any] = _report(tagger, taught, predicted) | {"notes": list(notes)}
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
        verdict = judge(model, rival, filter_gain(found, rival, lambda _: work.progress(0.85)), "F1")
    else:
        verdict = _verdict(model, rival, taught, predicted)
    return Candidate(model, rival, verdict)


def _verdict(model: TrainedModel, rival: TrainedModel | None, taught: TrainingData, predicted: Predicted) -> Verdict:
    if rival is None:
        return Verdict(True, "It took over as the project's first model.")
    if not rival.tagger:
        return Verdict(True, f"It took over from {rival.name}, which marks no spans.")
    if not model.tagger:
        return Verdict(False, f"It marks no spans, so {rival.name} stayed.")
    try:
        theirs = loaded(rival)
    except UserError:  # a neural model that this install cannot load
        return judge(model, rival, None, "token F1")
    new_classes = taught.marked_classes - (theirs.tagger.classes if theirs.tagger else frozenset())
    outdated = bool(new_classes or withdrawn_terms(theirs, taught.data.dictionaries))
    fair = [index for index, post in enumerate(taught.held_out) if post.pk not in rival.seen_held_out]
    gold, gain = [taught.held_out[index].example for index in fair], None
    if len(gold) >= FEWEST_TO_COMPARE and any(post.spans for post in gold):
        before = metrics.score(gold, [said.spans or () for said in theirs.predict([post.text for post in gold])])
        gain = metrics.gain(before, metrics.score(gold, [predicted[index] for index in fair]))
    return judge(model, rival, gain, "token F1", outdated)


def _report(tagger: Tagger | None, taught: TrainingData, predicted: Predicted) -> dict[str, Any]:
    """Return the model's page as JSON. `predicted` is its spans on the held-out posts."""
    report: dict[str, Any] = {"trained_on": _trained_on(taught), "no_score": _why_no_score(tagger, taught)}
    if isinstance(tagger, Crf):
        report["features"] = [
            {"label": label, "features": [{"feature": text, "weight": round(weight, 2)} for text, weight in found]}
            for label, found in tagger.strongest_features().items()
        ]
    if not report["no_score"]:
        scores = metrics.score([post.example for post in taught.held_out], predicted)
        merged = metrics.score([post.example for post in taught.held_out], predicted, merge=True)
        report["classes"] = [
            {"label": label, **{level: scores.by_class(level)[label]._asdict() for level in metrics.LEVELS}}
            for label in scores.by_class()
        ]
        for name, total in (("micro", scores.micro), ("macro", scores.macro), ("merged", merged.micro)):
            report[name] = {level: total(level)._asdict() for level in metrics.LEVELS}
        # The page quotes these, so posts that somebody has yet to label blind stay out.
        shown = [index for index, post in enumerate(taught.held_out) if not post.blind]
        found = metrics.mistakes([taught.held_out[i].example for i in shown], [predicted[i] for i in shown])
        report["mistakes"] = [mistake._asdict() for mistake in found]
    return report


def _trained_on(taught: TrainingData) -> dict[str, Any]:
    data = taught.data
    posts = [*data.gold, *data.validation]
    spans = Counter(span.label for post in posts for span in post.spans)
    return {
        "posts": len(posts),
        "tuning_posts": len(data.validation),
        "held_out_posts": len(taught.held_out),
        "reviewed_sentences": len(data.reviewed),
        "approved_terms": len(data.approved),
        "pool_posts": len(data.pool),
        "dictionary_terms": sum(map(len, data.dictionaries.terms.values())),
        "spans": {label: spans[label] for label in in_order(taught.classes)},
        "dictionary_classes": [label for label in data.labels or () if label not in taught.classes],
    }


def _why_no_score(tagger: Tagger | None, taught: TrainingData) -> str:
    if tagger is None:
        return "This model marks no spans, because no gold post holds any."
    if len(taught.posts) < ENOUGH_GOLD:
        return (
            f"There is no score yet. With {len(taught.posts)} gold posts the model trains on all of them; "
            f"from {ENOUGH_GOLD}, a tenth are held out to score it."
        )
    if not any(post.example.spans for post in taught.held_out):
        return "There is no score yet, because no held-out post has a span. Label some more posts."
    return ""
