"""How many posts report a finding, estimated from a random sample that people have read.

A model only sorts the posts into strata, before the sample is drawn. The rate in each stratum comes from people's
reading alone, so a bad model makes an interval wide but not wrong. Each rate has a Jeffreys prior, the count among
a stratum's unread posts is then beta-binomial, and the interval is that of the sum.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from medlabel.statistics.bootstrap import Interval
from medlabel.statistics.tallies import Stratum, Tally

_PRIOR = 0.5
_TAIL = 0.025
_DEVIATIONS = 18  # beyond so many, even the most skewed stratum has less than a millionth of its probability
_NEGLIGIBLE = 1e-10  # as a share of the likeliest count's probability


@lru_cache(maxsize=1 << 12)
def estimate(tally: Tally) -> Interval:
    """Return the number of posts and its 95% interval.

    The number is the sample's rate, weighted by stratum. The prior would inflate a rare finding in a large frame, so
    it serves only the interval.
    """
    value = tally.known + sum(s.found + s.unread * (s.found / s.read if s.read else s.guess) for s in tally.strata)
    counts, probabilities = distribution(tally)
    low, high = counts[np.searchsorted(probabilities.cumsum(), [_TAIL, 1 - _TAIL])].tolist()
    if sum(stratum.found for stratum in tally.strata) <= 1:
        # A sample meets some of the many findings that only one post has, and cannot tell them from commoner ones.
        low = tally.least
    value = min(max(value, tally.least), tally.most)
    return Interval(value, min(low, int(value)), max(high, int(np.ceil(value))))


def distribution(tally: Tally) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Return the counts that are possible, in rising order, and the probability of each."""
    first, total = tally.known + round(sum(stratum.found for stratum in tally.strata)), np.ones(1)
    parts = (_beta_binomial(stratum.unread, stratum.read, stratum.found) for stratum in tally.strata)
    for least, probabilities in sorted(parts, key=lambda part: len(part[1])):
        first, total = first + least, _convolved(total, probabilities)
    return np.clip(first + np.arange(len(total)), tally.least, tally.most), total / total.sum()


@lru_cache(maxsize=256)
def _beta_binomial(unread: int, read: float, found: float) -> tuple[int, NDArray[np.float64]]:
    """Return the least likely-enough count among the unread posts, and the probabilities from there up."""
    a, b = found + _PRIOR, read - found + _PRIOR
    mean = unread * a / (a + b)
    reach = _DEVIATIONS * (mean * b * (a + b + unread) / ((a + b) * (a + b + 1))) ** 0.5 + 2
    counts = np.arange(max(int(mean - reach), 0), min(int(mean + reach), unread))
    steps = (unread - counts) * (counts + a) / ((counts + 1) * (unread - counts - 1 + b))
    logarithms = np.concatenate([[0], np.log(steps).cumsum()])
    weights = np.exp(logarithms - logarithms.max())
    first, last = np.flatnonzero(weights > _NEGLIGIBLE)[[0, -1]].tolist()
    return max(int(mean - reach), 0) + first, weights[first : last + 1]


def _convolved(one: NDArray[np.float64], other: NDArray[np.float64]) -> NDArray[np.float64]:
    if len(one) * len(other) < 1_000_000:
        return np.convolve(one, other)
    size = len(one) + len(other) - 1
    padded = 1 << size.bit_length()
    return np.fft.irfft(np.fft.rfft(one, padded) * np.fft.rfft(other, padded), padded)[:size].clip(0)


def share_to_halve(tally: Tally) -> float:
    """Return the share of the unread posts whose reading would halve the interval, if their rates are as estimated."""

    def width(share: float) -> float:
        _, low, high = estimate(replace(tally, strata=tuple(_read_further(s, share) for s in tally.strata)))
        return high - low

    wanted, too_little, enough = width(0) / 2, 0.0, 1.0
    if not wanted:
        return 0
    while enough - too_little > max(enough / 20, 1e-5):
        middle = (too_little + enough) / 2
        too_little, enough = (too_little, middle) if width(middle) <= wanted else (middle, enough)
    return enough


def _read_further(stratum: Stratum, share: float) -> Stratum:
    more, rate = round(stratum.unread * share), stratum.found / stratum.read if stratum.read else stratum.guess
    return Stratum(stratum.unread - more, stratum.read + more, stratum.found + more * rate, stratum.guess)


def share_of(parts: Iterable[tuple[int, int]]) -> Interval | None:
    """Return the share of right items with Wilson's interval, from each post's right items and all its items.

    A post's items err together, so the interval uses the number of independent items that they are worth.
    """
    right, items = np.array([(0, 0), *parts], float).T
    if not items.sum():
        return None
    share, z = right.sum() / items.sum(), 1.959964
    variance = ((right - share * items) ** 2).sum() / items.sum() ** 2
    worth = min(share * (1 - share) / variance, items.sum()) if variance else np.count_nonzero(items)
    centre, spread = share + z**2 / (2 * worth), z * (share * (1 - share) / worth + z**2 / (4 * worth**2)) ** 0.5
    low, high = np.clip(np.array([centre - spread, centre + spread]) / (1 + z**2 / worth), 0, 1).tolist()
    return Interval(float(share), low, high)
