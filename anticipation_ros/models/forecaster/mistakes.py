"""What may really have happened, given what a recogniser said.

`confusion`, of (A, A), is the chance that a recogniser names each column while each row goes on.
`task_of_guess`, of (A + 1, T), gives the tasks' logits from the `clues` in what it named.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from anticipation_ros.core.arrays import Bools, Floats, Ints
from anticipation_ros.models.forecaster.draws import MAX_SEGMENTS, numbers, pick
from anticipation_ros.models.forecaster.lengths import LEAST_S, Norms
from anticipation_ros.models.forecaster.network import Weights
from anticipation_ros.models.forecaster.past import Pasts, Presents
from anticipation_ros.models.forecaster.runs import Run

_DOUBTED_SPANS = 8  # Older ones are taken as told: they bear little on what comes next.
_FALSE_CHANGE = 0.15  # The share of recognised changes of activity at which nothing changed.
_MOMENTS = (np.arange(16) + 0.5) / 16  # The shares of a past at which two pasts are compared.
_TEMPOS = np.array([0.7, 0.85, 1.0, 1.18, 1.4])


def moments(run: Run, until_s: float) -> Ints:
    """Return the activity at evenly spaced moments before a time."""
    return run.activities[np.searchsorted(run.lengths_s.cumsum()[:-1], _MOMENTS * until_s)]


def clues(guess: Run, count: int) -> Floats:
    """Return (A + 1,): the root of each activity's share of the time, then 1.

    The time itself is left out: recognisers' guesses are often cut at a fixed share of a run.
    """
    seconds = np.bincount(guess.activities, guess.lengths_s, count)
    return np.append(np.sqrt(seconds / max(seconds.sum(), LEAST_S)), 1)


def bigrams(activities: Ints, sizes: Ints, run_weights: Floats, count: int) -> Floats:
    """Return (A + 1, A): the chance of each activity after each, and at the start, in some runs."""
    before = np.roll(activities, 1)
    before[sizes.cumsum() - sizes] = count
    follows = np.zeros((count + 1, count))
    np.add.at(follows, (before, activities), np.repeat(run_weights, sizes))
    usual = (follows.sum(axis=0) + 0.1) / (follows.sum() + 0.1 * count)
    return ((follows + 2 * usual) / (follows.sum(1, keepdims=True) + 2)).astype(np.float32)


def _run_weights(weights: Weights, told: Floats | None) -> Floats:
    """How much each kept run counts, given the tasks' probabilities."""
    tasks = weights["run_tasks"]
    return np.ones(len(tasks)) if told is None else (told / told.max())[tasks] + 1e-6


class Corrector:
    """Relabels an account's spans, by drawing paths through a hidden Markov model of the task."""

    def __init__(self, weights: Weights, norms: Norms, told: Floats | None) -> None:
        count, follows = len(norms.log_s), weights["follows"]
        if told is not None:
            runs = weights["run_activities"], weights["run_sizes"]
            follows = bigrams(*runs, _run_weights(weights, told), count)
        self._norms, self._named = norms, weights["confusion"].T
        # (A + 1, A): the chance of each true activity after each, and at the start.
        self._follows = (1 - _FALSE_CHANGE) * follows
        self._follows += _FALSE_CHANGE * np.eye(count + 1, count, dtype=np.float32)
        self._never_seen = ~weights["seen"]
        self._never_seen[-1] = True  # `unknown` names no activity, so it names no wrong one.

    def draw(self, runs: Sequence[Run], certain: Sequence[Bools], of: Ints, seed: int) -> Presents:
        """Return one present for each entry of `of`, which says of which run."""
        norms, count = self._norms, len(self._norms.log_s)
        spans = min(_DOUBTED_SPANS, max(len(run.activities) for run in runs))
        told, lengths_s = np.zeros((spans, len(runs)), int), np.full((spans, len(runs)), -1.0)
        fixed = np.zeros(told.shape, bool)
        for n, (run, facts) in enumerate(zip(runs, certain, strict=True)):
            tail = slice(max(0, spans - len(facts)), None), n
            told[tail], lengths_s[tail] = run.activities[-spans:], run.lengths_s[-spans:]
            fixed[tail] = facts[-spans:]

        # (spans, runs, A): how well each activity explains a span, then also all later spans.
        overrun = (np.log(np.maximum(lengths_s, LEAST_S))[..., None] - norms.log_s) / norms.spread
        fits = self._named[told] * ~self._never_seen / (1 + np.maximum(overrun, 0) ** 2 / 3) ** 2
        fixed |= self._never_seen[told]
        fits[fixed] = told[fixed][:, None] == np.arange(count)
        for span in range(spans - 2, -1, -1):
            fits[span] *= fits[span + 1] @ self._follows[:-1].T
            fits[span] /= fits[span].sum(axis=1, keepdims=True)

        older = [Pasts.of(r.activities[:-spans], r.lengths_s[:-spans], norms) for r in runs]
        pasts = Pasts.stack(older).take(of)
        current, elapsed_s = pasts.labels[:, 0].copy(), np.zeros(len(of))
        begun = np.zeros(len(of), bool)
        for span in range(spans):
            # Counted back from now, so that the newest span always meets the same numbers.
            uniform = numbers(seed, MAX_SEGMENTS + spans - 1 - span, len(of))[0]
            drawn = pick(self._follows[current] * fits[span, of], uniform)
            real = lengths_s[span, of] >= 0
            changed = real & (drawn != current)
            ended = current % count
            pasts.add(ended, norms.slowness(ended, elapsed_s), norms, changed & begun)
            elapsed_s = np.where(changed, 0, elapsed_s) + real * lengths_s[span, of]
            current, begun = np.where(real, drawn, current), begun | real
        return Presents(pasts, current, elapsed_s)


