"""Intervals for scores, by resampling the people that they rest on."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from anticipation_ros.core.arrays import Floats

_RESAMPLES = 1000


def interval(
    splits: Sequence[Floats],
    score: Callable[[Floats], float],
    seed: int = 0,
    *,
    recentred: bool = False,
) -> tuple[float, float, float]:
    """Return a score averaged over splits, and its 95% interval.

    Each split is an array of sums with one row a person, and `score` reads a total of such rows.
    `recentred` is for a score that resampling biases: a mean over classes loses its rare ones.
    """
    rng = np.random.default_rng(seed)
    scores = []
    for sums in splits:
        people = len(sums)
        counts = rng.multinomial(people, np.full(people, 1 / people), _RESAMPLES)
        scores.append([score(np.tensordot(row, sums, 1)) for row in (np.ones(people), *counts)])
    whole, *resampled = np.mean(scores, axis=0)
    low, middle, high = np.nanquantile(resampled, (0.025, 0.5, 0.975))
    if recentred:
        low, high = low + whole - middle, high + whole - middle
    return float(whole), float(low), float(high)
