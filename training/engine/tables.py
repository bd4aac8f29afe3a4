"""Summing a CRF's table rows over a corpus, and the reverse for training.

A table is type × slot × tag. A slot is an offset from the token, or one of the bags below.
Type 0 stands beyond the sentence's edges.
"""

import numpy as np
from numpy.typing import NDArray

from training.engine.chain import Floats, compiled

# All that comes before the token in its sentence, and all that comes after. What lies further off fades.
BEFORE, AFTER = -100, 100
_FADE = 0.85


@compiled
def add_rows(emissions: Floats, ids: NDArray, table: Floats, slots: NDArray, bounds: NDArray) -> None:
    tags = emissions.shape[1]
    bag = np.empty(tags, np.float32)
    for sentence in range(len(bounds) - 1):
        first, last = bounds[sentence], bounds[sentence + 1]
        for slot, offset in enumerate(slots):
            if abs(offset) < AFTER:
                for token in range(first, last):
                    kind = ids[token + offset] if first <= token + offset < last else 0
                    for tag in range(tags):
                        emissions[token, tag] += table[kind, slot, tag]
            else:
                for step in range(last - first):
                    token = first + step if offset == BEFORE else last - 1 - step
                    for tag in range(tags):
                        held = bag[tag] if step else np.float32(0)
                        emissions[token, tag] += held
                        bag[tag] = np.float32(_FADE) * held + table[ids[token], slot, tag]


@compiled
def add_gradients(errors: Floats, ids: NDArray, table: Floats, slots: NDArray, bounds: NDArray) -> None:
    """Add each token's errors to the rows that `add_rows` summed for it."""
    tags = errors.shape[1]
    bag = np.empty(tags, np.float32)
    for sentence in range(len(bounds) - 1):
        first, last = bounds[sentence], bounds[sentence + 1]
        for slot, offset in enumerate(slots):
            if abs(offset) < AFTER:
                for token in range(first, last):
                    kind = ids[token + offset] if first <= token + offset < last else 0
                    for tag in range(tags):
                        table[kind, slot, tag] += errors[token, tag]
            else:
                for step in range(last - first):
                    token = last - 1 - step if offset == BEFORE else first + step
                    for tag in range(tags):
                        held = bag[tag] if step else np.float32(0)
                        table[ids[token], slot, tag] += held
                        bag[tag] = np.float32(_FADE) * held + errors[token, tag]
