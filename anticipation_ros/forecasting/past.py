"""What the default forecaster remembers of a past: a few totals, whatever its length."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from anticipation_ros.core.arrays import Floats, Ints
from anticipation_ros.core.vocabulary import RESERVED

LEAST_S = 0.05  # No segment is drawn shorter, and no logarithm is taken of less.
_MOST_SPREADS = 3.0  # One freak length must not set the tempo.
_TEMPO_PRIOR_STEPS = 2.0
SCALARS = 5  # The features that are not per activity.


class Norms(NamedTuple):
    """How long each of the A activities usually lasts."""

    log_s: Floats  # (A,): the mean of the logarithm of its seconds
    spread: Floats  # (A,): the standard deviation of that logarithm

    def slowness(self, activity: Ints, length_s: Floats) -> Floats:
        """Return by how many spreads each length passes the usual one."""
        excess = np.log(np.maximum(length_s, LEAST_S)) - self.log_s[activity]
        return np.minimum(np.maximum(excess / self.spread[activity], -_MOST_SPREADS), _MOST_SPREADS)


class Pasts(NamedTuple):
    """N pasts of finished segments. A step is a segment that is neither `idle` nor `unknown`.

    The label A stands for the session's start, and in a future for the task's end.
    """

    spent: Floats  # (N, A): the time spent in each step, in units of its usual length
    labels: Ints  # (N, 3): the last segment, the last step, and the step before that
    totals: Floats  # (N, 4): the last step's slowness; the sums of slowness, steps and seconds

    @classmethod
    def of(cls, activities: Ints, lengths_s: Floats, norms: Norms) -> Pasts:
        """Sum up one past, as `add` would segment by segment."""
        count = len(norms.log_s)
        is_step = activities < count - len(RESERVED)
        steps, steps_s = activities[is_step], np.maximum(lengths_s[is_step], LEAST_S)
        slowness = norms.slowness(steps, steps_s)
        spent = np.bincount(steps, steps_s, count) * np.exp(-norms.log_s)
        before, last = [count, count, *steps[-2:]][-2:]
        return cls(
            spent.astype(np.float32)[None],
            np.array([[activities[-1] if len(activities) else count, last, before]]),
            np.array(
                [[slowness[-1:].sum(), slowness.sum(), len(steps), steps_s.sum()]], np.float32
            ),
        )

    @classmethod
    def stack(cls, pasts: Sequence[Pasts]) -> Pasts:
        return cls(*map(np.concatenate, zip(*pasts, strict=True)))

    def take(self, rows: Ints) -> Pasts:
        return Pasts(self.spent.take(rows, 0), self.labels.take(rows, 0), self.totals.take(rows, 0))

    def add(self, activity: Ints, length_s: Floats, norms: Norms) -> None:
        """Append one segment to each past, in place. A pause makes no progress."""
        self.labels[:, 0] = activity
        rows = (activity < self.spent.shape[1] - len(RESERVED)).nonzero()[0]
        steps: Ints | slice = slice(None)  # Far faster than indices, and the usual case.
        if len(rows) < len(activity):
            steps, activity, length_s = rows, activity[rows], length_s[rows]
        slowness = norms.slowness(activity, length_s)
        self.spent[rows, activity] += length_s * np.exp(-norms.log_s[activity])
        self.labels[steps, 2] = self.labels[steps, 1]
        self.labels[steps, 1] = activity
        self.totals[steps, 0] = slowness
        self.totals[steps, 1] += slowness
        self.totals[steps, 2] += 1
        self.totals[steps, 3] += length_s

    def features(self, norms: Norms) -> Floats:
        """Return (N, 2A + SCALARS): what is done, how much of it, the tempo and the progress."""
        count = self.spent.shape[1]
        scalars = np.empty((len(self.spent), SCALARS), np.float32)
        scalars[:, 0] = self.totals[:, 0]
        scalars[:, 1] = self.totals[:, 1] / (self.totals[:, 2] + _TEMPO_PRIOR_STEPS)
        scalars[:, 2] = self.labels[:, 0] != self.labels[:, 1]  # It ends in a pause.
        scalars[:, 3:] = np.log1p(self.totals[:, 2:] * (1.0, np.exp(-norms.log_s[count - 1]))) / 2
        amount = self.spent / (self.spent + 1)
        return np.concatenate([self.spent > 0, amount, scalars], axis=1, dtype=np.float32)
