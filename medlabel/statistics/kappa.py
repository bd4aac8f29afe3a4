"""Cohen's κ, Krippendorff's α and span F1, with intervals from resampling posts."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from medlabel.statistics.agreement_counts import GOLD, Counts, SharedPost, count
from medlabel.statistics.agreement_report import AgreementReport, ClassRow, Disagreement, Estimate, PairRow
from medlabel.statistics.bootstrap import grouped_resampling, resampled_sums, with_interval
from medlabel.text.classes import MERGED

MOST_DISAGREEMENTS = 15

NO_SHARED_POST = "no post was finished by two annotators for the same classes"
ONE_CLASS = "both gave every token the same class, so chance alone explains their agreement"
UNUSED = "nobody used it"


def measure(posts: Sequence[SharedPost]) -> AgreementReport:
    counts = count(posts)
    weights = grouped_resampling(len(posts))
    rows_of = defaultdict(list)
    for row, pair in enumerate(counts.pairs):
        rows_of[pair].append(row)
    tallies = counts.tallies()
    pairs, against_gold = [], []
    total, defined = np.zeros((2, len(counts.columns) + 1, len(weights)))
    for pair, rows in sorted(rows_of.items()):
        kappas = _kappas(counts, resampled_sums(tallies[rows], counts.post[rows], weights))
        both, either = counts.spans[rows, :, :-1].sum((0, 2)).tolist()
        kappa, merged = (estimate(kappas[at], ONE_CLASS, len(rows)) for at in (0, -1))
        row_of_pair = PairRow(pair, len(rows), int(tallies[rows, 0, 0].sum()), kappa, merged, _f1(both, either))
        if pair[1] == GOLD:
            against_gold.append(row_of_pair)
        else:
            pairs.append(row_of_pair)
            known = np.isfinite(kappas)
            # A pair whose posts are drawn twice counts twice. Otherwise the interval is too narrow with many pairs.
            drawn = resampled_sums(np.ones(len(rows)), counts.post[rows], weights) / len(rows)
            np.add(total, kappas * drawn, out=total, where=known)
            defined += known * drawn

    people = np.array([pair[1] != GOLD for pair in counts.pairs], dtype=bool)
    shared = len(set(counts.post[people].tolist()))
    means, why = ratio(total, defined), ONE_CLASS if pairs else NO_SHARED_POST
    both, either = counts.spans[people].sum(0).tolist()
    return AgreementReport(
        posts=shared,
        mean=estimate(means[0], why, shared),
        merged=estimate(means[-1], why, shared),
        alpha=_alpha(counts, people, posts, weights, shared),
        span_f1=_f1(sum(both[:-1]), sum(either[:-1])),
        pairs=pairs,
        against_gold=against_gold,
        classes=[
            ClassRow(name, estimate(means[at], UNUSED, shared), _f1(both[at], either[at]), either[at])
            for at, name in enumerate(counts.columns)
            if at and (name != MERGED or len(counts.effects) == 2)
        ],
        labels=list(counts.classes),
        confusion=counts.confusion[people].sum(0).tolist(),
        disagreements=_disagreements(counts, people, posts),
    )


def _kappas(counts: Counts, tallies: np.ndarray) -> np.ndarray:
    """Return κ over all classes, then of each column but O against the rest, then with SYM and SD merged."""
    tokens, first, second, both = tallies
    chance = first * second
    kappas = np.empty((len(tokens) + 1, tokens.shape[1]))
    kappas[:-1] = ratio(2 * (tokens * both - chance), tokens * (first + second) - 2 * chance)
    # One row of weights leaves the merged column out, and the other takes it for SYM and SD.
    views = np.ones((2, len(tokens)))
    views[0, -1] = views[1, counts.effects] = 0
    expected = views @ chance
    kappas[[0, -1]] = ratio(tokens[0] * (views @ both) - expected, tokens[0] ** 2 - expected)
    return kappas


def _alpha(
    counts: Counts, people: np.ndarray, posts: Sequence[SharedPost], weights: np.ndarray, shared: int
) -> Estimate | None:
    if len({name for pair in counts.pairs if GOLD not in pair for name in pair}) < 3:
        return None
    post, confusion = counts.post[people], counts.confusion[people]
    others = np.array([len(entry.versions) - 1 for entry in posts])[post, None]
    # Of the coincidence matrix, α needs only the trace and the margins.
    margins = resampled_sums((confusion.sum(1) + confusion.sum(2)) / others, post, weights)
    agreeing = resampled_sums(2 * confusion.trace(axis1=1, axis2=2)[:, None] / others, post, weights)[0]
    total = margins.sum(0)
    return estimate(1 - ratio((total - 1) * (total - agreeing), total**2 - (margins**2).sum(0)), ONE_CLASS, shared)


def _disagreements(counts: Counts, people: np.ndarray, posts: Sequence[SharedPost]) -> list[Disagreement]:
    post, confusion = counts.post[people], counts.confusion[people]
    differing = confusion.sum((1, 2)) - confusion.trace(axis1=1, axis2=2)
    mean = np.bincount(post, differing, len(posts)) / np.maximum(np.bincount(post, minlength=len(posts)), 1)
    worst = [(posts[at], float(mean[at])) for at in np.argsort(-mean, kind="stable")[:MOST_DISAGREEMENTS] if mean[at]]
    return [Disagreement(post.pk, post.key, len(post.versions), tokens, bool(post.gold)) for post, tokens in worst]


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.divide(top, bottom, out=np.full(top.shape, np.nan), where=bottom > 1e-6)


def estimate(values: np.ndarray, why_undefined: str, posts: int) -> Estimate:
    if np.isnan(values[0]):
        return Estimate(undefined=why_undefined)
    if posts < 2:  # resampling one post shows nothing
        return Estimate(float(values[0]))
    return Estimate(*with_interval(values))


def _f1(both: int, either: int) -> float | None:
    return both / either if either else None
