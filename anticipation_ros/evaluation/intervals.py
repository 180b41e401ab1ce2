"""How far the headline scores would move with other people, or else other recordings."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial

import numpy as np

from anticipation_ros.core.arrays import Floats, Ints
from anticipation_ros.core.metrics.bootstrap import interval
from anticipation_ros.evaluation.long_range import HORIZONS_S, NOTHING, LongRange
from anticipation_ros.evaluation.outcome import Outcome
from anticipation_ros.evaluation.scores import Scores, hold_briers

_FEWEST_GROUPS = 4  # With fewer, resampling them says nothing.
_CUTS, _RIGHT, _BRIER, _BASELINE_BRIER = range(4)


def intervals(outcomes: Sequence[Outcome], scores: Scores) -> dict[str, tuple[float, float]]:
    """Return 95% intervals, by metric."""
    outcomes = [outcome for outcome in outcomes if (outcome.long.truth != NOTHING).any()]
    by_person = len({outcome.recording.group for outcome in outcomes}) >= _FEWEST_GROUPS
    tables = [outcome.long for outcome in outcomes]
    holds = scores.ahead.hold_brier < scores.ahead.frequencies_brier
    baselines = map(_holding, tables) if holds else _frequencies(tables)
    sums: dict[str, Floats] = defaultdict(lambda: np.zeros((4, len(HORIZONS_S))))
    for outcome, baseline in zip(outcomes, baselines, strict=True):
        table, recording = outcome.long, outcome.recording
        scored = table.truth != NOTHING
        values = np.array([scored, table.truth == table.predicted, table.brier, baseline])
        sums[recording.group if by_person else recording.name] += (values * scored).sum(axis=1)
    if len(sums) < _FEWEST_GROUPS:
        return {}
    ahead = np.flatnonzero(np.isin(HORIZONS_S, list(scores.by_horizon)))
    right, brier, baseline = np.eye(4)[[_RIGHT, _BRIER, _BASELINE_BRIER]]
    wanted = {"accuracy_now": (right, np.array([0]))}
    if len(ahead):
        wanted.update(
            accuracy=(right, ahead), brier=(brier, ahead), brier_gain=(baseline - brier, ahead)
        )
    return {
        name: interval([np.array(list(sums.values()))], partial(_mean, *what))[1:]
        for name, what in wanted.items()
    }


def _mean(weights: Floats, columns: Ints, sums: Floats) -> float:
    columns = columns[sums[_CUTS, columns] > 0]
    return float(np.mean(weights @ sums[:, columns] / sums[_CUTS, columns]))


def _holding(table: LongRange) -> Floats:
    return hold_briers(table.predicted[:, :1], table.truth)


def _frequencies(tables: Sequence[LongRange]) -> list[Floats]:
    """Each cut's Brier score, had the pooled class frequencies been said."""
    briers: list[Floats] = [np.zeros(table.truth.shape) for table in tables]
    for column in range(len(HORIZONS_S)):
        counts = Counter(label for t in tables for label in t.truth[:, column] if label != NOTHING)
        total = max(1, counts.total())
        squares = sum((count / total) ** 2 for count in counts.values())
        for table, brier in zip(tables, briers, strict=True):
            brier[:, column] = [squares - 2 * counts[t] / total + 1 for t in table.truth[:, column]]
    return briers
