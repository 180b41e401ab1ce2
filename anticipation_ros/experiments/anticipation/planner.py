"""Scores forecasters as a planner meets them: all through each recording, in seconds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from anticipation_ros.core.arrays import Floats
from anticipation_ros.core.metrics.anticipation import BINS, reliability
from anticipation_ros.core.parts import Forecaster
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.settings import Sampling
from anticipation_ros.evaluation.reliability import RULED_OUT
from anticipation_ros.experiments.anticipation.default import default_model
from anticipation_ros.experiments.anticipation.fold import Fold
from anticipation_ros.experiments.anticipation.paper import paper_model
from anticipation_ros.experiments.cache import Arrays, cached
from anticipation_ros.models.forecaster.runs import distinct
from anticipation_ros.models.forecaster.training.scores import Trial, spaced

CUT_S = 5.0
LEADS_S = np.array([5, 10, 20, 30, 60])
SAMPLING = Sampling(horizon_s=60)
PAPER_ROLLOUTS = 64  # Each of its rollouts costs about ten of ours.
FLICKER_LEAD_S, FLICKER_HZ = 25, 10
_FLICKER_RECORDINGS, _FLICKER_S = 4, 40.0


def planner_scores(fold: Fold, *, with_paper: bool) -> Arrays:
    """Return sums for each person, named `model/score`, and the changes named `flicker/...`."""

    def score() -> Arrays:
        recordings, ours = distinct(fold.test), default_model(fold)
        fewer = replace(SAMPLING, rollouts=PAPER_ROLLOUTS, timelines=1)
        models = {"default": (ours, SAMPLING)}
        if with_paper:
            models["networks"] = paper_model(fold), fewer
        sums = {
            f"{model}/{name}": values
            for model, (forecaster, sampling) in models.items()
            for name, values in timing(forecaster, recordings, sampling, fold.seed).items()
        }
        return {**sums, **flicker(ours, spaced(recordings, _FLICKER_RECORDINGS), fold.seed)}

    return cached(
        fold.cache, f"{fold.name}-planner", (fold.key, with_paper, fold.action_units), score
    )


def timing(
    forecaster: Forecaster, recordings: Sequence[Recording], sampling: Sampling, seed: int
) -> Arrays:
    """Return each person's `reliability` table of `started_by`, and the counts of `starts`.

    Those are the next starts within the horizon: how many lay between the 10 and 90% times, how
    many had been ruled out, and how many there were.
    """
    vocabulary, people = forecaster.vocabulary, sorted({r.group for r in recordings})
    tables, starts = np.zeros((len(people), 3, BINS)), np.zeros((len(people), 3))
    rows = np.rint(LEADS_S / sampling.time_step_s).astype(int)
    for number, recording in enumerate(recordings):
        person = people.index(recording.group)
        for time_s in np.arange(CUT_S / 2, recording.activities[-1].end_s, CUT_S).tolist():
            history = Trial.true(recording, time_s).history
            forecast = forecaster.forecast(history, sampling, seed + number)
            next_s = np.full(len(vocabulary), np.inf)
            for segment in reversed(recording.activities):
                if segment.start_s > time_s:
                    next_s[vocabulary.index(segment.activity)] = segment.start_s - time_s
            claimed = forecast.started_by[rows]
            is_open = claimed >= RULED_OUT
            tables[person] += reliability(claimed[is_open], (next_s <= LEADS_S[:, None])[is_open])
            due = next_s <= sampling.horizon_s
            early_s, _, late_s = forecast.next_start_s
            held = due & (early_s <= next_s) & (next_s <= late_s)
            starts[person] += (
                held.sum(),
                (due & (forecast.started_by[-1] < RULED_OUT)).sum(),
                due.sum(),
            )
    return {"reliability": tables, "starts": starts}


def flicker(forecaster: Forecaster, recordings: Sequence[Recording], seed: int) -> Arrays:
    """Follow successive forecasts while one activity goes on.

    Each entry holds the largest change in any activity's chance of starting within the lead, and
    whether the heaviest timeline's order changed. `redrawn` is with new random numbers each time.
    """
    changes: dict[str, list[tuple[float, bool]]] = {"steady": [], "redrawn": []}

    def shown(trial: Trial, seed: int) -> tuple[Floats, list[str]]:
        forecast = forecaster.forecast(trial.history, SAMPLING, seed)
        order = [segment.activity for segment in forecast.timelines[0].segments]
        return forecast.started_by[FLICKER_LEAD_S], order[:3]

    for recording in recordings:
        times_s = np.arange(0, min(_FLICKER_S, recording.activities[-1].end_s), 1 / FLICKER_HZ)
        last, last_count = None, 0
        for step, time_s in enumerate(times_s.tolist()):
            trial = Trial.true(recording, time_s)
            now, count = shown(trial, seed), len(trial.history.accounts[0].spans)
            if last is not None and count == last_count:
                others = {"redrawn": shown(trial, seed + step)} if step % FLICKER_HZ == 0 else {}
                for name, (chances, order) in {"steady": now, **others}.items():
                    changes[name].append((abs(chances - last[0]).max(), order != last[1]))
            last, last_count = now, count
    return {
        f"flicker/{name}": np.array(values, float).reshape(-1, 2)
        for name, values in changes.items()
    }
