"""How far the headline scores would move with other people, or else other recordings."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

import numpy as np

from anticipation_ros.core.arrays import Floats, Ints
from anticipation_ros.core.metrics.baselines import frequency_briers, hold_briers
from anticipation_ros.core.metrics.bootstrap import interval
from anticipation_ros.core.recording import groups_of
from anticipation_ros.evaluation.long_range import HORIZONS_S, NOTHING, LongRange
from anticipation_ros.evaluation.outcome import Outcome
from anticipation_ros.evaluation.scores import Scores

_FEWEST_GROUPS = 4  # With fewer, resampling them says nothing.
_CUTS, _RIGHT, _BRIER, _BASELINE_BRIER = range(4)


def intervals(outcomes: Sequence[Outcome], scores: Scores) -> dict[str, tuple[float, float]]:
    """Return 95% intervals, by metric."""
    outcomes = [outcome for outcome in outcomes if (outcome.long.truth != NOTHING).any()]
    groups = groups_of([outcome.recording for outcome in outcomes], _FEWEST_GROUPS).names
    if len(set(groups)) < _FEWEST_GROUPS:
        return {}
    tables = [outcome.long for outcome in outcomes]
    baselines = _baselines(next(iter(scores.ahead.baselines), "hold"), tables)
    sums: dict[str, Floats] = defaultdict(lambda: np.zeros((4, len(HORIZONS_S))))
    for group, table, baseline in zip(groups, tables, baselines, strict=True):
        scored = table.truth != NOTHING
        values = np.array([scored, table.truth == table.predicted, table.brier, baseline])
        sums[group] += (values * scored).sum(axis=1)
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


def _baselines(name: str, tables: Sequence[LongRange]) -> list[Floats]:
    if name == "frequencies":
        return _frequencies(tables)
    if name == "chain":
        return [table.chain_brier for table in tables]
    return [hold_briers(table.predicted[:, :1], table.truth) for table in tables]


def _frequencies(tables: Sequence[LongRange]) -> list[Floats]:
    """Each cut's Brier score, had the pooled class frequencies been said."""
    truth = np.concatenate([table.truth for table in tables])
    briers = np.zeros(truth.shape)
    for column, scored in enumerate((truth != NOTHING).T):
        briers[scored, column] = frequency_briers(truth[scored, column])
    return np.split(briers, np.cumsum([len(table.truth) for table in tables])[:-1])
