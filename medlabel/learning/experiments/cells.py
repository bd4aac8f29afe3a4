"""Training and scoring one cell."""

import platform
from collections.abc import Sequence
from functools import cache
from importlib import metadata
from typing import Any

import numpy as np

from medlabel.learning.encoder import load_encoder
from medlabel.learning.experiments.design import Design, Plan
from medlabel.learning.experiments.splits import Snapshot, Split, split
from medlabel.learning.experiments.tally import RESAMPLES, UNIT, CellSums
from medlabel.learning.model import load_tagger
from medlabel.learning.neural import choices as neural
from medlabel.learning.selftraining import rounds
from medlabel.learning.selftraining.settings import Data, settings_for
from medlabel.learning.selftraining.train import Workspace, train_base
from medlabel.learning.tagger import Tagger
from medlabel.progress import Progress, stage
from medlabel.statistics import scores as metrics
from medlabel.statistics.bootstrap import resampling
from medlabel.text.classes import MERGED, OUTSIDE
from medlabel.text.spans import Span

Predicted = Sequence[Sequence[Span]]

_LIBRARIES = ("medlabel", "python-crfsuite", "numpy", "scipy", "numba", "scikit-learn", "onnxruntime")
_NEURAL_LIBRARIES = ("torch", "transformers")


def run_cell(
    snapshot: Snapshot, design: Design, plan: Plan, workspace: Workspace, progress: Progress
) -> tuple[dict[str, Any], CellSums]:
    """Return the cell's scores, as JSON and as a tally to add to its setting's."""
    cell = split(snapshot, plan, design.seed)
    texts = [post.text for post in cell.test]
    predictions: list[Predicted] = []
    for side, contender in enumerate((design.first, design.second)):
        tagger = _train(contender, cell.data, design, workspace, stage(progress, side / 2, (side + 1) / 2))
        predictions.append(tagger.tag(texts) if tagger else [[] for _ in texts])
    scores = [metrics.score(cell.test, predicted) for predicted in predictions]
    weights = resampling(len(snapshot.gold), RESAMPLES, design.seed)[:, cell.tested]
    tally = _tally(cell, snapshot.labels, predictions, scores, weights)

    names = {label: MERGED if plan.setting.merged and label == "SD" else label for label in snapshot.labels}
    result: dict[str, Any] = {"repeat": plan.repeat, "fold": plan.fold, "subset": plan.subset, **plan.setting._asdict()}
    for name, only, own, tokens in zip(("first", "second"), ("x12", "x21"), scores, tally.tokens, strict=True):
        result[name] = {
            "macro": own.macro()._asdict(),
            "micro": own.micro()._asdict(),
            "strict_f1": own.micro("strict").f1,
            "relaxed_f1": own.micro("relaxed").f1,
            "f1_by_class": {names[label]: score.f1 for label, score in own.by_class().items()},
        }
        result[only] = {names[label]: int(tokens[at, 0]) for at, label in enumerate(tally.labels) if tally.support[at]}
    return result, tally


def _train(contender: str, data: Data, design: Design, workspace: Workspace, progress: Progress) -> Tagger | None:
    if not any(post.spans for post in data.gold):
        return None  # a tenth of a small fold can be without a span, and then finds nothing
    if contender in neural.TAGGERS:
        from medlabel.learning.neural.taggers import train_tagger

        return train_tagger(contender, data.gold, data.dictionaries, seed=design.seed, progress=progress)
    method = contender.removesuffix("-base")
    settings = settings_for(
        method, design.rounds if method == "paper" else None, seed=design.seed, learn_validation=False
    )
    if contender != method:
        return train_base(data, settings, progress)
    return load_tagger(rounds.run(data, settings, workspace, progress)[0].best)


def _tally(
    cell: Split, labels: list[str], predictions: list[Predicted], scores: list[metrics.Scores], weights: np.ndarray
) -> CellSums:
    classes = [*labels, OUTSIDE]
    # post × (only the first right, only the second right, all) × gold class
    counts = np.zeros((len(cell.test), 3, len(classes)))
    for row, post, *sides in zip(counts, cell.test, *predictions, strict=True):
        tagged = (metrics.token_classes(post, spans) for spans in (post.spans, *sides))
        gold, first, second = (np.array([classes.index(label) for label in own], dtype=int) for own in tagged)
        right = first == gold, second == gold
        for at, among in enumerate((gold[right[0] & ~right[1]], gold[right[1] & ~right[0]], gold)):
            row[at] = np.bincount(among, minlength=len(classes))
    totals = np.tensordot(weights.astype(float), counts, 1).transpose(1, 2, 0)
    only, every = totals[:2], totals[2]
    support = every[:-1, 0]
    macro = (only[:, :-1] / np.maximum(every[:-1], 1)).sum(1) / np.maximum(np.count_nonzero(every[:-1], axis=0), 1)
    micro = only.sum(1) / np.maximum(every.sum(0), 1)

    def whole(values: Any) -> np.ndarray:
        return np.rint(values).astype(np.int64)

    return CellSums(
        cells=1,
        scores=whole(np.array([own.resampled(weights) for own in scores]) * UNIT),
        shares=whole(np.stack([macro, micro], axis=1) * UNIT),
        tokens=whole(only[:, :-1]),
        fewest=whole(only[:, :-1, 0]),
        support=whole(support),
        labels=tuple(labels),
    )


def versions(design: Design) -> str:
    """Return what the cells are computed with. A run goes on without the encoder, but a cell would measure another
    method, so here its absence is a UserError.
    """
    libraries = _LIBRARIES + (_NEURAL_LIBRARIES if design.needs_extra else ())
    found = [f"Python {platform.python_version()}", *filter(None, map(_version, libraries))]
    if "default" in (design.first, design.second):
        found.append(f"encoder {load_encoder().fingerprint}")
    return ", ".join(found)


@cache
def _version(library: str) -> str:
    return next((f"{library} {found.version}" for found in metadata.distributions(name=library)), "")
