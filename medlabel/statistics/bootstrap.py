"""The one bootstrap: resampling posts, and the 95% interval of whatever is computed from the resamples.

A resample is a row of weights, which says how often it draws each post. A statistic that is made of sums over
posts then takes one matrix product for all the resamples, and two statistics under the same weights are paired.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

RESAMPLES = 1000
MOST_GROUPS = 2000


class Interval(NamedTuple):
    value: float
    low: float
    high: float


def resampling(posts: int, resamples: int = RESAMPLES, seed: int = 0) -> NDArray[np.int64]:
    """Return resample × post. Row 0 takes each post once, and so gives the plain value."""
    random = np.random.default_rng(seed)
    draws = (np.bincount(random.integers(max(posts, 1), size=posts), minlength=posts) for _ in range(resamples))
    return np.array([np.ones(posts, np.int64), *draws])


def grouped_resampling(posts: int, seed: int = 0) -> NDArray[np.float64]:
    """Return weights for `resampled_sums`. Past MOST_GROUPS posts it draws groups of them, so memory stays flat."""
    return resampling(min(max(posts, 1), MOST_GROUPS), seed=seed).astype(float)


def resampled_sums(values: NDArray, posts: NDArray[np.integer], weights: NDArray[np.float64]) -> NDArray[np.float64]:
    """Sum the rows of `values` under each resample, which becomes the last axis. `posts` numbers each row's post."""
    flat, groups = values.reshape(len(values), int(np.prod(values.shape[1:]))).astype(float), posts % weights.shape[1]
    if len(flat) > weights.shape[1]:
        rows, flat = flat, np.zeros((weights.shape[1], flat.shape[1]))
        np.add.at(flat, groups, rows)
    else:
        weights = weights[:, groups]
    return (weights @ flat).T.reshape(*values.shape[1:], len(weights))


def with_interval(values: NDArray) -> Interval:
    """Return the plain value and its 95% interval, from one value for each resample. Undefined ones are left out."""
    defined = values[1:][np.isfinite(values[1:])]
    low, high = np.quantile(defined if len(defined) else values[:1], [0.025, 0.975]).tolist()
    return Interval(float(values[0]), low, high)
