"""What the starter's statement reader makes of a text, as features for the filter."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from medlabel.learning.filter.examples import REPORTING_KINDS
from medlabel.learning.reader.examples import Passage
from medlabel.learning.reader.model import Reader
from medlabel.progress import Progress, silent
from medlabel.text.dictionary import Dictionaries

EVIDENCE = 3  # features
_PLENTY = 1000  # texts of each answer. From so many, the filter learns all that the reader could tell it.
_TRIED = 200  # texts of each answer
_WORTH = 0.04  # the share of the squared error that the evidence must take away


def evidence(
    reader: Reader, texts: Sequence[str], dictionaries: Dictionaries, progress: Progress = silent
) -> NDArray[np.float32]:
    """Return how sure it is of its surest side effect, of all of them together, and of its surest other statement."""
    rows = np.zeros((len(texts), EVIDENCE), np.float32)
    for row, said in zip(rows, reader.read(list(map(Passage, texts)), dictionaries, progress=progress), strict=True):
        effects = [each.confidence for each in said if each.kind in REPORTING_KINDS]
        others = [each.confidence for each in said if each.kind not in REPORTING_KINDS]
        row[:] = max(effects, default=0) ** 0.5, min(sum(effects) / 2, 1), max(others, default=0) ** 0.5
    return rows


def is_worth_reading(
    reader: Reader, texts: Sequence[str], dictionaries: Dictionaries, flags: NDArray[np.bool_], margins: NDArray
) -> bool:
    """The reader is slow, so it is tried on a sample first."""
    if min(flags.sum(), (~flags).sum()) >= _PLENTY:
        return False
    sample = np.concatenate([np.flatnonzero(side)[:_TRIED] for side in (flags, ~flags)])
    own = margins[sample]
    # The answers level off as the margin grows. Unless the fit allows for that curve, the evidence seems to explain it.
    without = np.column_stack([np.ones(len(own)), own, np.tanh(2 * (own - own.mean()) / (own.std() or 1))])
    both = np.hstack([without, evidence(reader, [texts[index] for index in sample], dictionaries)])
    before, after = (_error(design, flags[sample].astype(float)) for design in (without, both))
    return after < (1 - _WORTH) * before


def _error(design: NDArray, answers: NDArray) -> float:
    """Return the mean squared error of a linear fit, allowing for its number of weights."""
    residuals = answers - design @ np.linalg.lstsq(design, answers)[0]
    return float(residuals @ residuals) / (len(answers) - design.shape[1])
