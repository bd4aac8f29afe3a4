"""What a model's page shows, and whether the model should take over."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from medlabel.errors import UserError
from medlabel.learning.crf.model import Crf
from medlabel.learning.model import load_tagger
from medlabel.learning.selftraining.settings import ENOUGH_GOLD
from medlabel.learning.tagger import Tagger
from medlabel.statistics import scores as metrics
from medlabel.text.classes import LABELS
from medlabel.text.spans import Span
from training.registry.files import read_file
from training.registry.models import TrainedModel
from training.registry.store import MILESTONE
from training.training_data import TrainingData

_FEWEST_TO_COMPARE = 3

Predicted = Sequence[Sequence[Span]]


class Verdict(NamedTuple):
    takes_over: bool
    why: str


def report_on(tagger: Tagger | None, taught: TrainingData, predicted: Predicted) -> dict[str, Any]:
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
        "spans": {label: spans[label] for label in LABELS if label in taught.classes},
        "dictionary_classes": [label for label in data.labels or LABELS if label not in taught.classes],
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


def verdict_on(model: TrainedModel, rival: TrainedModel | None, taught: TrainingData, predicted: Predicted) -> Verdict:
    """A model takes over unless it is clearly worse. A quick one must also match a run's, which cost far more."""
    if rival is None:
        return Verdict(True, "It took over as the project's first model.")
    if not rival.tagger:
        return Verdict(True, f"It took over from {rival.name}, which marks no spans.")
    if not model.tagger:
        return Verdict(False, f"It marks no spans, so {rival.name} stayed.")
    challenging = model.automatic and not rival.automatic
    gain = _gain_over(rival, taught, predicted)
    if gain is None:
        if challenging and model.labelled < rival.labelled * MILESTONE:
            return Verdict(False, f"It knows few more posts than {rival.name}, which a full run made, so that stayed.")
        return Verdict(True, f"It took over from {rival.name}. The held-out posts could not compare them.")
    return _by_gain(gain, "token F1", rival, challenging)


def verdict_on_filter(rival: TrainedModel, gain: metrics.Gain | None) -> Verdict:
    """Judge between two models that are only filters."""
    if gain is None:
        return Verdict(True, f"It took over from {rival.name}. The held-out posts could not compare them.")
    return _by_gain(gain, "F1", rival, challenging=False)


def _by_gain(gain: metrics.Gain, measure: str, rival: TrainedModel, challenging: bool) -> Verdict:
    change = (
        f"{gain.difference * 100:+.1f} points of {measure} against {rival.name} on the held-out posts "
        f"(95% interval {gain.low * 100:+.1f} to {gain.high * 100:+.1f})"
    )
    if gain.high < 0:
        return Verdict(False, f"It is clearly worse, so it did not take over: {change}.")
    if challenging and gain.difference < 0:
        return Verdict(False, f"It does not match the model of a full run, so it did not take over: {change}.")
    return Verdict(True, f"It took over, with {change}.")


def _gain_over(rival: TrainedModel, taught: TrainingData, predicted: Predicted) -> metrics.Gain | None:
    fair = [index for index, post in enumerate(taught.held_out) if post.pk not in rival.seen_held_out]
    gold = [taught.held_out[index].example for index in fair]
    if len(gold) < _FEWEST_TO_COMPARE or not any(post.spans for post in gold):
        return None
    try:
        theirs = load_tagger(read_file(rival.file_id)).tag([post.text for post in gold])
    except UserError:  # a neural model that this install cannot load
        return None
    return metrics.gain(metrics.score(gold, theirs), metrics.score(gold, [predicted[index] for index in fair]))
