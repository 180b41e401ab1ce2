"""What the default forecaster remembers of a past: a few totals, whatever its length."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from anticipation_ros.core.arrays import Bools, Floats, Ints
from anticipation_ros.core.vocabulary import RESERVED
from anticipation_ros.models.forecaster.lengths import Norms
from anticipation_ros.models.forecaster.runs import Run

SCALARS = 4  # The features that are not per activity.
PAUSED, SLOWNESS, TEMPO, PROGRESS = range(-SCALARS, 0)
SHOWN, LAST, BEFORE, TASK = range(4)  # The last segment, the last step, the one before, the task.

_ONE = np.array(1, np.float32)  # Arrays, for the reason given in `lengths`.
_FEWEST_SPREADS, _MOST_SPREADS = np.array(-3, np.float32), np.array(3, np.float32)
_MOST_LOG_LENGTHS = np.array(30, np.float32)
# Half the tempo, and half the progress, show after these.
_TEMPO_STEPS, _PROGRESS_STEPS = np.array(2, np.float32), np.array(4, np.float32)


def bounded(slowness: Floats) -> Floats:
    """One freak length must not set the tempo."""
    return np.minimum(np.maximum(slowness, _FEWEST_SPREADS), _MOST_SPREADS)


def _usual_lengths(activity: Ints, slowness: Floats, norms: Norms) -> Floats:
    return np.exp(np.minimum(slowness * norms.spread[activity], _MOST_LOG_LENGTHS))


class Pasts(NamedTuple):
    """N pasts of finished segments. A step is a segment that is neither `idle` nor `unknown`.

    The features say which steps are done, and how much of each: s / (s + 1) after s usual lengths.
    Then come the scalars: whether it ends in a pause, the last step's slowness, the mean slowness
    and the progress. Each is bounded, so a past longer than any in training leads nowhere wild.

    The label A stands for the session's start, and in a future for the task's end.
    """

    features: Floats  # (N, 2A + SCALARS)
    labels: Ints  # (N, 4)
    steps: Floats  # (N,): how many there were

    @classmethod
    def of_totals(cls, spent: Floats, labels: Ints, slowness: Floats, steps: Floats) -> Pasts:
        """`spent` is of (N, A), in usual lengths. `slowness` is the last step's, and all steps'."""
        count, steps = spent.shape[1], steps.astype(np.float32)
        features = np.empty((len(spent), 2 * count + SCALARS), np.float32)
        features[:, :count], features[:, count:-SCALARS] = spent > 0, spent / (spent + _ONE)
        features[:, PAUSED] = labels[:, SHOWN] != labels[:, LAST]
        features[:, SLOWNESS] = slowness[0]
        features[:, TEMPO] = slowness[1] / (steps + _TEMPO_STEPS)
        features[:, PROGRESS] = steps / (steps + _PROGRESS_STEPS)
        return cls(features, labels, steps)

    @classmethod
    def of(cls, activities: Ints, lengths_s: Floats, norms: Norms) -> Pasts:
        """Sum up one past, as `add` would segment by segment."""
        count = len(norms.log_s)
        is_step = activities < count - len(RESERVED)
        steps = activities[is_step]
        slowness = norms.slowness(steps, lengths_s[is_step])
        usual, slowness = _usual_lengths(steps, slowness, norms), bounded(slowness)
        before, last = [count, count, *steps[-2:]][-2:]
        return cls.of_totals(
            np.bincount(steps, usual, count)[None],
            np.array([[activities[-1] if len(activities) else count, last, before, 0]]),
            np.array([slowness[-1] if len(steps) else 0, slowness.sum()]),
            np.array([len(steps)], np.float32),
        )

    @classmethod
    def of_prefixes(cls, activities: Ints, lengths_s: Floats, sizes: Ints, norms: Norms) -> Pasts:
        """Return the past before each segment of several runs, which lie end to end."""
        pasts = cls.of(activities[:0], lengths_s[:0], norms).take(np.zeros(len(activities), int))
        firsts = sizes.cumsum() - sizes
        slowness = norms.slowness(activities % len(norms.log_s), lengths_s)
        for place in range(1, sizes.max()):
            rows = firsts[sizes > place] + place
            longer = pasts.take(rows - 1)
            longer.add(activities[rows - 1], slowness[rows - 1], norms)
            for whole, part in zip(pasts, longer, strict=True):
                whole[rows] = part
        return pasts

    @classmethod
    def stack(cls, pasts: Sequence[Pasts]) -> Pasts:
        if len(pasts) == 1:
            return pasts[0]
        return cls(*map(np.concatenate, zip(*pasts, strict=True)))

    @property
    def done(self) -> Floats:
        """(N, A): 1 for each step that is done, else 0."""
        return self.features[:, : (self.features.shape[1] - SCALARS) // 2]

    def take(self, rows: Ints) -> Pasts:
        return Pasts(self.features.take(rows, 0), self.labels.take(rows, 0), self.steps[rows])

    def add(
        self, activity: Ints, slowness: Floats, norms: Norms, where: Bools | None = None
    ) -> None:
        """Append one segment to each past, in place. A pause makes no progress."""
        features, labels, steps = self
        count = len(norms.log_s)
        cells = np.arange(0, features.size, features.shape[1]) + activity
        rows: Ints | slice = slice(None)  # Far faster than indices, and the usual case.
        if where is not None or activity[activity.argmax()] >= count - len(RESERVED):
            where = np.ones(len(activity), bool) if where is None else where
            labels[where, SHOWN], features[where, PAUSED] = activity[where], 1
            rows = (where & (activity < count - len(RESERVED))).nonzero()[0]
            activity, slowness, cells = activity[rows], slowness[rows], cells[rows]
        labels[rows, BEFORE] = labels[rows, LAST]
        labels[rows, SHOWN] = labels[rows, LAST] = activity

        usual, slowness = _usual_lengths(activity, slowness, norms), bounded(slowness)
        flat = features.reshape(-1)
        flat[cells], shares = _ONE, flat[count:]
        left = _ONE - shares[cells]  # 1 / (s + 1)
        shares[cells] = _ONE - left / (_ONE + usual * left)
        steps[rows] = now = steps[rows] + _ONE
        tempo = features[rows, TEMPO]
        features[rows, TEMPO] = tempo + (slowness - tempo) / (now + _TEMPO_STEPS)
        features[rows, PROGRESS] = now / (now + _PROGRESS_STEPS)
        features[rows, PAUSED], features[rows, SLOWNESS] = 0, slowness


def slower(features: Floats) -> Floats:
    """Return the features as they would be had the last step been one spread slower."""
    changed = features.copy()
    steps = _PROGRESS_STEPS * features[:, PROGRESS] / (1 - features[:, PROGRESS])
    changed[:, SLOWNESS] += 1
    changed[:, TEMPO] += 1 / (steps + _TEMPO_STEPS)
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
