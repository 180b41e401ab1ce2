"""Each cut's forecast beside what the person then did."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from anticipation_ros.core.arrays import Floats
from anticipation_ros.core.forecast import Forecast
from anticipation_ros.core.markov import ChainForecaster, MarkovChain
from anticipation_ros.core.metrics.anticipation import brier, with_end
from anticipation_ros.core.metrics.baselines import NOTHING
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.timeline import labels_at
from anticipation_ros.core.vocabulary import RESERVED, UNKNOWN
from anticipation_ros.evaluation.cuts import STEP_S, Cut, cut_times_s
from anticipation_ros.evaluation.reliability import Reliability

# 0 is now. Those short of a forecast's own horizon are scored.
HORIZONS_S = np.array([0, 1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1800])
OVER = "(task over)"


def baseline_of(chain: MarkovChain | None) -> ChainForecaster | None:
    return ChainForecaster(chain, HORIZONS_S.tolist()) if chain else None


class LongRange:
    """One recording's table: a row for each cut and a column for each horizon.

    A forecast that claims nothing is wrong, with a Brier score of 1, so that silence gains nothing.
    """

    def __init__(self, recording: Recording, *, chained: bool = False) -> None:
        self.times_s = cut_times_s(recording)
        shape = len(self.times_s), len(HORIZONS_S)
        self.truth = _truth(recording, self.times_s[:, None] + HORIZONS_S)  # NOTHING: not scored
        self.predicted = np.full(shape, NOTHING, object)
        self.probability = np.full(shape, np.nan, np.float32)  # Of what is predicted.
        self.brier = np.ones(shape, np.float32)
        self.chain_predicted = self.predicted.copy()
        self.chain_brier = np.full(shape, 1 if chained else np.nan, np.float32)
        self.started_by = Reliability()
        self.intervals = self.intervals_right = 0  # 10-90% times, and those that held the start.
        self._starts_s: dict[str, list[float]] = defaultdict(list)
        for segment in recording.activities:
            if segment.activity not in RESERVED:
                self._starts_s[segment.activity].append(segment.start_s)
        # Up to when it is known that an activity did not start.
        self._known_s = np.inf if recording.finished else recording.duration_s

    def add(self, cut: Cut, chain: ChainForecaster | None = None) -> None:
        """A table that is `chained` needs the chain with every cut."""
        row = int(cut.time_s / STEP_S)
        if cut.forecast:
            self.truth[row, 1:][HORIZONS_S[1:] >= cut.forecast.horizon_s] = NOTHING
        if not (forecast := cut.claim):
            return
        self.predicted[row, 0] = forecast.current_activity
        self.probability[row, 0] = forecast.current_probability
        if chain:
            grid = chain.forecast(forecast.current_activity, _elapsed_s(forecast) + cut.age_s)
            self.chain_predicted[row], self.chain_brier[row] = _judged(
                chain.vocabulary.names, grid, self.truth[row]
            )
        if not len(forecast.probabilities):
            return
        age_s = cut.age_s
        ahead_s = HORIZONS_S[HORIZONS_S + age_s <= forecast.horizon_s] + age_s  # From the stamp.
        rows = ahead_s / forecast.time_step_s
        self._add_activities(row, forecast, _between(forecast.probabilities, rows))
        if self.truth[row, 0]:
            started_by = _between(forecast.started_by, rows[1:])
            self._add_starts(cut.time_s - age_s, forecast, ahead_s[1:], started_by)

    def _add_activities(self, row: int, forecast: Forecast, grid: Floats) -> None:
        grid, count = with_end(grid), len(grid)
        likeliest, self.brier[row, :count] = _judged(
            forecast.activities, grid, self.truth[row, :count]
        )
        # For now, the message names the activity itself.
        self.predicted[row, 1:count] = likeliest[1:]
        self.probability[row, 1:count] = grid[1:].max(axis=1)

    def _add_starts(
        self, stamp_s: float, forecast: Forecast, ahead_s: Floats, started_by: Floats
    ) -> None:
        own = len(forecast.vocabulary.own)
        next_s = np.full(own, np.inf)  # (activities,): from the stamp to the true next start
        for activity, starts_s in self._starts_s.items():
            later = np.searchsorted(starts_s, stamp_s + 1e-6)
            if later < len(starts_s) and activity in forecast.vocabulary:
                next_s[forecast.vocabulary.index(activity)] = starts_s[later] - stamp_s
        known = stamp_s + ahead_s <= self._known_s
        self.started_by.add(started_by[known, :own], next_s <= ahead_s[known, None])
        if stamp_s + forecast.horizon_s <= self._known_s:
            early_s, _, late_s = forecast.next_start_s[:, :own]
            self.intervals += int((next_s <= forecast.horizon_s).sum())
            self.intervals_right += int(((early_s <= next_s) & (next_s <= late_s)).sum())


def _elapsed_s(forecast: Forecast) -> float:
    """For how long the activity that a forecast names has been under way, by its timelines."""
    firsts = (timeline.segments[0] for timeline in forecast.timelines if timeline.segments)
    return next((-s.start_s for s in firsts if s.activity == forecast.current_activity), 0.0)


def _judged(activities: Sequence[str], grid: Floats, truth: np.ndarray) -> tuple[list[str], Floats]:
    """Return each row's likeliest name and Brier score. The last column is the task being over."""
    names = (*activities, OVER)
    true = np.array([names.index(name) if name in names else -1 for name in truth], int)
    # A column of zeros is for the labels that are not among the names.
    briers = brier(np.column_stack([grid, np.zeros(len(grid))]), true)
    return [names[best] for best in grid.argmax(axis=1)], briers


def _truth(recording: Recording, times_s: Floats) -> np.ndarray:
    truth = np.array(labels_at(recording.activities, times_s.ravel(), NOTHING), object)
    truth = truth.reshape(times_s.shape)
    truth[truth == UNKNOWN] = NOTHING
    if recording.activities and recording.finished:
        end_s = recording.activities[-1].end_s - 1e-6
        truth[(times_s >= end_s) & (times_s[:, :1] < end_s)] = OVER
    return truth


def _between(grid: Floats, rows: Floats) -> Floats:
    """Read a grid at fractional rows."""
    below = np.minimum(rows.astype(int), len(grid) - 1)
    above, part = np.minimum(below + 1, len(grid) - 1), (rows - below)[:, None]
    return np.asarray(grid[below] + part * (grid[above] - grid[below]))
