"""Trains a forecaster and scores it on held-out people."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from anticipation_ros.core.errors import InputError
from anticipation_ros.core.history import History
from anticipation_ros.core.parts import Forecaster
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.vocabulary import Vocabulary
from anticipation_ros.forecasting.forecaster import DefaultForecaster
from anticipation_ros.training.forecaster_process import distinct_runs, fit_process
from anticipation_ros.training.job import Fitted, Options


def fit_forecaster(
    recordings: Sequence[Recording],
    options: Options,
    recogniser: Mapping[str, Sequence[History]] | None = None,
) -> Fitted[Forecaster]:
    recordings = [recording for recording in recordings if recording.activities]
    vocabulary = Vocabulary(sorted({s.activity for r in recordings for s in r.activities}))
    if not vocabulary.own:
        raise InputError("no recording has an activity label")
    process = fit_process(distinct_runs(recordings, vocabulary), len(vocabulary), options.seed)
    return Fitted(DefaultForecaster(vocabulary, process), {}, "It has not been scored.")
