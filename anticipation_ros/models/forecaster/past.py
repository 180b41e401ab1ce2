"""What the default forecaster remembers of a past: a few totals, whatever its length."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from anticipation_ros.core.arrays import Bools, Floats, Ints
from anticipation_ros.core.vocabulary import RESERVED
from anticipation_ros.models.forecaster.runs import Run

LEAST_S = 0.05  # No segment is drawn shorter, and no logarithm is taken of less.
_MOST_SPREADS = 3.0  # One freak length must not set the tempo.
_TEMPO_STEPS, _PROGRESS_STEPS = 2, 4  # Half the tempo, and half the progress, show after these.
SCALARS = 4  # The features that are not per activity.


class Norms(NamedTuple):
    """How long each of the A activities usually lasts."""

    log_s: Floats  # (A,): the mean of the logarithm of its seconds
    spread: Floats  # (A,): the standard deviation of that logarithm

    def in_usual_lengths(self, activity: Ints, length_s: Floats) -> Floats:
        return np.maximum(length_s, LEAST_S) * np.exp(-self.log_s[activity])

    def slowness(self, activity: Ints, usual_lengths: Floats) -> Floats:
        """Return by how many spreads each length passes the usual one."""
        spreads = np.log(usual_lengths) / self.spread[activity]
        return np.minimum(np.maximum(spreads, -_MOST_SPREADS), _MOST_SPREADS)


class Pasts(NamedTuple):
    """N pasts of finished segments. A step is a segment that is neither `idle` nor `unknown`.

    The label A stands for the session's start, and in a future for the task's end.
    """

    spent: Floats  # (N, A): the time spent in each step, in units of its usual length
    labels: Ints  # (N, 4): the last segment, the last step, the step before that, the task
    totals: Floats  # (N, 3): the last step's slowness, the sum of all steps' slowness, their count

    @classmethod
    def of(cls, activities: Ints, lengths_s: Floats, norms: Norms) -> Pasts:
        """Sum up one past, as `add` would segment by segment."""
        count = len(norms.log_s)
        is_step = activities < count - len(RESERVED)
        steps = activities[is_step]
        usual = norms.in_usual_lengths(steps, lengths_s[is_step])
        slowness = norms.slowness(steps, usual)
        before, last = [count, count, *steps[-2:]][-2:]
        return cls(
            np.bincount(steps, usual, count).astype(np.float32)[None],
            np.array([[activities[-1] if len(activities) else count, last, before, 0]]),
            np.array([[slowness[-1] if len(steps) else 0, slowness.sum(), len(steps)]], np.float32),
        )

    @classmethod
    def of_prefixes(cls, activities: Ints, lengths_s: Floats, sizes: Ints, norms: Norms) -> Pasts:
        """Return the past before each segment of several runs, which lie end to end."""
        pasts = cls.of(activities[:0], lengths_s[:0], norms).take(np.zeros(len(activities), int))
        firsts = sizes.cumsum() - sizes
        for place in range(1, sizes.max()):
            rows = firsts[sizes > place] + place
            longer = pasts.take(rows - 1)
            longer.add(activities[rows - 1], lengths_s[rows - 1], norms)
            for whole, part in zip(pasts, longer, strict=True):
                whole[rows] = part
        return pasts

    @classmethod
    def stack(cls, pasts: Sequence[Pasts]) -> Pasts:
        if len(pasts) == 1:
            return pasts[0]
        return cls(*map(np.concatenate, zip(*pasts, strict=True)))

    def take(self, rows: Ints) -> Pasts:
        return Pasts(self.spent.take(rows, 0), self.labels.take(rows, 0), self.totals.take(rows, 0))

    def add(
        self, activity: Ints, length_s: Floats, norms: Norms, where: Bools | None = None
    ) -> None:
        """Append one segment to each past, in place. A pause makes no progress."""
        is_step = activity < self.spent.shape[1] - len(RESERVED)
        if where is None:
            self.labels[:, 0] = activity
        else:
            self.labels[where, 0], is_step = activity[where], is_step & where
        rows = is_step.nonzero()[0]
        steps: Ints | slice = slice(None)  # Far faster than indices, and the usual case.
        if len(rows) < len(activity):
            steps, activity, length_s = rows, activity[rows], length_s[rows]
        usual = norms.in_usual_lengths(activity, length_s)
        slowness = norms.slowness(activity, usual)
        self.spent[rows, activity] += usual
        self.labels[steps, 2] = self.labels[steps, 1]
        self.labels[steps, 1] = activity
        self.totals[steps, 0] = slowness
        self.totals[steps, 1] += slowness
        self.totals[steps, 2] += 1

    def features(self) -> Floats:
        """Return (N, 2A + SCALARS): what is done, how much of it, the tempo and the progress.

        Each is bounded, so a past longer than any in training leads nowhere wild.
        """
        rows, count = self.spent.shape
        features = np.empty((rows, 2 * count + SCALARS), np.float32)
        features[:, :count] = self.spent > 0
        np.divide(self.spent, self.spent + 1, out=features[:, count:-SCALARS])
        features[:, -4] = self.labels[:, 0] != self.labels[:, 1]  # It ends in a pause.
        features[:, -3] = self.totals[:, 0]
        steps = self.totals[:, 2]
        features[:, -2] = self.totals[:, 1] / (steps + _TEMPO_STEPS)
        features[:, -1] = steps / (steps + _PROGRESS_STEPS)
        return features


def slower(features: Floats) -> Floats:
    """Return the scalar features as they would be had the last step been one spread slower."""
    changed = features.copy()
    steps = _PROGRESS_STEPS * features[:, -1] / (1 - features[:, -1])
    changed[:, -3] += 1
    changed[:, -2] += 1 / (steps + _TEMPO_STEPS)
    return changed


class Presents(NamedTuple):
    """N ways that things may stand now."""

    pasts: Pasts
    current: Ints  # (N,): the activity under way, or A if nothing has begun
    elapsed_s: Floats  # (N,): since it began

    @classmethod
    def of(cls, runs: Sequence[Run], norms: Norms) -> Presents:
        return cls(
            Pasts.stack([Pasts.of(r.activities[:-1], r.lengths_s[:-1], norms) for r in runs]),
            np.array([r.activities[-1] if len(r.activities) else len(norms.log_s) for r in runs]),
            np.array([r.lengths_s[-1] if len(r.activities) else 0.0 for r in runs]),
        )

    @classmethod
    def stack(cls, presents: Sequence[Presents]) -> Presents:
        if len(presents) == 1:
            return presents[0]
        pasts, current, elapsed_s = zip(*presents, strict=True)
        return cls(Pasts.stack(pasts), np.concatenate(current), np.concatenate(elapsed_s))

    def take(self, rows: Ints) -> Presents:
        return Presents(self.pasts.take(rows), self.current[rows], self.elapsed_s[rows])
