"""The one forecast that sums many rollouts up."""

from __future__ import annotations

from functools import lru_cache
from itertools import islice, repeat
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from anticipation_ros.core.arrays import Floats, Ints
from anticipation_ros.core.forecast import Forecast
from anticipation_ros.core.settings import Sampling
from anticipation_ros.core.timeline import Segment, Timeline
from anticipation_ros.core.vocabulary import Vocabulary
from anticipation_ros.models.forecaster.coverage import cover
from anticipation_ros.models.forecaster.rollouts import Rollouts

_QUANTILES = np.array([[0.1], [0.5], [0.9]])
_NO_SHARES = np.zeros(0)


class Digest:
    """Turns rollouts into a forecast.

    All that rests on their labels is worked out once. `forecast` then takes each rollout's time
    left, tempo and weight, which are all that changes while an activity goes on.
    """

    def __init__(self, rollouts: Rollouts, vocabulary: Vocabulary, sampling: Sampling) -> None:
        self._vocabulary, self._sampling = vocabulary, sampling
        labels, over = rollouts.labels, len(vocabulary)
        self._current = labels[:, 0]
        after_s = rollouts.ends_s - rollouts.ends_s[:, :1]  # (R, S): from the first segment's end

        # A change is the end of one segment, and the start of the next or of the task's end.
        self._rollout, place = (labels[:, :-1] != over).nonzero()
        self._from, self._to = labels[self._rollout, place], labels[self._rollout, place + 1]
        self._after_s = after_s[self._rollout, place]
        pairs, changes = self._rollout * (over + 1) + self._to, np.arange(len(place))
        first = np.empty(len(labels) * (over + 1), np.int32)
        first[pairs[::-1]] = changes[::-1]  # The value that is written last stays.
        self._next_starts = ((first[pairs] == changes) & (self._to != over)).nonzero()[0]

        self._shown, self._stands_for = cover(rollouts, sampling)
        self._shown_names = _names(vocabulary)[labels[self._shown]]
        self._shown_after_s = after_s[self._shown]

    def forecast(
        self,
        left_s: Floats,
        elapsed_s: Floats,
        weights: Floats,
        done: Floats,
        stretch: Floats | None = None,
        tasks: tuple[str, ...] = (),
        task_shares: Floats = _NO_SHARES,
    ) -> Forecast:
        """`done` is of (A,) and the others of (R,). `stretch` scales all segments but the first."""
        stretch = np.ones(len(left_s)) if stretch is None else stretch
        sampling, count = self._sampling, len(self._vocabulary)
        times_s = left_s[self._rollout] + self._after_s * stretch[self._rollout]
        masses = weights[self._rollout]
        # The first row that shows each change. One more row takes those past the horizon.
        rows = np.minimum(np.ceil(times_s / sampling.time_step_s), sampling.rows).astype(int)
        width, starts = 2 * (count + 1), self._next_starts
        # The changes to both grids lie side by side, to be added up along time in one pass.
        cells = rows * width
        entered = cells + self._to
        moved = np.concatenate(
            [self._current, entered, cells + self._from, entered[starts] + count + 1]
        )
        amounts = np.concatenate([weights, masses, -masses, masses[starts]])
        changes = np.bincount(moved, amounts, (sampling.rows + 1) * width).reshape(-1, width)
        grids = changes[:-1].cumsum(axis=0).astype(np.float32)
        grids[grids < 1e-12] = 0  # What rounding leaves of a sum that cancels.
        probabilities, started_by = grids[:, :count], grids[:, count + 1 : -1]

        now = np.bincount(self._current, weights, count)
        starts = starts[times_s[starts] <= sampling.horizon_s]
        current = int(now.argmax())
        is_current = self._current == current
        return Forecast(
            self._vocabulary,
            sampling.horizon_s,
            sampling.time_step_s,
            self._timelines(left_s, elapsed_s, weights, stretch),
            probabilities,
            started_by,
            done,
            _quantiles(self._to[starts], times_s[starts], masses[starts], count),
            self._vocabulary.names[current],
            min(1.0, float(now[current])),
            _median(left_s[is_current], weights[is_current]),
            tasks=tasks,
            task_probabilities=task_shares,
        )

    def _timelines(
        self, left_s: Floats, elapsed_s: Floats, weights: Floats, stretch: Floats
    ) -> tuple[Timeline, ...]:
        ends_s = self._shown_after_s * stretch[self._shown, None] + left_s[self._shown, None]
        starts_s = np.concatenate([0 - elapsed_s[self._shown, None], ends_s[:, :-1]], axis=1)
        begun = starts_s <= self._sampling.horizon_s
        real = begun & (ends_s < np.inf)
        names, starts_s = self._shown_names[real].tolist(), starts_s[real]
        fields = zip(names, starts_s.tolist(), (ends_s[real] - starts_s).tolist(), strict=True)
        segments = map(tuple.__new__, repeat(Segment), fields)  # Twice as fast as its constructor.
        timelines = map(
            Timeline,
            np.minimum(np.bincount(self._stands_for, weights), 1).tolist(),
            np.any(begun & ~real, axis=1).tolist(),
            [tuple(islice(segments, count)) for count in real.sum(axis=1).tolist()],
        )
        return tuple(sorted(timelines, key=attrgetter("weight"), reverse=True))


@lru_cache(maxsize=8)
def _names(vocabulary: Vocabulary) -> NDArray[np.object_]:
    return np.array((*vocabulary.names, None), object)


def _quantiles(activities: Ints, times_s: Floats, masses: Floats, count: int) -> Floats:
    """Return (3, count): the weighted 10, 50 and 90% times of each activity, or NaN."""
    if not len(times_s):
        return np.full((3, count), np.nan)
    order = (activities * (times_s.max() + 1) + times_s).argsort()
    totals = np.bincount(activities, masses, count)
    wanted = totals.cumsum() - totals * (1 - _QUANTILES)
    found = masses[order].cumsum().searchsorted(wanted)
    return np.where(totals > 0, times_s[order.take(found, mode="clip")], np.nan)


def _median(values: Floats, weights: Floats) -> float:
    order = values.argsort()
    cumulative = weights[order].cumsum()
    return float(values[order[cumulative.searchsorted(cumulative[-1] / 2)]])