class Precedents:
    """The training runs, as pasts that may lie behind an account however wrong it is.

    Every run that lasted as long as the session so far is a candidate, at several tempos, and
    weighs as much as it explains the account. So nothing is assumed about the task's progress.
    """

    def __init__(self, weights: Weights, norms: Norms) -> None:
        self._weights = weights
        self._log_confusion = np.log(weights["confusion"])
        self._activities, sizes = weights["run_activities"], weights["run_sizes"]
        lengths_s = weights["run_lengths_s"].astype(float)
        self._pasts = Pasts.of_prefixes(self._activities, lengths_s, sizes, norms)
        # The runs lie end to end on one time axis, so that one search serves them all.
        self._starts_s = lengths_s.cumsum() - lengths_s
        firsts = sizes.cumsum() - sizes
        self._origins_s, self._durations_s = (
            self._starts_s[firsts],
            np.add.reduceat(lengths_s, firsts),
        )

    def reach(self, time_s: float, told: Floats | None) -> bool:
        """Whether enough runs lasted that long to say anything."""
        return bool(_run_weights(self._weights, told) @ (self._durations_s > time_s) >= 5)

    def draw(
        self, runs: Sequence[Run], weights: Floats, told: Floats | None, trust: Floats, seed: int
    ) -> Presents:
        """Return a present for each entry of `trust`: as how many looks an account counts."""
        time_s = runs[0].duration_s
        explained = [
            weight * self._log_confusion[:, moments(run, run.duration_s)].T
            for run, weight in zip(runs, weights, strict=True)
        ]
        fits = np.sum(explained, axis=0)  # (moments, A)
        run, tempo = (self._durations_s[:, None] > time_s * _TEMPOS).nonzero()
        offsets_s = np.outer(time_s * _TEMPOS, np.append(_MOMENTS, 1))  # The last is the present.
        times_s = offsets_s.take(tempo, 0) + self._origins_s[run, None]
        # Unlike `searchsorted`, `interp` begins each search where the last ended, which is near.
        segments = np.interp(times_s, self._starts_s, np.arange(len(self._starts_s))).astype(int)
        activities = self._activities.take(segments)
        scores = sum(map(np.take, fits, activities.T), np.zeros(len(run))) / len(fits)

        uniform = numbers(seed, MAX_SEGMENTS, len(trust))[0]
        # In order of the activity under way, so that a small change of weights moves few draws far.
        order = activities[:, -1].astype(np.int16).argsort(kind="stable")
        chosen, tasks = np.zeros(len(trust), int), self._weights["run_tasks"][run[order]]
        for level in np.unique(trust):
            masses = np.exp(level * (scores[order] - scores.max()))
            if told is not None:
                # The account has had its say on the task. It now only ranks each task's runs.
                each = np.bincount(tasks, masses)[tasks] / np.bincount(tasks)[tasks]
                masses *= (told + 1e-6)[tasks] / (
                    each * np.bincount(self._weights["run_tasks"])[tasks]
                )
            masses = masses.cumsum()
            chosen[trust == level] = order[
                np.searchsorted(masses, uniform[trust == level] * masses[-1])
            ]
        now = segments[chosen, -1]
        elapsed_s = times_s[chosen, -1] - self._starts_s[now]
        return Presents(self._pasts.take(now), self._activities[now].astype(int), elapsed_s)
