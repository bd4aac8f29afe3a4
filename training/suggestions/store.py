"""Writing what the current model says of each post."""

from collections.abc import Sequence
from dataclasses import replace

from django.db.models import QuerySet

from annotate.bulk import insert_rows
from annotate.jobs.work import Work
from annotate.models import Post, Suggestion
from medlabel.learning.model import Model
from medlabel.learning.tagger import Prediction
from medlabel.progress import Progress
from medlabel.text.spans import MODEL, Span
from training.registry.files import read_file
from training.registry.models import TrainedModel
from training.registry.store import current_model, unsuggested
from training.suggestions.hooks import suggestions_changed

_TAGGED_AT_ONCE = {"crf": 20_000}
_SLOWLY_TAGGED_AT_ONCE = 500
_WRITTEN_AT_ONCE = 1000  # savers wait for one such transaction at most
# Live retraining moves every figure a little. Rows that move less than this are left as they are.
_CONFIDENCE_STEP, _PRIORITY_STEP = 0.1, 0.01
_FIELDS = ["spans", "covers", "model", "priority"]


def write_suggestions(work: Work, progress: Progress) -> int:
    """Tag the posts that the current model has not, and return how many rows changed. It resumes where it stopped."""
    model = current_model(work.project)
    total = unsuggested(model).count() if model else 0
    if model is None or not total:
        return 0
    progress(0)
    predictor, posts = Model(read_file(model.file_id)), unsuggested(model).order_by("pk")
    size = _TAGGED_AT_ONCE.get(model.tagger, _SLOWLY_TAGGED_AT_ONCE)
    after = done = changed = 0
    while batch := list(posts.filter(pk__gt=after).values_list("pk", "text")[:size]):
        predictions = predictor.predict([text for _, text in batch], work.project.classes)
        changed += _write(work, model, {pk: own for (pk, _), own in zip(batch, predictions, strict=True)})
        after, done = batch[-1][0], done + len(batch)
        # If the mark has moved, another pass is under way, and that one keeps it.
        unmoved = _serving(model).filter(suggested_until=model.suggested_until)
        if after > model.suggested_until and unmoved.update(suggested_until=after):
            model.suggested_until = after
        elif not _serving(model).exists():
            break
        progress(min(done / total, 1))
    suggestions_changed.send(Suggestion, project_id=work.project.pk)
    return changed


def _serving(model: TrainedModel) -> QuerySet[TrainedModel]:
    """Match the model unless another has taken over."""
    return TrainedModel.objects.filter(pk=model.pk, current=True)


def _write(work: Work, model: TrainedModel, predictions: dict[int, Prediction]) -> int:
    project, covers = work.project.pk, list(work.project.classes)
    if model.automatic:
        old = Suggestion.objects.filter(post__gte=min(predictions), post__lte=max(predictions))
        for pk, spans, covered, priority in old.values_list("post", "spans", "covers", "priority"):
            if pk in predictions and covered == covers and _is_alike(predictions[pk], spans, priority):
                del predictions[pk]
    rows = [(pk, project, _rows(own), covers, model.name, own.priority) for pk, own in predictions.items()]
    update = _FIELDS if model.tagger else []  # a filter needs only a row for its score
    for start in range(0, len(rows), _WRITTEN_AT_ONCE):
        part = rows[start : start + _WRITTEN_AT_ONCE]
        with work.commit():
            if not _serving(model).select_for_update().values_list("pk"):
                return start
            # An import can be undone during a pass.
            posts = set(Post.objects.filter(pk__in=[row[0] for row in part]).values_list("pk", flat=True))
            part = [row for row in part if row[0] in posts]
            insert_rows(Suggestion, ["post", "project", *_FIELDS], part, unique=["post"], update=update)
    return len(rows)


def _rows(prediction: Prediction) -> list[Span] | None:
    if prediction.spans is None:
        return None
    return [replace(span, origin=MODEL, confidence=round(span.confidence, 2)) for span in prediction.spans]


def _is_alike(new: Prediction, spans: Sequence[Span] | None, priority: float) -> bool:
    if spans is None or new.spans is None or len(spans) != len(new.spans):
        return False
    if abs(priority - new.priority) > _PRIORITY_STEP:
        return False
    return all(
        row.mark == span.mark and abs(row.confidence - span.confidence) < _CONFIDENCE_STEP
        for row, span in zip(spans, new.spans, strict=True)
    )
