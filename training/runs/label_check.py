"""Checking the labels with models that never saw them: likely mistakes, and the learning curve."""

import time
from dataclasses import replace
from typing import Any

from django.utils import timezone

from annotate.bulk import insert_rows
from annotate.jobs.work import Work
from annotate.models import Post, Suggestion
from medlabel.errors import UserError
from medlabel.learning.selftraining.settings import Settings
from medlabel.learning.selftraining.train import out_of_fold, train_base
from medlabel.progress import Progress, stage
from medlabel.statistics import scores as metrics
from medlabel.text.digest import digest
from medlabel.text.spans import Span
from training.runs.models import LabelCheck
from training.runs.start import NO_SPANS
from training.training_data import TrainingData, labelled_data

CONFIDENT = 0.9
# A CRF is sure of itself too readily, and on messy labels would doubt a third of the posts. Nobody rereads that many.
_DOUBTED_ONE_IN, _DOUBTED_AT_LEAST = 10, 5
_SHARES = (8, 4, 2, 1)  # of the training posts: an eighth, a quarter, a half and all


def check(work: Work) -> dict[str, Any]:
    started, begun, taught = time.process_time(), timezone.now(), labelled_data(work.project)
    gold = Post.objects.gold().filter(project=work.project).count()
    if not taught.has_spans:
        raise UserError(NO_SPANS)
    doubts = _doubts(taught, stage(lambda share: work.progress(share, "Looking for labelling mistakes"), 0, 0.65))
    curve = _curve(taught, stage(lambda share: work.progress(share, "Drawing the learning curve"), 0.65, 1))
    with work.commit(final=True):
        posts = Post.objects.gold().filter(pk__in=list(doubts)).exclude(versions__created__gt=begun)
        rows = [(pk, work.project.pk, *doubts[pk]) for pk in posts.values_list("pk", flat=True)]
        Suggestion.objects.filter(project=work.project, mistake__isnull=False).update(mistake=None, mistake_spans=None)
        columns = ["mistake", "mistake_spans"]
        insert_rows(Suggestion, ["post", "project", *columns], rows, unique=["post"], update=columns)
        LabelCheck(project=work.project, begun=begun, gold=gold, **curve).save()
    return {"mistakes": len(rows), "seconds": time.process_time() - started}


def _doubts(taught: TrainingData, progress: Progress) -> dict[int, tuple[float, list[Span]]]:
    """Held-out posts are left alone: correcting them by a model's advice would flatter its score."""
    posts = taught.training
    found = out_of_fold(replace(taught.data, gold=[post.example for post in posts], validation=()), progress)
    ranked = sorted(zip(posts, found, strict=True), key=lambda pair: -pair[1].doubt)
    doubted = [
        (post.pk, (own.doubt, own.spans)) for post, own in ranked if own.doubt >= CONFIDENT and not post.held_out
    ]
    return dict(doubted[: max(len(posts) // _DOUBTED_ONE_IN, _DOUBTED_AT_LEAST)])


def _curve(taught: TrainingData, progress: Progress) -> dict[str, Any]:
    """Train on ever more of the posts, and score each model on the same others."""
    data = taught.data
    tests = [*data.validation, *(post.example for post in taught.held_out)]
    shuffled = sorted(data.gold, key=lambda post: digest(post.text))
    curve, scores = [], []
    for share in _SHARES if tests else ():
        posts = shuffled[: len(shuffled) // share]
        if any(post.spans for post in posts):
            own = stage(progress, 0.5 / share, 1 / share)
            model = train_base(replace(data, gold=posts), Settings(), own)
            scores.append(metrics.score(tests, model.tag([post.text for post in tests])))
            curve.append({"posts": len(posts), "f1": scores[-1].micro().f1})
    gain = metrics.gain(scores[-2], scores[-1])._asdict() if len(scores) > 1 else None
    return {"curve": curve, "scored_on": len(tests), "gain": gain}
