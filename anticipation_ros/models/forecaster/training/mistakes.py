"""Learns how a recogniser errs, and how far to believe it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize, nnls
from scipy.special import log_softmax

from anticipation_ros.core.arrays import Floats
from anticipation_ros.core.clock import to_s
from anticipation_ros.core.history import Account, History, Span
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.vocabulary import UNKNOWN, Vocabulary
from anticipation_ros.models.forecaster.forecaster import READINGS, DefaultForecaster
from anticipation_ros.models.forecaster.mistakes import bigrams, clues, moments
from anticipation_ros.models.forecaster.runs import Run
from anticipation_ros.models.forecaster.training.scores import Scorer, Trial

# With nothing to learn from, a lone guess is taken to be right four times in five, and a belief to
# state its own doubts.
_USUAL_ACCURACY = 0.8
USUAL_SHARES = {
    "lone": np.array([0.3, 0, 0.7, 0, 0]),
    "told": np.array([0.3, 0, 0.7, 0, 0]),
    "belief": np.array([1.0, 0, 0, 0, 0]),
}
_PRIOR_TRIALS = 10  # The usual shares count as this many trials.
_LEAST_SHARE = 0.04  # A reading costs time in every forecast.
_PRIOR_LOOKS = 4.0  # An activity's confusions start from the mean ones, which count as this many.
_CLUE_PRECISION = 1.0  # Of the Gaussian prior on each weight of `task_of_guess`.
_GUESSES_A_TASK = 50  # With fewer, the usual order of each task is the better guide.
_MOST_PRECEDENTS = 600
_MOST_PRECEDENT_CELLS = 2_000_000  # Segments times activities: each has its past in memory.


class Recognised(NamedTuple):
    """What recognisers made of recordings that they had not seen."""

    guesses: list[Trial]
    beliefs: list[Trial]

    @classmethod
    def of(
        cls,
        recordings: Iterable[Recording],
        recogniser: Mapping[str, Sequence[History]],
        vocabulary: Vocabulary,
    ) -> Recognised:
        def known(spans: Iterable[Any]) -> tuple[Span, ...]:
            return tuple(
                Span(s.activity if s.activity in vocabulary else UNKNOWN, s.duration_s)
                for s in spans
            )

        guesses, beliefs = [], []
        for recording in recordings:
            for segments in filter(None, recording.recognised):
                history = History((Account(1.0, known(segments)),))
                guesses.append(Trial(recording, segments[-1].end_s, history))
            for told in recogniser.get(recording.name, ()):
                if told.accounts and told.accounts[0].spans:
                    accounts = tuple(Account(w, known(spans)) for w, spans in told.accounts)
                    history = replace(told, accounts=accounts)
                    beliefs.append(Trial(recording, to_s(told.stamp_ns), history))
        return cls(
            *(
                [t for t in ts if t.time_s < t.recording.activities[-1].end_s]
                for ts in (guesses, beliefs)
            )
        )

    def trials(self, kind: str, tasks: Sequence[str]) -> list[Trial]:
        """For want of single guesses, each belief's best account is one."""
        if kind == "belief":
            return self.beliefs
        lone = self.guesses or [
            trial._replace(history=History(trial.history.accounts[:1])) for trial in self.beliefs
        ]
        if kind == "lone":
            return lone
        named = [trial for trial in lone if len(tasks) > 1 and trial.recording.task]
        return [t._replace(history=t.history.told(t.recording.task)) for t in named]


