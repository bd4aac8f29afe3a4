"""Reporting odds ratios: is an effect reported more often with one drug than with the others?"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from medlabel.statistics.bootstrap import Interval
from medlabel.statistics.estimates import distribution, estimate
from medlabel.statistics.tallies import Tally

MIN_POSTS = 3
FALSE_DISCOVERY_RATE = 0.05
_Z = 1.959964  # for 95%
_BINS = 40  # of each side's possible counts


class Odds(NamedTuple):
    ratio: NDArray
    low: NDArray
    high: NDArray


def reporting_odds(a: NDArray, b: NDArray, c: NDArray, d: NDArray) -> Odds:
    """Return ad/bc with Woolf's interval, or NaN under three posts or with nothing to compare with.

    `a` and `b` count the drug's posts with and without the effect, `c` and `d` the comparators'. A table with an
    empty cell gets a half added to each (Haldane and Anscombe).
    """
    logarithm, deviation = _woolf(a, b, c, d)
    logarithm[(a < MIN_POSTS) | (c + d == 0)] = np.nan
    return Odds(np.exp(logarithm), np.exp(logarithm - _Z * deviation), np.exp(logarithm + _Z * deviation))


def _woolf(*counts: NDArray) -> tuple[NDArray, NDArray]:
    """Return the logarithm of each table's odds ratio, and its standard deviation."""
    cells = np.array(np.broadcast_arrays(*counts), dtype=float)
    cells += 0.5 * (cells == 0).any(axis=0)
    return np.log(cells[0] * cells[3] / (cells[1] * cells[2])), np.sqrt((1 / cells).sum(axis=0))


@dataclass(frozen=True)
class Side:
    """The drug or its comparators: how many posts are about them, and how many of those report the effect."""

    posts: int
    tally: Tally


@lru_cache(maxsize=1 << 10)
def audited_odds(drug: Side, others: Side) -> Interval:
    """Return the odds ratio of the estimated counts, with an interval for both the audit's doubt and Woolf's.

    Each pair of counts that the audits allow has Woolf's normal curve. The interval is that of their mixture, so it
    is Woolf's own once every post is read.
    """
    from scipy.special import ndtr

    logarithms, deviations, weights = _mixture(drug, others)
    below = np.full(2, (logarithms - 3 * deviations).min())
    above = np.full(2, (logarithms + 3 * deviations).max())
    for _ in range(20):
        middle = (below + above) / 2
        past = ndtr((middle[:, None] - logarithms) / deviations) @ weights > [0.025, 0.975]
        below, above = np.where(past, below, middle), np.where(past, middle, above)
    a, c = (np.array([estimate(side.tally).value]) for side in (drug, others))
    ratio = float(np.exp(_woolf(a, drug.posts - a, c, others.posts - c)[0][0]))
    low, high = np.exp((below + above) / 2).tolist()
    return Interval(ratio, min(low, ratio), max(high, ratio))


@lru_cache(maxsize=1 << 12)
def audited_p_value(drug: Side, others: Side) -> float:
    """Return the two-sided p-value, against a ratio of 1, that goes with the interval of `audited_odds`."""
    from scipy.special import ndtr

    logarithms, deviations, weights = _mixture(drug, others)
    return float(2 * min(ndtr(sign * logarithms / deviations) @ weights for sign in (1, -1)))


def _mixture(drug: Side, others: Side) -> tuple[NDArray, NDArray, NDArray]:
    (a, of_a), (c, of_c) = _binned(drug), _binned(others)
    logarithms, deviations = _woolf(a[:, None], drug.posts - a[:, None], c, others.posts - c)
    return logarithms.ravel(), deviations.ravel(), np.outer(of_a, of_c).ravel()


def _binned(side: Side) -> tuple[NDArray, NDArray]:
    """Return some typical counts and their probabilities. The bins are even in the log odds, as the ratio is."""
    counts, probabilities = distribution(side.tally)
    log_odds = np.log((counts + 0.5) / (side.posts - counts + 0.5))
    bins = ((log_odds - log_odds[0]) / (np.ptp(log_odds) or 1) * _BINS).astype(int)
    weights, sums = np.bincount(bins, probabilities), np.bincount(bins, probabilities * counts)
    kept = weights > 1e-12
    return (sums[kept] / weights[kept]).round().clip(0, side.posts), weights[kept]


def q_values(p_values: Sequence[float], tests: int) -> list[float]:
    """Return for each test the least false discovery rate at which it is a discovery (Benjamini and Hochberg).

    `tests` includes those that had too few posts to get a p-value, since they were passed over for their results.
    """
    order = np.argsort(p_values)[::-1]  # scipy.stats has this too, but takes a page over a second to load
    scaled = np.array(p_values)[order] * max(tests, len(order)) / np.arange(len(order), 0, -1)
    return np.minimum.accumulate(scaled).clip(0, 1)[np.argsort(order)].tolist()
