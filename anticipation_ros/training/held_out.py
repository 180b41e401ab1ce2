"""Fills `evaluate`'s tables for held-out people, from copies of the parts that are blind to them.

The belief has already followed every held-out frame, so only the forecasts are left to draw. They
are drawn at an even sample of `evaluate`'s cuts, which reaches every person at a bounded cost.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from anticipation_ros.core.arrays import Floats
from anticipation_ros.core.history import History
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.settings import Sampling
from anticipation_ros.core.status import HEALTHY
from anticipation_ros.evaluation.cuts import Cut, cut_times_s
from anticipation_ros.evaluation.long_range import NOTHING, LongRange, baseline_of
from anticipation_ros.models.common.progress import progress
from anticipation_ros.models.forecaster.training.fit import Copy
from anticipation_ros.models.forecaster.training.scores import Trial, spaced

_MOST_CUTS, _CUTS_A_RECORDING = 600, 30

type Histories = Mapping[Recording, Mapping[float, History]]  # By the time of the cut.


def sampled_cuts(recordings: Sequence[Recording]) -> dict[Recording, Floats]:
    """Spread cuts evenly over all of the time, so that seconds are pooled as in `evaluate`."""
    cuts = [(r, time_s) for r in recordings for time_s in cut_times_s(r).tolist()]
    times_s: dict[Recording, list[float]] = {}
    for recording, time_s in spaced(cuts, min(_MOST_CUTS, _CUTS_A_RECORDING * len(recordings))):
        times_s.setdefault(recording, []).append(time_s)
    return {recording: np.array(times) for recording, times in times_s.items()}


def score_held_out(
    copies: Sequence[Copy], recognised: Histories, seed: int
) -> dict[Recording, LongRange]:
    """`recognised` has the histories at the sampled cuts. Without any, the true labels serve."""
    histories = recognised or {
        recording: {time_s: Trial.true(recording, time_s).history for time_s in times_s.tolist()}
        for recording, times_s in sampled_cuts([r for c in copies for r in c.held]).items()
    }
    tables, sampling = {}, Sampling()
    for forecaster, chain, held in progress(copies, "scoring the whole pipeline"):
        baseline = baseline_of(chain)
        for recording in filter(histories.__contains__, held):
            table = tables[recording] = LongRange(recording, chained=True)
            for time_s, history in histories[recording].items():
                forecast = replace(forecaster.forecast(history, sampling, seed), health=HEALTHY)
                table.add(Cut(time_s, "OK", forecast, 0.0), baseline)
            table.truth[table.predicted[:, 0] == NOTHING] = NOTHING
    return tables
