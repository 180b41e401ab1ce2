"""One split of the experiments of Abu Farha and Gall (2019)."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from anticipation_ros.core.arrays import Floats, Ints
from anticipation_ros.experiments.anticipation.fold import Fold
from anticipation_ros.experiments.anticipation.protocol import (
    Cut,
    Tally,
    best,
)
from anticipation_ros.experiments.cache import Arrays, cached
from anticipation_ros.models.forecaster.ngrams import NGrams
from anticipation_ros.models.forecaster.paper import PaperForecaster
from anticipation_ros.models.forecaster.paper_networks import HIDDEN
from anticipation_ros.models.forecaster.paper_sampler import Factors, sample
from anticipation_ros.models.forecaster.runs import Run
from anticipation_ros.models.forecaster.training.paper import fit_networks

SAMPLES = 25
SAMPLE_COUNTS, RUNS = (5, 10, 25, 50), 5  # Table 5


def paper_model(fold: Fold) -> PaperForecaster:
    runs, vocabulary, units = fold.runs(fold.train), fold.vocabulary, fold.action_units or HIDDEN

    def train() -> Arrays:
        networks = fit_networks(runs, len(vocabulary), fold.seed, "cpu", units)
        return PaperForecaster(vocabulary, networks).store().weights

    inputs = [(run.activities.tolist(), run.lengths_s.round(3).tolist()) for run in runs], fold.seed
    weights = cached(fold.cache, f"{fold.name}-networks", (inputs, units), train)
    return PaperForecaster.restore(vocabulary, weights, "cpu")


def predict(
    factors: Factors,
    cut: Cut,
    count: int,
    rng: np.random.Generator | None,
    *,
    truncated: bool = False,
) -> Ints:
    """Return (count, F) labels. The horizon only tells the sampler when to stop."""
    observed = Run.of(cut.observed, cut.vocabulary)
    return sample(factors, observed, cut.times_s[-1], count, rng, truncated=truncated).at(
        cut.times_s
    )


def paper_scores(fold: Fold) -> Arrays:
    """Return sums for each person, named `input/model/score`."""
    return cached(
        fold.cache, f"{fold.name}-paper", (fold.key, fold.action_units), lambda: _score(fold)
    )


def _score(fold: Fold) -> Arrays:
    count, runs, rng = len(fold.vocabulary), fold.runs(fold.train), np.random.default_rng(fold.seed)
    networks, tally = paper_model(fold), Tally(fold.test)
    other_rng = np.random.default_rng([fold.seed, 1])
    ngrams = {order: NGrams(runs, count, order) for order in (2, 3, 4)}
    seconds = sum(np.bincount(run.activities, run.lengths_s, count) for run in runs)

    def scores(source: str, cut: Cut) -> Iterator[tuple[str, Floats]]:
        frames = len(cut.truth)
        last = np.full(frames, fold.vocabulary.index(cut.observed[-1].activity))
        yield "hold/single", cut.recalls(last[None])[0]
        yield "hold/brier", cut.brier(np.eye(count)[last])
        yield "frequencies/brier", cut.brier(np.tile(seconds / np.sum(seconds), (frames, 1)))
        for order in (2, 3, 4) if source == "true" else (3,):
            yield (
                f"{order}-grams/mean",
                cut.recalls(predict(ngrams[order], cut, SAMPLES, rng)).sum(0),
            )
        yield "3-grams/single", cut.recalls(predict(ngrams[3], cut, 1, None))[0]
        yield "networks/single", cut.recalls(predict(networks, cut, 1, None))[0]
        if source == "true":
            redrawn = predict(networks, cut, SAMPLES, other_rng, truncated=True)
            yield "networks/mean, truncated", cut.recalls(redrawn).sum(axis=0)

        drawn = predict(networks, cut, RUNS * SAMPLE_COUNTS[-1], rng)
        shares = np.bincount((drawn + count * np.arange(frames)).ravel(), minlength=frames * count)
        yield "networks/brier", cut.brier(shares.reshape(frames, count) / len(drawn))
        recalls = cut.recalls(drawn)
        yield "networks/mean", recalls[:SAMPLES].sum(axis=0)
        yield "networks/top-1", best(recalls[:SAMPLES])
        yield "networks/top-1 by accuracy", best(recalls[:SAMPLES], by_accuracy=True)
        for samples in SAMPLE_COUNTS if source == "recognised" else ():
            by_run = recalls.reshape(RUNS, -1, *recalls.shape[1:])
            yield f"networks/{samples} samples", by_run[:, :samples].sum(axis=1)

    for recording, share, source, cut in fold.cuts():
        for name, sums in scores(source, cut):
            tally.add(recording, share, f"{source}/{name}", sums)
    return {**tally.sums, "next segment": _next_segment(networks, fold.runs(fold.test))}


def _next_segment(factors: Factors, runs: Sequence[Run]) -> Floats:
    """Table 8: return how many segments after the first were foreseen, and how many there are."""
    right = [
        factors.action(factors.start(run.activities[:place], run.lengths_s[:place])).argmax()
        == run.activities[place]
        for run in runs
        for place in range(1, len(run.activities))
    ]
    return np.array([sum(right), len(right)], float)
