"""forecasts.csv: a row for each scored forecast."""

from __future__ import annotations

import csv
import math
from pathlib import Path

from anticipation_ros.evaluation.long_range import HORIZONS_S
from anticipation_ros.evaluation.summary import Result
from anticipation_ros.io.tables import as_text

_PER_HORIZON = ("truth", "predicted", "probability", "brier")
_SHORT = ("sub_activity_truth", "sub_activity", "sub_activity_ahead_truth", "sub_activity_ahead")


def write_table(result: Result, path: Path) -> None:
    horizons_s = [0, *result.scores.by_horizon]
    columns = [HORIZONS_S.tolist().index(horizon_s) for horizon_s in horizons_s]
    said = ["status", "reason", "age_s", "time_left_s", "trigger_probability"]
    said = said if result.job.question else said[:-1]
    short = _SHORT if "sub_activity_accuracy" in result.metrics else ()
    per_horizon = [f"{n}_{f'{h}s' if h else 'now'}" for h in horizons_s for n in _PER_HORIZON]
    with path.open("w", encoding="utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["recording", "time_s", *said, *per_horizon, *short])
        for outcome in result.outcomes:
            table = outcome.long
            for row, time_s in enumerate(table.times_s):
                cells = [outcome.recording.name, time_s, *outcome.said[row][: len(said)]]
                for column in columns:
                    at = row, column
                    brier = table.brier[at] if table.truth[at] else math.nan
                    cells += [table.truth[at], table.predicted[at], table.probability[at], brier]
                cells += outcome.short.labels[row, : len(short)].tolist()
                writer.writerow(map(_cell, cells))


def _cell(value: str | float) -> str:
    if isinstance(value, str):
        return as_text(value)
    return "" if math.isnan(value) else f"{round(float(value), 4) + 0.0:.10g}"
