"""Tells whether tracks are like those that a model was trained on.

Four views of x are each compared with prototypes of the training data: the person, their pose
alone, the objects, and their layout alone. What is unknown, such as a lost hand or a new category,
is left out of the comparison, so it is never strange in itself.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from anticipation_ros.core.arrays import Floats
from anticipation_ros.core.body import hands_among, trunk_among
from anticipation_ros.core.clock import to_s
from anticipation_ros.core.scene import Human, TrackFormat

MEMORY_S = 4.0
_UNLIKE = "are unlike those that the interaction model was trained on"
_VIEWS = 4
_FLOOR = 0.02  # Of a mean squared distance: closer than this is no more familiar.


class Familiarity(NamedTuple):
    human: Floats  # (prototypes, features)
    pose: Floats  # (prototypes, features), with zeros in the columns that it leaves out.
    objects: Floats
    layout: Floats
    limits: Floats  # (views,), on the running mean of each view's strangeness.


class _Views:
    """The views of one kind of entity, measured by one product."""

    def __init__(self, *views: Floats) -> None:
        sizes, prototypes = [len(view) for view in views], np.concatenate(views).T
        self._starts = np.cumsum([0, *sizes[:-1]])
        self._columns = np.array([view.any(axis=0) for view in views], np.float32).T
        # The sum of (x - p)^2 over the known columns, as terms in x and in `known`. The term in
        # x^2 is the same for all of a view's prototypes, so it is added to the nearest alone.
        self._terms = np.concatenate([-2 * prototypes, np.square(prototypes)])

    def distances(self, x: Floats) -> Floats:
        """Return (..., views): the mean square to the nearest prototype. NaN: too little known."""
        rows = x.reshape(-1, x.shape[-1])
        known = (rows != 0).astype(np.float32)  # `Scaler.apply` gives 0 for what is unknown.
        sums = np.concatenate([rows, known], axis=1) @ self._terms
        nearest, counts = np.minimum.reduceat(sums, self._starts, axis=1), known @ self._columns
        nearest += np.square(rows) @ self._columns
        means: Floats = nearest / np.where(counts > 3, counts, np.nan)
        return means.reshape(*x.shape[:-1], len(self._starts))


class Comparer:
    def __init__(self, familiarity: Familiarity) -> None:
        self._human = _Views(familiarity.human, familiarity.pose)
        self._objects = _Views(familiarity.objects, familiarity.layout)

    def strangeness(self, human: Floats, objects: Floats) -> Floats:
        """Return (..., views): a log distance, or NaN. Of the objects, the middle one counts."""
        person, things = self._human.distances(human), self._objects.distances(objects)
        things[objects[..., 0] == 0] = np.nan  # Those that have never been seen.
        middle = _middle(things) if objects.shape[-2] else np.nan * person
        return np.log(np.concatenate([person, middle], axis=-1)[..., 0, :].astype(float) + _FLOOR)


def _middle(values: Floats) -> Floats:
    """The upper median along the last axis but one, of what is not NaN."""
    known = (~np.isnan(values)).sum(axis=-2, keepdims=True)
    return np.take_along_axis(np.sort(values, axis=-2), known // 2, -2)  # NaN sorts last.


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
    """Checks one session's scenes."""

    def __init__(self, familiarity: Familiarity, track_format: TrackFormat) -> None:
        self._comparer, self._limits = Comparer(familiarity), familiarity.limits
        self._mean, self._last_ns = RunningMean(), 0
        self._format, keypoints = track_format, track_format.keypoints
        self._trunk, self._hands = trunk_among(keypoints), hands_among(keypoints)
        self._listed = np.zeros(len(keypoints), bool)

    def objections(self, humans: Sequence[Human], x: Sequence[Floats]) -> list[str]:
        """Return for each scene in turn what is unlike the training data, or nothing."""
        return list(map(self._objection, humans, self._comparer.strangeness(*x)))

    def _objection(self, human: Human, strangeness: Floats) -> str:
        elapsed_s, self._last_ns = abs(to_s(human.stamp_ns - self._last_ns)), human.stamp_ns
        strange = (self._mean.add(strangeness, elapsed_s) > self._limits).tolist()
        # Keypoints may be lost. But a tracker that does not even list two of the trunk's draws
        # another skeleton, and the body's size, by which all is measured, would be misread.
        self._listed |= np.greater_equal(self._format.rows_among(human.names), 0)
        if np.count_nonzero(self._listed & self._trunk) < 2 <= np.count_nonzero(self._trunk):
            return f"the person's keypoints {_UNLIKE}"
        if len(self._hands) and not np.count_nonzero(self._listed & self._hands):
            return "none of the person's keypoints is named as a hand or a wrist"
        if any(strange[:2]):
            return (
                f"the person's pose and movements {_UNLIKE}: "
                "the tracker may be unsteady, or the picture turned"
            )
        cause = "their boxes may be in other units than the keypoints"
        return f"the objects {_UNLIKE}: {cause}" if any(strange) else ""
