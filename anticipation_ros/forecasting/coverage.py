"""Choosing the few timelines that stand for many rollouts."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from anticipation_ros.core.arrays import Ints
from anticipation_ros.core.settings import Sampling

if TYPE_CHECKING:
    from anticipation_ros.forecasting.rollouts import Rollouts

_CANDIDATES = 128
_TIMES = 32


def cover(rollouts: Rollouts, sampling: Sampling) -> tuple[Ints, Ints]:
    """Return the chosen rollouts, and for each of all R the place of the one that stands for it."""
    count = len(rollouts.labels)
    if count <= sampling.timelines:
        return np.arange(count), np.arange(count)
    times_s = sampling.horizon_s * np.geomspace(1 / 128, 1, _TIMES)
    labels = np.ascontiguousarray(rollouts.at(times_s).T, np.int16)  # (times, R)
    candidates = np.linspace(0, count - 1, min(count, max(_CANDIDATES, sampling.timelines))).astype(
        int
    )
    agreement = (labels[:, candidates, None] == labels[:, None]).sum(axis=0, dtype=np.uint8)
    agreement = agreement.astype(np.float32)
    weights = rollouts.weights.astype(np.float32)
    best, chosen = np.zeros(count, np.float32), []
    for _ in range(sampling.timelines):
        gains = np.maximum(agreement, best) @ weights
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        best = np.maximum(best, agreement[chosen[-1]])
    stands_for = agreement[chosen].argmax(axis=0)
    stands_for[candidates[chosen]] = np.arange(len(chosen))
    return candidates[chosen], stands_for
