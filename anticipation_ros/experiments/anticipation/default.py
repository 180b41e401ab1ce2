"""One split of the default forecaster's scores, all read from what its message publishes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from anticipation_ros.core.arrays import Floats
from anticipation_ros.core.errors import InputError
from anticipation_ros.core.history import History
from anticipation_ros.core.parts import Forecaster
from anticipation_ros.core.settings import Sampling
from anticipation_ros.experiments.anticipation.fold import Fold
from anticipation_ros.experiments.anticipation.paper import SAMPLES
from anticipation_ros.experiments.anticipation.protocol import HORIZON_S, Cut, Tally, best
from anticipation_ros.experiments.cache import Arrays, cached
from anticipation_ros.models.common.job import Options
from anticipation_ros.models.forecaster.forecaster import DefaultForecaster
from anticipation_ros.models.forecaster.runs import distinct
from anticipation_ros.models.forecaster.training.fit import fit_forecaster


def with_few(fold: Fold, count: int) -> Fold:
    """Keep that many training runs, chosen by the seed."""
    runs = distinct(fold.train)
    kept = [runs[n] for n in np.random.default_rng(fold.seed).permutation(len(runs))[:count]]
    return fold._replace(name=f"{fold.name}-of-{count}", train=kept)


def default_model(fold: Fold) -> Forecaster:
    if unseen := set(fold.vocabulary.own) - {s.activity for r in fold.train for s in r.activities}:
        raise InputError(f"no training recording of {fold.name} shows {min(unseen)!r}")

    def train() -> Arrays:
        return fit_forecaster(fold.train, Options(seed=fold.seed)).part.store().weights

    weights = cached(fold.cache, f"{fold.name}-weights", fold.key, train)
    tasks = tuple(sorted({r.task for r in fold.train} - {""}))
    return DefaultForecaster(fold.vocabulary, weights, tasks)


def default_scores(fold: Fold) -> Arrays:
    """Return sums for each person, named `input/default/score`."""
    return cached(fold.cache, f"{fold.name}-default", fold.key, lambda: _score(fold))


def _score(fold: Fold) -> Arrays:
    forecaster, tally, sampling = default_model(fold), Tally(fold.test), Sampling(HORIZON_S)
    count, grids_only = len(fold.vocabulary), replace(sampling, timelines=1)
    seconds = sum(np.bincount(r.activities, r.lengths_s, count) for r in fold.runs(fold.train))

    def scores(history: History, cut: Cut, seed: int) -> Iterator[tuple[str, Floats]]:
        forecast = forecaster.forecast(history, sampling, seed)
        yield from cut.published(forecast).items()

        # With as many rollouts as timelines, the timelines are plain draws, as the paper's are.
        plain = forecaster.forecast(history, replace(sampling, rollouts=SAMPLES), seed)
        recalls = cut.recalls(cut.labels(plain.timelines))
        yield "mean", recalls.sum(axis=0)
        yield "top-1 of plain draws", best(recalls)

        # Two readings of the same grid that suit this protocol, but would mislead a planner:
        # no scored frame lies past a task's end, and MoC weighs a rare class like a common one.
        going = np.array(forecast.probabilities) + 1e-9
        going /= going.sum(axis=1, keepdims=True)
        probabilities = cut.probabilities(replace(forecast, probabilities=going))
        yield "brier, given no end", cut.brier(probabilities)
        balanced = probabilities / np.sqrt(np.maximum(seconds, 1))
        yield "single, decoded for the metric", cut.recalls(balanced.argmax(axis=1)[None])[0]

    for number, (recording, share, source, cut) in enumerate(fold.cuts()):
        steps = [(segment.activity, segment.duration_s) for segment in cut.observed]
        history = History.of(steps, certain=source == "true")
        seed = fold.seed + number  # Each session has its own.
        for name, sums in scores(history, cut, seed):
            tally.add(recording, share, f"{source}/default/{name}", sums)
        if forecaster.tasks:
            told = forecaster.forecast(history.told(recording.task), grids_only, seed)
            sums = cut.brier(cut.probabilities(told))
            tally.add(recording, share, f"{source}/default/brier, told", sums)
    return tally.sums
