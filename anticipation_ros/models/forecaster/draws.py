"""Common random numbers, spread evenly over the rollouts.

Rollout r meets the same numbers in every forecast of a session, so a forecast moves only as far as
its evidence does. They form a randomly shifted Kronecker sequence: any run of neighbouring rollouts
covers each choice evenly, which fills the grids with less noise than independent draws.
"""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from anticipation_ros.core.arrays import Floats, Ints

MAX_SEGMENTS = 1024  # Of one rollout. The last is held to the horizon.
_ROWS = MAX_SEGMENTS + 16  # The rows past the segments serve to draw pasts.
TASK_ROW = _ROWS - 1
_PER_SEGMENT = 3
_EDGE = 1e-6
_FEW_CHOICES = 100  # Up to here, a matrix product adds masses up faster than `cumsum` does.


@lru_cache(maxsize=1)
def _strides() -> Floats:
    """Return (_ROWS, 3) square roots of primes, which share no rational relation."""
    sieve = np.ones(30_000, bool)
    for factor in range(2, 174):
        sieve[2 * factor :: factor] = False
    primes = np.flatnonzero(sieve)[2 : 2 + _ROWS * _PER_SEGMENT]
    return np.sqrt(primes).reshape(_ROWS, _PER_SEGMENT) % 1


@lru_cache(maxsize=8)
def _shifts(seed: int) -> Floats:
    return np.random.default_rng(seed).random((_ROWS, _PER_SEGMENT))


@lru_cache(maxsize=64)
def numbers(seed: int, segment: int, rollouts: int) -> Floats:
    """Return (3, rollouts): uniform numbers for a choice, then two rows of logistic noise."""
    points = _strides()[segment, :, None] * np.arange(rollouts) + _shifts(seed)[segment, :, None]
    points = points % 1 * (1 - 2 * _EDGE) + _EDGE
    points[1:] = np.log(points[1:] / (1 - points[1:]))
    result: Floats = points.astype(np.float32)
    result.flags.writeable = False
    return result


@lru_cache(maxsize=4)
def _triangle(size: int) -> Floats:
    return np.triu(np.ones((size, size), np.float32))


def pick(masses: Floats, uniform: Floats) -> Ints:
    """Draw a column for each row of (N, choices) masses, which need not sum to 1."""
    size = masses.shape[1]
    cumulative = masses @ _triangle(size) if size <= _FEW_CHOICES else masses.cumsum(axis=1)
    chosen: Ints = (cumulative > (uniform * cumulative[:, -1])[:, None]).argmax(axis=1)
    return chosen
