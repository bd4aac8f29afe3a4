"""How many posts report a finding, estimated from a random sample that people have read.

A model only sorts the posts into strata, before the sample is drawn. The rate in each stratum comes from people's
reading alone, so a bad model makes an interval wide but not wrong. Each rate has a Jeffreys prior, the count among
a stratum's unread posts is then beta-binomial, and the interval is that of the sum.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from medlabel.statistics.bootstrap import Interval
from medlabel.text.statements import COUNTING_THRESHOLD

_PRIOR = 0.5
_TAIL = 0.025
_DEVIATIONS = 18  # beyond so many, even the most skewed stratum has less than a millionth of its probability


class Flag(IntEnum):
    """What was thought of one finding in one post when the sample was drawn."""

    NONE = 0
    DOUBTFUL = 1  # the model had it below the counting threshold
    COUNTED = 2
    CONFIRMED = 3  # by a person


def flag_of(confidence: float, confirmed: bool = False) -> Flag:
    return Flag.CONFIRMED if confirmed else Flag.COUNTED if confidence >= COUNTING_THRESHOLD else Flag.DOUBTFUL


@dataclass(frozen=True)
class Sample:
    """A frame of posts, parted by how each came to be read. No post is in two of the first three."""

    known: Set[int]  # read whole before the draw
    sampled: Set[int]  # the read start of the random order
    rest: Set[int]
    settled: Set[int] = frozenset()  # those of the rest that have since been read whole, or have left the study

    def within(self, posts: Set[int]) -> "Sample":
        """Return the sample of a part of the frame. The part must be chosen without regard to what was sampled."""
        return Sample(self.known & posts, self.sampled & posts, self.rest & posts, self.settled & posts)

    def without(self, posts: Set[int]) -> "Sample":
        return Sample(self.known - posts, self.sampled - posts, self.rest - posts, self.settled - posts)


@dataclass(frozen=True)
class Stratum:
    unread: int
    read: float  # not whole only when a larger sample is being planned
    found: float
    guess: float = 0  # the rate to assume while none of it has been read


@dataclass(frozen=True)
class Tally:
    """All that an audit knows of one finding."""

    strata: tuple[Stratum, ...] = ()
    known: int = 0  # posts outside the strata that report it
    least: int = 0  # posts that people have confirmed, in the sample or not
    most: int = 0  # posts that people have not ruled out

    def __add__(self, other: "Tally") -> "Tally":
        """Return the tally of two frames that share no post."""
        return Tally(
            self.strata + other.strata, self.known + other.known, self.least + other.least, self.most + other.most
        )


def tally_of(
    sample: Sample, flags: Mapping[int, Flag], found: Set[int], guesses: Mapping[Flag, float] | None = None
) -> Tally:
    """Count one finding. `flags` are frozen at the draw, and `found` are the posts where people now confirm it.

    People choose what to check, so what they confirm after the draw and outside the sample only sets the least
    possible count. `guesses` are the rates of each flag over all findings.
    """
    unread, read, hits = Counter[Flag](), Counter[Flag](), Counter[Flag]()
    known = len(found & sample.known)
    for post, flag in flags.items():
        sampled = post in sample.sampled
        if not sampled and post not in sample.rest:
            continue
        if flag == Flag.CONFIRMED and not (post in found or sampled or post in sample.settled):
            flag = Flag.COUNTED  # its check was undone
        (read if sampled else unread)[flag] += 1
        if flag == Flag.CONFIRMED:
            known += post in found
        hits[flag] += sampled and post in found
    in_sample, in_rest = len(found & sample.sampled), len(found & sample.rest)
    unread[Flag.NONE] += len(sample.rest) - unread.total()
    read[Flag.NONE] += len(sample.sampled) - read.total()
    hits[Flag.NONE] += in_sample - hits.total()
    strata = tuple(
        Stratum(unread[flag], read[flag], hits[flag], (guesses or {}).get(flag, 0.5 * (flag == Flag.COUNTED)))
        for flag in Flag
        if flag != Flag.CONFIRMED and unread[flag] + read[flag]
    )
    certain = len(found & sample.known) + in_sample
    possible = len(sample.rest) - len(sample.settled) + len(found & sample.settled)
    return Tally(strata, known, certain + in_rest, certain + possible)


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
    for stratum in tally.strata:
        least, probabilities = _beta_binomial(stratum.unread, stratum.read, stratum.found)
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
    return max(int(mean - reach), 0), np.exp(logarithms - logarithms.max())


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


def read_start(order: Sequence[int], read: Set[int]) -> int:
    """Return how many posts at the start of the order are read. Those read out of turn are no random sample."""
    return next((place for place, post in enumerate(order) if post not in read), len(order))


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