def fit_mistakes(runs: Sequence[Run], vocabulary: Vocabulary) -> dict[str, NDArray[Any]]:
    """Return the weights of `Corrector` and `Precedents`, for a recogniser not yet met."""
    count = len(vocabulary)
    activities = np.concatenate([run.activities for run in runs])
    sizes = np.array([len(run.activities) for run in runs])
    cells = count * sum(len(run.activities) for run in runs)
    kept = runs[:: max(-(-cells // _MOST_PRECEDENT_CELLS), -(-len(runs) // _MOST_PRECEDENTS))]
    return {
        "confusion": confusion((), vocabulary),
        "follows": bigrams(activities, sizes, np.ones(len(runs)), count),
        "seen": np.bincount(activities, minlength=count) > 0,
        "run_tasks": np.array([run.task for run in kept]),
        "run_activities": np.concatenate([run.activities for run in kept]),
        "run_lengths_s": np.concatenate([run.lengths_s for run in kept]).astype(np.float32),
        "run_sizes": np.array([len(run.activities) for run in kept]),
    }


def confusion(trials: Sequence[Trial], vocabulary: Vocabulary) -> Floats:
    count = len(vocabulary)
    looks = np.zeros((count, count))
    for recording, time_s, history in trials:
        truth, told = (
            Run.of(s, vocabulary) for s in (recording.activities, history.accounts[0].spans)
        )
        pairs = moments(truth, time_s), moments(told, told.duration_s)
        # A past holds about as many independent looks as it has true segments.
        np.add.at(looks, pairs, len(np.unique(pairs[0])) / len(pairs[0]))
    accuracy = (np.trace(looks) + _PRIOR_LOOKS * _USUAL_ACCURACY) / (looks.sum() + _PRIOR_LOOKS)
    named = (looks.sum(axis=0) + 0.5) / (looks.sum() + 0.5 * count)
    usual = accuracy * np.eye(count) + (1 - accuracy) * named
    result: Floats = (looks + _PRIOR_LOOKS * usual) / (looks.sum(1, keepdims=True) + _PRIOR_LOOKS)
    return result.astype(np.float32)


def task_of_guess(
    guesses: Sequence[Trial], vocabulary: Vocabulary, tasks: Sequence[str]
) -> dict[str, Floats]:
    """Fit a logistic regression from what a recogniser named to the task, if there is enough.

    A recogniser that follows a task's order errs by whole tasks, which no confusion between single
    activities can express.
    """
    named = [trial for trial in guesses if trial.recording.task]
    if len(tasks) < 2 or len(named) < _GUESSES_A_TASK * len(tasks):
        return {}
    count = len(vocabulary)
    inputs = np.array(
        [clues(Run.of(t.history.accounts[0].spans, vocabulary), count) for t in named]
    )
    truth = np.eye(len(tasks))[[tasks.index(trial.recording.task) for trial in named]]

    def loss(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(count + 1, len(tasks))
        log_shares = log_softmax(inputs @ weights, axis=1)
        gradient = inputs.T @ (np.exp(log_shares) - truth) + _CLUE_PRECISION * weights
        return _CLUE_PRECISION * (flat @ flat) / 2 - (log_shares * truth).sum(), gradient.ravel()

    found = minimize(loss, np.zeros((count + 1) * len(tasks)), jac=True, method="L-BFGS-B")
    return {"task_of_guess": found.x.reshape(count + 1, len(tasks)).astype(np.float32)}


def fit_shares(
    held_out: Sequence[tuple[DefaultForecaster, Sequence[Trial]]], scorer: Scorer, usual: Floats
) -> tuple[Floats, dict[str, float]]:
    """Return the mix of readings with the least Brier score, with its score and that of trusting.

    A mix's grid is the same mix of the readings' grids, so this is least squares.
    """
    errors = []  # Each is (READINGS, cells).
    for forecaster, trials in held_out:
        pure = [
            DefaultForecaster(
                forecaster.vocabulary,
                {**forecaster.weights, **{f"{kind}_shares": s for kind in USUAL_SHARES}},
                forecaster.tasks,
            )
            for s in np.eye(len(READINGS))
        ]
        errors += [np.array([scorer.errors(f, trial).ravel() for f in pure]) for trial in trials]
    if not errors:
        return usual, {}
    rows = sum(e.shape[1] for e in errors) / scorer.classes
    products = np.sum([e @ e.T for e in errors], axis=0, dtype=float) / rows
    root = np.linalg.cholesky(products + 1e-6 * np.eye(len(READINGS))).T
    # A heavy last row holds the sum to 1.
    fitted = nnls(np.vstack([root, np.full(len(root), 1e3)]), np.append(np.zeros(len(root)), 1e3))[
        0
    ]
    shares = (len(errors) * fitted + _PRIOR_TRIALS * usual) / (len(errors) + _PRIOR_TRIALS)
    shares[shares < _LEAST_SHARE] = 0
    shares /= shares.sum()
    return shares, {
        "brier": float(shares @ products @ shares),
        "trusting_brier": float(products[0, 0]),
    }
