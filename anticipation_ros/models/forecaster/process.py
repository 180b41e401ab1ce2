"""The learnt course of a task: from any past, the next activity and its length, over and over."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from anticipation_ros.core.arrays import Bools, Floats, Ints
from anticipation_ros.models.forecaster import network
from anticipation_ros.models.forecaster.draws import MAX_SEGMENTS, TASK_ROW, numbers, pick
from anticipation_ros.models.forecaster.lengths import Distribution, Mixture, Norms
from anticipation_ros.models.forecaster.past import (
    BEFORE,
    LAST,
    SHOWN,
    SLOWNESS,
    TASK,
    Pasts,
    Presents,
    bounded,
)
from anticipation_ros.models.forecaster.rollouts import Column, Rollouts, tabled

LAST_RESORT = -45.0  # A logit that is drawn only if nothing else is possible.
_MOST_LOGIT = 60.0
_ZERO = np.zeros(())
_FITTING_ROUNDS = 4
_STATED_ODDS = 4.0  # What someone has done is likely to belong to this run of the task.
_LEAST_LEFT_S = 1e-3  # The activity under way still is so in a grid's first row.


class Futures(NamedTuple):
    """R rollouts, and what is needed to follow their first segments as time goes on."""

    rollouts: Rollouts
    distribution: Distribution  # Of the first segment's whole length.
    noise: Floats  # (R,): it picks that length's quantile
    slowness: Floats  # (R,): of the length that the rest was drawn after
    done: Bools  # (R, A)


class Process:
    """Beside the network's own, the weights hold:

    - `log_s` and `spread`, the `Norms`;
    - `possible`, of (A + 1, A + 1): logits that rule out what cannot follow each segment;
    - `sharpness`, of (A + 1, A + 1): a factor on the logits after each pair of steps, which is
      lower for a pair that training never showed;
    - `width`, of (1,): a factor on the scale of lengths;
    - `carry`, of (A,): by how much the logarithm of later lengths grows with a step's slowness.
    """

    def __init__(self, weights: network.Weights) -> None:
        self.weights = weights
        self._ceilings = np.where(weights["possible"] < 0, weights["possible"], _MOST_LOGIT)
        self._width = float(weights["width"][0])
        self.norms = Norms(weights["log_s"], weights["spread"])
        # The task's end is drawn the first activity's length, and then lasts for ever.
        over = len(self.norms.log_s)
        self._wrapped = np.arange(over + 1) % over
        self._endless_s = np.append(np.zeros(over), np.inf)

    def roll(
        self,
        presents: Presents,
        stated_done: Ints,
        horizon_s: float,
        slack_s: float,
        seed: int,
    ) -> Futures:
        """Draw a future from each of R presents, whose pasts it uses up.

        Each still reaches the horizon once its first segment has gone on for `slack_s` more. An
        activity that is stated to be done may take its turn once, but takes no time.
        """
        pasts, current, elapsed_s = presents
        norms, (count, over) = self.norms, pasts.done.shape
        alive, labels, barred = np.arange(count), np.arange(over + 1), None
        stated = np.zeros(over + 1, bool)
        if len(stated_done):
            stated[stated_done] = True
            barred = stated & np.column_stack([pasts.done > 0, np.zeros(count, bool)])
        done = (pasts.done > 0) | stated[:-1]

        for_activity, noise, for_component = numbers(seed, 0, count)
        code = self._encode(pasts)
        if current.max() == over:
            first = self._masses(pasts, code, stated | (labels == over))
            current = np.where(current == over, pick(first, for_activity), current)
        least = norms.slowness(current, elapsed_s)
        distribution = self._lengths(pasts, code, current).choose(for_component, least)
        activity, shown = current, current.copy()
        first_slowness = distribution.slowness(noise, least)
        left_s = np.maximum(norms.length_s(current, first_slowness) - elapsed_s, _LEAST_LEFT_S)
        columns = [Column(alive, current, left_s)]
        slowness: Floats = first_slowness.astype(np.float32)
        needed_s = horizon_s - np.maximum(left_s - slack_s, 0)

        going = (needed_s >= 0).nonzero()[0]
        while len(going):
            if len(going) < len(alive):
                alive, pasts, needed_s = alive[going], pasts.take(going), needed_s[going]
                activity, slowness = activity[going], slowness[going]
            pasts.add(activity, slowness, norms)
            drawn = numbers(seed, len(columns), count).take(alive, axis=1)
            code = self._encode(pasts)
            # Past a skipped step, what was shown before it must not follow itself.
            ruled_out = None if barred is None else barred[alive] | (shown[alive, None] == labels)
            masses = self._masses(pasts, code, ruled_out)
            if len(columns) == 1 and current.max() == over - 1:
                _let_resume(masses, pasts, stated)
            if barred is not None:
                masses[:, stated_done] *= _STATED_ODDS
            chosen = pick(masses, drawn[0])
            if chosen[chosen.argmin()] == over:  # The table's padding says so.
                break
            activity = self._wrapped[chosen]
            slowness = self._lengths(pasts, code, activity).choose(drawn[2]).slowness(drawn[1])
            taken_s = norms.length_s(activity, slowness) + self._endless_s[chosen]
            if barred is not None:
                skipped = stated[chosen]
                barred[alive, chosen], taken_s[skipped] = skipped, 0
                shown[alive[~skipped]] = chosen[~skipped]
            if len(columns) == MAX_SEGMENTS - 1:
                taken_s += needed_s + 1
            columns.append(Column(alive, chosen, taken_s))
            needed_s = needed_s - taken_s
            going = (needed_s >= _ZERO).nonzero()[0]

        table = tabled(columns, over, tidy=barred is not None)
        rollouts = Rollouts(*table, elapsed_s, np.full(count, 1 / count))
        return Futures(rollouts, distribution, noise, bounded(first_slowness), done)

    def follow(self, futures: Futures, elapsed_s: Floats) -> tuple[Floats, Floats]:
        """Return each first segment's time left, and a factor on all later lengths.

        The factor stands in for what drawing anew would make of the slower tempo.
        """
        norms, current = self.norms, futures.rollouts.labels[:, 0]
        slowness = futures.distribution.slowness(futures.noise, norms.slowness(current, elapsed_s))
        slower = np.maximum(bounded(slowness) - futures.slowness, _ZERO)
        left_s = np.maximum(norms.length_s(current, slowness) - elapsed_s, _LEAST_LEFT_S)
        return left_s, np.exp(self.weights["carry"][current] * slower)

    def following(self, pasts: Pasts) -> Floats:
        """Return (N, A + 1): the probability of each next activity, and of the end."""
        masses = self._masses(pasts, self._encode(pasts), None)
        return np.asarray(masses / masses.sum(axis=1, keepdims=True))

    def draw_tasks(
        self, presents: Presents, stated: Ints, told: Floats | None, seed: int
    ) -> Floats:
        """Give each present a task that suits it, and return the tasks' shares.

        With `told`, the shares are those, and each task goes to the presents that suit it best.
        """
        done = presents.pasts.done.copy()
        done[:, stated] = 1
        logits = network.task_logits(self.weights, done, presents.current)
        masses = np.exp(logits - logits.max(axis=1, keepdims=True)) + 1e-9
        masses /= masses.sum(axis=1, keepdims=True)
        if told is not None:
            for _ in range(_FITTING_ROUNDS):  # Iterative proportional fitting.
                masses *= told / (masses.mean(axis=0) + 1e-30)
                masses /= masses.sum(axis=1, keepdims=True)
        presents.pasts.labels[:, TASK] = pick(masses, numbers(seed, TASK_ROW, len(masses))[0])
        return np.asarray(masses.sum(axis=0) / len(masses))

    def _encode(self, pasts: Pasts) -> Floats:
        code: Floats = network.encode(self.weights, pasts.features, pasts.labels)
        return code

    def _masses(self, pasts: Pasts, code: Floats, barred: Bools | None) -> Floats:
        """Return (N, A + 1), in proportion to the chance of each next activity and of the end."""
        features, labels, _ = pasts
        logits = network.next_logits(self.weights, code, features, labels)
        logits *= self.weights["sharpness"][labels[:, BEFORE], labels[:, LAST], None]
        # Weight decay keeps the logits near 0, so they need no shifting.
        np.minimum(logits, self._ceilings.take(labels[:, SHOWN], 0), out=logits)
        masses: Floats = np.exp(logits, out=logits)
        return masses if barred is None else masses * ~barred

    def _lengths(self, pasts: Pasts, code: Floats, activity: Ints) -> Mixture:
        outputs = network.length_outputs(self.weights, code, pasts.features, activity)
        return Mixture.of(outputs, self._width)


def _let_resume(masses: Floats, pasts: Pasts, stated: Bools) -> None:
    """After `unknown`, the step before may go on: at even odds, if it was cut very short."""
    shown, last, *_ = pasts.labels.T
    over = pasts.done.shape[1]
    rows = ((shown == over - 1) & (last != over) & ~stated[last]).nonzero()[0]
    masses[rows, last[rows]] += masses[rows].sum(axis=1) / (
        1 + np.exp(2 * pasts.features[rows, SLOWNESS] + 2)
    )
