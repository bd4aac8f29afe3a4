"""Summing a CRF's table rows over a corpus, and the reverse for training.

A table is type × slot × tag. A slot is an offset from the token, or one of the three bags below.
Type 0 stands beyond the sentence's edges.
"""

import numpy as np
from numba import float32, njit, uint64
from numpy.typing import NDArray

from medlabel.learning.crf.chain import Floats, compiled, unrolled

# What comes before the token in its sentence and what comes after, fading with distance; and the sentence's mean.
BEFORE, AFTER, AROUND = BAGS = 100, 101, 102
_FADE = 0.85


def add_rows(scores: Floats, ids: NDArray, table: Floats, slots: NDArray, bounds: NDArray) -> None:
    flat = np.ascontiguousarray(table, np.float32).reshape(-1)
    _add_rows(scores.reshape(-1), ids, flat, slots, bounds, unrolled(scores.shape[1]))


@compiled
def _add_rows(scores: Floats, ids: NDArray, table: Floats, slots: NDArray, bounds: NDArray, width: tuple) -> None:
    tags, bag = len(width), np.empty(len(width), np.float32)
    stride = len(slots) * tags
    for sentence in range(len(bounds) - 1):
        first, last = bounds[sentence], bounds[sentence + 1]
        for slot, offset in enumerate(slots):
            for tag in range(tags):
                bag[tag] = 0
            if offset < BEFORE:
                for token in range(first, last):
                    kind = ids[uint64(token + offset)] if first <= token + offset < last else 0
                    _mix(scores, token * tags, 1, table, kind * stride + slot * tags, 1, width)
            elif offset == AROUND:
                for token in range(first, last):
                    _mix(bag, 0, 1, table, ids[token] * stride + slot * tags, 1, width)
                for token in range(first, last):
                    _mix(scores, token * tags, 1, bag, 0, 1 / (last - first), width)
            else:
                for step in range(last - first):
                    token = last - 1 - step if offset == AFTER else first + step
                    _mix(scores, token * tags, 1, bag, 0, 1, width)
                    _mix(bag, 0, _FADE, table, ids[token] * stride + slot * tags, 1, width)


@njit(inline="always")
def _mix(target: Floats, at: int, kept: float, source: Floats, start: int, factor: float, width: tuple) -> None:
    """`target[at:] = kept * target[at:] + factor * source[start:]` for one row. Unsigned indexes need no checks."""
    for tag in range(len(width)):
        place = uint64(at + tag)
        target[place] = float32(kept) * target[place] + float32(factor) * source[uint64(start + tag)]


@compiled
def add_gradients(errors: Floats, ids: NDArray, table: Floats, slots: NDArray, bounds: NDArray) -> None:
    """Add each token's errors to the rows that `add_rows` summed for it."""
    tags = errors.shape[1]
    bag = np.empty(tags, np.float32)
    for sentence in range(len(bounds) - 1):
        first, last = bounds[sentence], bounds[sentence + 1]
        for slot, offset in enumerate(slots):
            bag[:] = 0
            for step in range(last - first):
                token = last - 1 - step if offset == BEFORE else first + step
                if offset < BEFORE:
                    kind = ids[token + offset] if first <= token + offset < last else 0
                    for tag in range(tags):
                        table[kind, slot, tag] += errors[token, tag]
                elif offset == AROUND:
                    for tag in range(tags):
                        bag[tag] += errors[token, tag] / np.float32(last - first)
                else:
                    for tag in range(tags):
                        table[ids[token], slot, tag] += bag[tag]
                        bag[tag] = np.float32(_FADE) * bag[tag] + errors[token, tag]
            for token in range(first, last if offset == AROUND else first):
                for tag in range(tags):
                    table[ids[token], slot, tag] += bag[tag]
