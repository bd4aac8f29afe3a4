"""The job that gives every post the current filter's score, for the posts page and the labelling order."""

from functools import lru_cache
from typing import TYPE_CHECKING

from django.db.models import Q, QuerySet

from annotate.bulk import insert_rows
from annotate.jobs.work import AGAIN, Work
from annotate.models import Suggestion
from medlabel.home import project_cache
from medlabel.learning import model_file
from training.registry.files import read_file
from training.registry.store import current_model
from training.suggestions.models import Scoring

if TYPE_CHECKING:
    from medlabel.learning.filter.filters import Filter

POSTS_A_STEP = 1000  # then other jobs on the queue get a turn


def step(work: Work) -> object:
    model, rows = current_model(work.project), Suggestion.objects.filter(project=work.project).order_by("pk")
    if model is None or model.filter_file_id is None:
        return _withdraw(work, rows.filter(side_effect__isnull=False))
    file = model.filter_file_id
    until = Scoring.objects.filter(project=work.project, file=file).values_list("until", flat=True).first() or 0
    waiting = rows.filter(Q(pk__gt=until) | Q(side_effect=None))
    posts = dict(waiting.values_list("pk", "post__text")[:POSTS_A_STEP])
    if not posts:
        _stored.cache_clear()
        return {}
    done = 1 - waiting.count() / max(rows.count(), 1)
    scores = _stored(file).scores(list(posts.values()), project_cache(work.project.pk), lambda _: work.progress(done))
    with work.commit():
        present = set(rows.filter(pk__in=posts).values_list("pk", flat=True))  # an import can be undone meanwhile
        scored = [(pk, work.project.pk, score) for pk, score in zip(posts, scores, strict=True) if pk in present]
        insert_rows(Suggestion, ["post", "project", "side_effect"], scored, unique=["post"], update=["side_effect"])
        Scoring.objects.update_or_create(project=work.project, defaults={"file_id": file, "until": max(until, *posts)})
    return AGAIN


def _withdraw(work: Work, scored: QuerySet[Suggestion]) -> object:
    """The model in use has no filter, so another's scores must not pass for its own."""
    posts = list(scored.values_list("pk", flat=True)[: 10 * POSTS_A_STEP])
    with work.commit():
        Scoring.objects.filter(project=work.project).delete()
        Suggestion.objects.filter(pk__in=posts).update(side_effect=None)
    return AGAIN if posts else {}


@lru_cache(maxsize=1)
def _stored(file_id: int) -> "Filter":
    from medlabel.learning.filter.filters import load_filter

    return load_filter(model_file.part(read_file(file_id), "filter"))
