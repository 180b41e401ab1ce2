"""Scores a forecaster on held-out recordings, beside simple baselines."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from anticipation_ros.core.arrays import Floats, Ints
from anticipation_ros.core.history import History
from anticipation_ros.core.markov import ChainForecaster, MarkovChain
from anticipation_ros.core.metrics.anticipation import brier, with_end
from anticipation_ros.core.metrics.baselines import Score
from anticipation_ros.core.parts import Forecaster
from anticipation_ros.core.recording import Recording, groups_of
from anticipation_ros.core.settings import Sampling
from anticipation_ros.core.timeline import segment_at
from anticipation_ros.core.vocabulary import IDLE, Vocabulary

_ROWS = 12
_CLEAR_GAIN = 0.9  # A Brier score must be under this share of the best baseline's.


class Trial(NamedTuple):
    """A moment of a recording, and what a forecaster is told at it."""

    recording: Recording
    time_s: float
    history: History

    @classmethod
    def true(cls, recording: Recording, time_s: float) -> Trial:
        begun = [s for s in recording.activities if s.start_s <= time_s]
        steps = [(s.activity, min(s.duration_s, time_s - s.start_s)) for s in begun]
        return cls(recording, time_s, History.of(steps))


def spaced[T](items: Sequence[T], most: int) -> list[T]:
    count = min(most, len(items))
    return [items[n * len(items) // count] for n in range(count)]


def true_trials(recordings: Sequence[Recording], count: int) -> list[Trial]:
    """Cut the recordings evenly through all of their time."""
    ends_s = np.cumsum([recording.activities[-1].end_s for recording in recordings])
    times_s = (np.arange(count) + 0.5) * ends_s[-1] / count
    return [
        Trial.true(recordings[n], time_s - ends_s[n] + recordings[n].activities[-1].end_s)
        for n, time_s in zip(np.searchsorted(ends_s, times_s), times_s.tolist(), strict=True)
    ]


class Scorer:
    """Looks from now to a third of a usual run ahead. The task being over is one more class."""

    def __init__(self, recordings: Sequence[Recording], vocabulary: Vocabulary, seed: int) -> None:
        usual_s = np.median([recording.activities[-1].end_s for recording in recordings])
        horizon_s = float(np.clip(usual_s / 3, 1, 1800))
        self._vocabulary, self._seed, self.classes = vocabulary, seed, len(vocabulary) + 1
        self.sampling = Sampling(horizon_s, horizon_s / _ROWS, rollouts=128, timelines=1)

    def truth(self, trial: Trial) -> Ints:
        """Return the class in each row of a grid, as far as the recording tells."""
        segments = trial.recording.activities
        places = segment_at(
            segments, trial.time_s + np.arange(_ROWS + 1) * self.sampling.time_step_s
        )
        labels = np.array(
            [*(self._vocabulary.index(s.activity) for s in segments), self.classes - 1]
        )
        return labels[places if trial.recording.finished else places[places >= 0]]

    def errors(self, forecaster: Forecaster, trial: Trial) -> Floats:
        """Return (rows, classes): the probabilities less the truth."""
        truth = self.truth(trial)
        forecast = forecaster.forecast(trial.history, self.sampling, self._seed)
        errors = with_end(forecast.probabilities)[: len(truth)]
        errors[np.arange(len(truth)), truth] -= 1
        return errors

    def scores(
        self,
        held_out: Sequence[tuple[Forecaster, Sequence[Trial]]],
        chains: Sequence[MarkovChain] = (),
    ) -> dict[str, float]:
        """`chains` has a baseline for each forecaster, or none."""
        truths, grids, holds = [], [], []
        for forecaster, trials in held_out:
            for trial in trials:
                truths.append(truth := self.truth(trial))
                forecast = forecaster.forecast(trial.history, self.sampling, self._seed)
                grids.append(with_end(forecast.probabilities)[: len(truth)])
                holds.append(np.full(len(truth), grids[-1][0].argmax()))
        truth, grid, held = np.concatenate(truths), np.concatenate(grids), np.concatenate(holds)
        score = Score.of(grid.argmax(axis=1), brier(grid, truth), held, truth)
        if chains:
            pairs = zip(chains, held_out, strict=True)
            theirs = np.concatenate([self._chained(chain, trials) for chain, (_, trials) in pairs])
            score = score.with_chain(theirs.argmax(axis=1), brier(theirs, truth), truth)
        return {"horizon_s": self.sampling.horizon_s, **score._asdict()}

    def _chained(self, chain: MarkovChain, trials: Sequence[Trial]) -> Floats:
        times_s = [row * self.sampling.time_step_s for row in range(_ROWS + 1)]
        baseline = ChainForecaster(replace(chain, activities=self._vocabulary.own), times_s)
        grids = []
        for trial in trials:
            spans = trial.history.accounts[0].spans
            now = (spans[-1].activity, spans[-1].duration_s) if spans else (IDLE, 0.0)
            grids.append(baseline.forecast(*now)[: len(self.truth(trial))])
        return np.concatenate(grids)


def verdict(scores: dict[str, float], recordings: Sequence[Recording]) -> str:
    if not scores:
        return (
            "One recording leaves nothing to hold out, so it is unscored: it follows that run, "
            "with wide times. Add recordings before you trust its probabilities."
        )
    held = groups_of(recordings).kind
    score = Score(*(scores[name] for name in Score._fields))
    if score.brier >= _CLEAR_GAIN * min(score.baselines.values()):
        outcome = "It is not clearly better than all three, so don't trust it yet."
    elif len(recordings) < 5:
        outcome = f"It beats all three, but {len(recordings)} recordings are too few to be sure."
    else:
        outcome = "It clearly beats all three."
    return (
        f"On held-out {held}, given true labels and looking up to {scores['horizon_s']:.0f} s "
        f"ahead, it is right {scores['accuracy']:.0%} of the time, with a Brier score (lower is "
        f"better) of {score.beside}. {outcome}"
    )
