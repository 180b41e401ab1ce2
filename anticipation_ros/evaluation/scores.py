"""Accuracy and Brier score, now and by horizon, beside the baselines."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from anticipation_ros.core.forecast import Forecast
from anticipation_ros.core.metrics.baselines import Score
from anticipation_ros.core.recording import Recording
from anticipation_ros.evaluation.cuts import Listener, timed
from anticipation_ros.evaluation.long_range import HORIZONS_S, NOTHING, LongRange


class Scores(NamedTuple):
    now: Score
    by_horizon: dict[int, Score]  # By the seconds ahead.

    @property
    def ahead(self) -> Score:
        """The mean over the horizons."""
        scores = list(self.by_horizon.values())
        return Score(*np.mean(scores, axis=0).tolist()) if scores else Score()

    @property
    def named(self) -> dict[str, float]:
        """As metrics. The baselines that start from the model's own "now" have none for now."""
        now = self.now._asdict().items()
        named = {f"{n}_now": v for n, v in now if not n.startswith(("hold", "chain"))}
        named |= self.ahead._asdict()
        for horizon_s, score in self.by_horizon.items():
            named |= {f"{name}_{horizon_s}s": value for name, value in score._asdict().items()}
        return named | {"brier_gain": self.ahead.gain}


def score_forecasts(*runs: tuple[Recording, Iterable[Forecast]]) -> Scores:
    """Score recordings, each with its forecasts in order, as if these arrived at their stamps."""
    tables = []
    for recording, forecasts in runs:
        tables.append(LongRange(recording))
        arrivals = timed(((f.stamp_ns, f) for f in forecasts), recording.origin_ns)
        for cut in Listener(recording).cuts(arrivals):
            tables[-1].add(cut)
    return pooled_scores(tables)


def pooled_scores(tables: Sequence[LongRange]) -> Scores:
    """Each cut counts once, so a long recording counts for more than a short one."""
    truth, predicted, brier, chain_predicted, chain_brier = (
        np.concatenate([getattr(table, name) for table in tables])
        for name in ("truth", "predicted", "brier", "chain_predicted", "chain_brier")
    )
    scores = {}
    for column, horizon_s in enumerate(HORIZONS_S.tolist()):
        if not (rows := truth[:, column] != NOTHING).any():
            continue
        scores[horizon_s] = Score.of(
            predicted[rows, column], brier[rows, column], predicted[rows, 0], truth[rows, column]
        )
        if not np.isnan(chain_brier).any():
            scores[horizon_s] = scores[horizon_s].with_chain(
                chain_predicted[rows, column], chain_brier[rows, column], truth[rows, column]
            )
    return Scores(scores.pop(0, Score()), scores)
