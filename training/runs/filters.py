"""Training a project's filter from its gold and its imported flags, and scoring it on the held-out posts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from annotate.blobs import read_blob
from annotate.models import Post, Project
from medlabel.errors import UserError
from medlabel.home import project_cache
from medlabel.learning import model_file
from medlabel.learning.filter.choices import BERT, DEFAULT
from medlabel.learning.filter.examples import FilterExample, reports_side_effect
from medlabel.learning.filter.filters import Filter, cleaned, load_filter, train_filter
from medlabel.learning.selftraining.settings import ENOUGH_GOLD
from medlabel.progress import Progress, stage
from medlabel.statistics.scores import Gain, Scores, gain, score
from medlabel.text.dictionary import Dictionaries
from medlabel.text.gold import Example, Labelled
from medlabel.text.spans import Span
from training.registry.models import TrainedModel
from training.registry.store import MILESTONE, current_model, models_of
from training.training_data import POOL_CHARACTERS, TrainingData, sampled


@dataclass(frozen=True)
class ModelFilter:
    """A new model's filter: one just trained, or an earlier model's, whose file it shares."""

    kind: str
    report: Mapping[str, Any]  # what the model's page shows
    trained: Filter | None = None
    file_id: int | None = None
    held_out: Sequence[FilterExample] = field(default=(), repr=False)


def filter_for_run(
    project: Project, taught: TrainingData, kind: str, encoder: str, progress: Progress
) -> ModelFilter | None:
    """With no kind asked for, train the kind that is in use. BERT takes minutes, so that one is kept as it is."""
    serving = _shared(current_model(project))
    if not kind and serving and serving.kind == BERT:
        return serving
    return _learn(project, taught, kind or (serving.kind if serving else DEFAULT), encoder, progress)


def filter_for_update(project: Project, taught: TrainingData, progress: Progress) -> ModelFilter | None:
    """A new filter makes every score stale, so live retraining makes one only when the labels have grown."""
    latest = models_of(project).first()
    last = _shared(latest if latest and latest.automatic else None) or _shared(current_model(project))
    if last and last.kind == BERT:
        return last
    flagged = Post.objects.filter(project=project, side_effect__isnull=False).count()
    if last is None and not flagged and project.order != Project.Order.SIDE_EFFECT:
        return None
    if last and Post.objects.gold().filter(project=project).count() + flagged < MILESTONE * last.report["sources"]:
        return last
    return _learn(project, taught, last.kind if last else DEFAULT, "", progress) or last


def _shared(model: TrainedModel | None) -> ModelFilter | None:
    if model is None or model.filter_file_id is None:
        return None
    return ModelFilter(model.filter, model.report["filter"], file_id=model.filter_file_id)


def _learn(project: Project, taught: TrainingData, kind: str, encoder: str, progress: Progress) -> ModelFilter | None:
    terms = taught.data.dictionaries.terms
    dictionaries = Dictionaries({label: terms[label] for label in project.span_classes if label in terms})  # no UMLS
    flags = Post.objects.filter(project=project, pk__lte=taught.last_post, side_effect__isnull=False)
    flagged = [row[1:] for row in sampled(flags, POOL_CHARACTERS, "side_effect", "held_out")]
    answers = _gold_answers(project, taught, dictionaries)
    answered = {text for text, _, _ in flagged}  # a flag answers the very question, so it beats gold
    training, held_out = _split([*flagged, *(row for row in answers if row[0] not in answered and row[1] is not None)])
    cache, own = project_cache(project.pk), stage(progress, 0, 0.9)
    found = train_filter(kind, training, dictionaries, encoder=encoder, cache=cache, progress=own)
    if found is None:
        return None
    report = {
        "posts": len(training),
        "reporting": sum(post.side_effect for post in training),
        "sources": Post.objects.gold().filter(project=project).count() + flags.count(),
        "held_out_posts": len(held_out),
        "threshold": found.threshold,
        "note": found.note,
        "score": None,
    }
    if any(post.side_effect for post in held_out):
        report["score"] = _scores(project, found, held_out, stage(progress, 0.9, 1)).micro()._asdict()
    return ModelFilter(kind, report, found, held_out=held_out)


def _gold_answers(project: Project, taught: TrainingData, dictionaries: Dictionaries) -> list[tuple[str, Any, bool]]:
    """Return each gold post's text, what its labels answer (None if they do not say) and whether it is held out."""
    rows = Post.objects.gold().filter(project=project, pk__lte=taught.last_post)
    fields = "gold", "gold_covers", "gold_statements", "held_out"
    return [
        (text, reports_side_effect(text, Labelled(spans, covers, statements), dictionaries), held_out)
        for _, text, spans, covers, statements, held_out in sampled(rows, POOL_CHARACTERS, *fields)
    ]


def _split(answers: Sequence[tuple[str, Any, bool]]) -> tuple[list[FilterExample], list[FilterExample]]:
    """Return the posts to train on and those to score on. A retweet of a held-out post is in neither."""
    spared = len({text for text, _, _ in answers}) >= ENOUGH_GOLD
    held_out = list(dict.fromkeys(FilterExample(text, flag) for text, flag, held in answers if held and spared))
    barred = {cleaned(post.text) for post in held_out}
    return [FilterExample(text, flag) for text, flag, _ in answers if cleaned(text) not in barred], held_out


def _scores(project: Project, found: Filter, posts: Sequence[FilterExample], progress: Progress) -> Scores:
    """Score yes-or-no answers with the scorer of spans, by taking a yes for a span on a text of one token."""
    scores = found.scores([post.text for post in posts], project_cache(project.pk), progress)
    yes = (Span(0, 1, "SD"),)
    gold = [Example("x", yes if post.side_effect else (), frozenset(["SD"])) for post in posts]
    return score(gold, [yes if value >= found.threshold else () for value in scores])


def filter_gain(new: ModelFilter, rival: TrainedModel, progress: Progress) -> Gain | None:
    """Compare two filters on the held-out posts, if neither saw them."""
    theirs = _shared(rival)
    if not (new.trained and new.report["score"] and theirs and theirs.file_id and theirs.report["held_out_posts"]):
        return None
    try:
        old = load_filter(model_file.part(read_blob(theirs.file_id), "filter"))
    except UserError:  # a filter that this install cannot load
        return None
    before, after = (_scores(rival.project, found, new.held_out, progress) for found in (old, new.trained))
    return gain(before, after)
