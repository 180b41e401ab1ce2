"""Tells whether tracks are like those that a model was trained on.

Four views of x are each compared with prototypes of the training data: the person, their pose
alone, the objects, and their layout alone. What is unknown, such as a lost hand or a new category,
is left out of the comparison, so it is never strange in itself.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from anticipation_ros.core.arrays import Floats
from anticipation_ros.core.body import trunk_among
from anticipation_ros.core.clock import to_s
from anticipation_ros.core.scene import Human

MEMORY_S = 4.0
_VIEWS = 4
_FLOOR = 0.02  # Of a mean squared distance: closer than this is no more familiar.


class Familiarity(NamedTuple):
    human: Floats  # (prototypes, features)
    pose: Floats  # (prototypes, features), with zeros in the columns that it leaves out.
    objects: Floats
    layout: Floats
    limits: Floats  # (views,), on the running mean of each view's strangeness.


class Comparer:
    def __init__(self, familiarity: Familiarity) -> None:
        views = familiarity[:_VIEWS]
        self._columns = [view.any(axis=0) for view in views]
        self._terms = [np.concatenate([-2 * view.T, np.square(view.T)]) for view in views]

    def strangeness(self, human: Floats, objects: Floats) -> Floats:
        """Return a log distance for each view, or NaN. Of the objects, the middle one counts."""
        result = np.full(_VIEWS, math.nan)
        objects = objects[objects[:, 0] != 0]  # Those that have ever been seen.
        for view, x in enumerate((human, human, objects, objects)):
            known = (x != 0) & self._columns[view]  # `Scaler.apply` gives 0 for what is unknown.
            x, counts = x * known, known.sum(axis=1)
            nearest = (np.concatenate([x, known], axis=1) @ self._terms[view]).min(axis=1)
            squares = (nearest + np.square(x).sum(axis=1))[counts > 3] / counts[counts > 3]
            if len(squares):
                result[view] = math.log(sorted(squares.tolist())[len(squares) // 2] + _FLOOR)
        return result


class RunningMean:
    """Forgets over MEMORY_S. NaN is no evidence, and with none the mean is NaN."""

    def __init__(self) -> None:
        self._total, self._weight = np.zeros(_VIEWS), np.zeros(_VIEWS)

    def add(self, values: Floats, elapsed_s: float) -> Floats:
        kept, known = math.exp(-elapsed_s / MEMORY_S), ~np.isnan(values)
        self._total = kept * self._total + np.where(known, values, 0)
        self._weight = kept * self._weight + known
        return self._total / np.where(self._weight > 0.5, self._weight, math.nan)


class Watch:
    """Judges one session's scenes."""

    def __init__(self, familiarity: Familiarity, keypoints: Sequence[str]) -> None:
        self._comparer, self._limits = Comparer(familiarity), familiarity.limits
        self._mean, self._last_ns = RunningMean(), 0
        self._trunk = set(compress(keypoints, trunk_among(keypoints)))
        self._listed: set[str] = set()

    def objection(self, human: Human, x: Sequence[Floats]) -> str:
        """Return what is unlike the training data, or nothing."""
        elapsed_s, self._last_ns = abs(to_s(human.stamp_ns - self._last_ns)), human.stamp_ns
        strange = self._mean.add(self._comparer.strangeness(*x), elapsed_s) > self._limits
        # Keypoints may be lost. But a tracker that does not even list two of the trunk's draws
        # another skeleton, and the body's size, by which all is measured, would be misread.
        self._listed |= self._trunk.intersection(human.names)
        if len(self._listed) < 2 <= len(self._trunk):
            return "the person's keypoints"
        if strange[:2].any():
            return "the person's pose and movements"
        return "the objects" if strange.any() else ""
