"""Viterbi and forward-backward over a batch of sentences, compiled.

`emissions` is token × tag, `transitions` is from × to, and `bounds` holds each sentence's first
token and then the number of tokens.
"""

from collections.abc import Callable
from functools import partial

import numba
import numpy as np
from numba import uint64
from numpy.typing import NDArray

from medlabel.home import home

Floats = NDArray[np.float32]
_FLOOR = -60.0  # keeps every path's weight above zero
_FAINT = 1e-60  # weights are rescaled only below this: dividing at every token would be slow


def compiled(function: Callable[..., None]) -> Callable[..., None]:
    """Compile on first use, and cache that beside the code, in the user's home, in the data folder, or not at all."""
    jit = partial(numba.njit, function, nogil=True, fastmath=True, error_model="numpy")
    try:
        return jit(cache=True)
    except RuntimeError:  # numba can write to neither of its own two places
        try:
            numba.config.CACHE_DIR = str(home() / "cache" / "numba")
            return jit(cache=True)
        except (RuntimeError, OSError):
            return jit()


def unrolled(tags: int) -> tuple[int, ...]:
    """A tuple's length is part of its type, so numba compiles a loop over it for that number of tags, unrolled."""
    return (0,) * tags


def best_paths(emissions: Floats, transitions: Floats, bounds: NDArray) -> tuple[NDArray[np.uint8], Floats]:
    """Return the most probable tag of each token, and the probability of each sentence's path."""
    path, probabilities = np.empty(len(emissions), np.uint8), np.empty(len(bounds) - 1, np.float32)
    _viterbi(*_weights(emissions, transitions, bounds), path, probabilities, unrolled(len(transitions)))
    return path, probabilities


def marginals(emissions: Floats, transitions: Floats, bounds: NDArray) -> Floats:
    """Return the probability of each tag at each token."""
    return expectations(emissions, transitions, bounds)[0]


def expectations(
    emissions: Floats, transitions: Floats, bounds: NDArray, weights: Floats | None = None
) -> tuple[Floats, Floats]:
    """Return the marginals and the expected count of each transition, times each sentence's weight."""
    result, counts = np.empty(emissions.shape, np.float32), np.zeros(transitions.shape, np.float64)
    weights = np.ones(len(bounds) - 1, np.float32) if weights is None else weights
    _forward_backward(*_weights(emissions, transitions, bounds), weights, result, counts)
    return result, counts.astype(np.float32)


def _weights(emissions: Floats, transitions: Floats, bounds: NDArray) -> tuple[Floats, NDArray, NDArray]:
    """Exponentiate the scores here, so that the loops only multiply. NumPy's exp is faster than numba's."""
    states = np.empty(emissions.shape, np.float32)
    _below_peak(np.ascontiguousarray(emissions, dtype=np.float32), states, unrolled(len(transitions)))
    steps = np.exp(np.maximum(transitions.astype(np.float64) - transitions.max(), 3 * _FLOOR))
    return np.exp(states, out=states), steps, np.ascontiguousarray(bounds, dtype=np.int32)


@compiled
def _below_peak(emissions: Floats, out: Floats, width: tuple) -> None:
    for token in range(len(emissions)):
        peak = emissions[token, 0]
        for tag in range(len(width)):
            peak = max(peak, emissions[token, tag])
        for tag in range(len(width)):
            out[token, tag] = max(emissions[token, tag] - peak, np.float32(_FLOOR))


@compiled
def _viterbi(
    states: Floats, steps: NDArray, bounds: NDArray, path: NDArray, probabilities: Floats, width: tuple
) -> None:
    tags, longest = len(width), 1
    for sentence in range(len(bounds) - 1):
        longest = max(longest, bounds[sentence + 1] - bounds[sentence])
    best, total = np.empty((longest, tags)), np.empty((2, tags))
    for sentence in range(len(bounds) - 1):
        first, length = bounds[sentence], bounds[sentence + 1] - bounds[sentence]
        scale = mass = top = 1.0
        for t in range(length):
            now, mass, top = t & 1, 0.0, 0.0
            for tag in range(tags):
                most = every = 0.0 if t else 1.0
                if t > 0:
                    for before in range(tags):
                        most = max(most, best[uint64(t - 1), before] * steps[before, tag])
                        every += total[now ^ 1, before] * steps[before, tag]
                state = states[uint64(first + t), tag]
                best[t, tag], total[now, tag] = most * state, every * state
                mass += every * state
                top = max(top, most * state)
            if top < _FAINT or mass > 1 / _FAINT:
                for tag in range(tags):
                    best[t, tag] /= top
                    total[now, tag] /= mass
                scale, mass, top = scale * (top / mass), 1.0, 1.0
        probabilities[sentence] = scale * (top / mass)
        chosen = 0
        for t in range(length - 1, -1, -1):
            after, most = uint64(chosen), -1.0
            for tag in range(tags):
                weight = best[uint64(t), tag] * (steps[tag, after] if t < length - 1 else 1.0)
                if weight > most:
                    chosen, most = tag, weight
            path[uint64(first + t)] = chosen


@compiled
def _forward_backward(
    states: Floats, steps: NDArray, bounds: NDArray, weights: Floats, out: Floats, counts: NDArray
) -> None:
    tags, longest = len(steps), 1
    for sentence in range(len(bounds) - 1):
        longest = max(longest, bounds[sentence + 1] - bounds[sentence])
    forward, scales, backward, onward = np.empty((longest, tags)), np.empty(longest), np.empty(tags), np.empty(tags)
    for sentence in range(len(bounds) - 1):
        first, length = bounds[sentence], bounds[sentence + 1] - bounds[sentence]
        for t in range(length):
            mass = 0.0
            for tag in range(tags):
                every = 0.0 if t else 1.0
                for before in range(tags if t else 0):
                    every += forward[t - 1, before] * steps[before, tag]
                forward[t, tag] = every * states[first + t, tag]
                mass += forward[t, tag]
            scales[t] = 1 / mass
            for tag in range(tags):
                forward[t, tag] *= scales[t]
        for tag in range(tags):
            backward[tag] = weights[sentence]
        for t in range(length - 1, -1, -1):
            for tag in range(tags):
                out[first + t, tag] = forward[t, tag] * backward[tag]
                onward[tag] = states[first + t, tag] * backward[tag] * scales[t]
            for before in range(tags if t else 0):
                every = 0.0
                for tag in range(tags):
                    step = steps[before, tag] * onward[tag]
                    every += step
                    counts[before, tag] += forward[t - 1, before] * step
                backward[before] = every
