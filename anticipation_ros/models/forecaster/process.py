"""The learnt course of a task: from any past, the next activity and its length, over and over."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from anticipation_ros.core.arrays import Bools, Floats, Ints
from anticipation_ros.models.forecaster import network
from anticipation_ros.models.forecaster.draws import MAX_SEGMENTS, TASK_ROW, numbers, pick
from anticipation_ros.models.forecaster.lengths import Distribution, Mixture
from anticipation_ros.models.forecaster.past import Norms, Pasts, Presents
from anticipation_ros.models.forecaster.rollouts import Column, Rollouts, tabled

LAST_RESORT = -45.0  # A logit that is drawn only if nothing else is possible.
_MOST_LOGIT = 60.0
_FITTING_ROUNDS = 4
_STATED_ODDS = 4.0  # What someone has done is likely to belong to this run of the task.
_LEAST_LEFT_S = 1e-3  # The activity under way still is so in a grid's first row.


class Futures(NamedTuple):
    """R rollouts, and what is needed to follow their first segments as time goes on."""

    rollouts: Rollouts
    distribution: Distribution  # Of the first segment's whole length.
    noise: Floats  # (R,): it picks that length's quantile
    first_s: Floats  # (R,): the length that the rest was drawn after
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
        self._possible = np.exp(weights["possible"])
        self._width = float(weights["width"][0])
        self.norms = Norms(weights["log_s"], weights["spread"])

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
        count, over = pasts.spent.shape
        alive, labels, barred = np.arange(count), np.arange(over + 1), None
        stated = np.zeros(over + 1, bool)
        if len(stated_done):
            stated[stated_done] = True
            barred = stated & np.column_stack([pasts.spent > 0, np.zeros(count, bool)])
        done = (pasts.spent > 0) | stated[:-1]

        for_activity, noise, for_component = numbers(seed, 0, count)
        code, features = self._encode(pasts)
        if current.max() == over:
            first = self._masses(pasts, code, features, stated | (labels == over))
            current = np.where(current == over, pick(first, for_activity), current)
        distribution = self._lengths(code, features, current).choose(for_component, elapsed_s)
        activity, shown = current, current.copy()
        first_s = length_s = distribution.length_s(noise, elapsed_s)
        columns = [Column(alive, current, np.maximum(length_s - elapsed_s, _LEAST_LEFT_S))]
        needed_s = horizon_s - np.maximum(columns[0].lengths_s - slack_s, 0)

        while len(going := (needed_s >= 0).nonzero()[0]):
            if len(going) < len(alive):
                alive, pasts, needed_s = alive[going], pasts.take(going), needed_s[going]
                activity, length_s = activity[going], length_s[going]
            pasts.add(activity, length_s, self.norms)
            drawn = numbers(seed, len(columns), count).take(alive, axis=1)
            code, features = self._encode(pasts)
            # Past a skipped step, what was shown before it must not follow itself.
            ruled_out = None if barred is None else barred[alive] | (shown[alive, None] == labels)
            masses = self._masses(pasts, code, features, ruled_out)
            if len(columns) == 1 and current.max() == over - 1:
                _let_resume(masses, pasts, stated)
            if barred is not None:
                masses[:, stated_done] *= _STATED_ODDS
            activity = pick(masses, drawn[0])
            mixture = self._lengths(code, features, activity % over)
            length_s = mixture.choose(drawn[2]).length_s(drawn[1])
            taken_s = np.where(activity == over, np.inf, length_s)
            if barred is not None:
                skipped = stated[activity]
                barred[alive, activity], taken_s[skipped] = skipped, 0
                shown[alive[~skipped]] = activity[~skipped]
            if len(columns) == MAX_SEGMENTS - 1:
                taken_s += needed_s + 1
            columns.append(Column(alive, activity, taken_s))
            needed_s = needed_s - taken_s

        table = tabled(columns, over, tidy=barred is not None)
        rollouts = Rollouts(*table, elapsed_s, np.full(count, 1 / count))
        return Futures(rollouts, distribution, noise, first_s, done)

    def follow(self, futures: Futures, elapsed_s: Floats) -> tuple[Floats, Floats]:
        """Return each first segment's time left, and a factor on all later lengths.

        The factor stands in for what drawing anew would make of the slower tempo.
        """
        norms, current = self.norms, futures.rollouts.labels[:, 0]
        length_s = futures.distribution.length_s(futures.noise, elapsed_s)
        usual = norms.in_usual_lengths(current, np.array([futures.first_s, length_s]))
        then, now = norms.slowness(current, usual)
        stretch = np.exp(self.weights["carry"][current] * np.maximum(now - then, 0))
        return np.maximum(length_s - elapsed_s, _LEAST_LEFT_S), stretch

    def following(self, pasts: Pasts) -> Floats:
        """Return (N, A + 1): the probability of each next activity, and of the end."""
        masses = self._masses(pasts, *self._encode(pasts), None)
        return np.asarray(masses / masses.sum(axis=1, keepdims=True))

    def draw_tasks(
        self, presents: Presents, stated: Ints, told: Floats | None, seed: int
    ) -> Floats:
        """Give each present a task that suits it, and return the tasks' shares.

        With `told`, the shares are those, and each task goes to the presents that suit it best.
        """
        done = presents.pasts.spent > 0
        done[:, stated] = True
        logits = network.task_logits(self.weights, done.astype(np.float32), presents.current)
        masses = np.exp(logits - logits.max(axis=1, keepdims=True)) + 1e-9
        masses /= masses.sum(axis=1, keepdims=True)
        if told is not None:
            for _ in range(_FITTING_ROUNDS):  # Iterative proportional fitting.
                masses *= told / (masses.mean(axis=0) + 1e-30)
                masses /= masses.sum(axis=1, keepdims=True)
        presents.pasts.labels[:, 3] = pick(masses, numbers(seed, TASK_ROW, len(masses))[0])
        return np.asarray(masses.mean(axis=0))

    def _encode(self, pasts: Pasts) -> tuple[Floats, Floats]:
        features = pasts.features()
        return network.encode(self.weights, features, pasts.labels), features

    def _masses(self, pasts: Pasts, code: Floats, features: Floats, barred: Bools | None) -> Floats:
        """Return (N, A + 1), in proportion to the chance of each next activity and of the end."""
        shown, last, before = pasts.labels[:, 0], pasts.labels[:, 1], pasts.labels[:, 2]
        logits = network.next_logits(self.weights, code, features, pasts.labels)
        logits *= self.weights["sharpness"][before, last][:, None]
        # Weight decay keeps the logits near 0, so they need no shifting.
        masses: Floats = np.exp(np.minimum(logits, _MOST_LOGIT, out=logits), out=logits)
        masses *= self._possible.take(shown, 0)
        return masses if barred is None else masses * ~barred

    def _lengths(self, code: Floats, features: Floats, activity: Ints) -> Mixture:
        outputs = network.length_outputs(self.weights, code, features, activity)
        log_s, spread = self.norms
        # By columns, or each operation on the mixture would loop over rows of two numbers.
        outputs = np.asfortranarray(outputs)
        return Mixture.of(outputs, log_s[activity], spread[activity], self._width)


def _let_resume(masses: Floats, pasts: Pasts, stated: Bools) -> None:
    """After `unknown`, the step before may go on: at even odds, if it was cut very short."""
    shown, last, *_ = pasts.labels.T
    over = pasts.spent.shape[1]
    rows = ((shown == over - 1) & (last != over) & ~stated[last]).nonzero()[0]
    masses[rows, last[rows]] += masses[rows].sum(axis=1) / (
        1 + np.exp(2 * pasts.totals[rows, 0] + 2)
    )
