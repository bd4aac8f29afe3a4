"""Reporting odds ratios: is an effect reported more often with one drug than with the others?"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

MIN_POSTS = 3
_Z = 1.959964  # for 95%


class Odds(NamedTuple):
    ratio: NDArray
    low: NDArray
    high: NDArray


def reporting_odds(a: NDArray, b: NDArray, c: NDArray, d: NDArray) -> Odds:
    """Return ad/bc with Woolf's interval, or NaN under three posts or with nothing to compare with.

    `a` and `b` count the drug's posts with and without the effect, `c` and `d` the comparators'. A table with an
    empty cell gets a half added to each (Haldane and Anscombe).
    """
    cells = np.array([a, b, c, d], dtype=float)
    cells += 0.5 * (cells == 0).any(axis=0)
    logarithm = np.log(cells[0] * cells[3] / (cells[1] * cells[2]))
    logarithm[(a < MIN_POSTS) | (c + d == 0)] = np.nan
    margin = _Z * np.sqrt((1 / cells).sum(axis=0))
    return Odds(np.exp(logarithm), np.exp(logarithm - margin), np.exp(logarithm + margin))
