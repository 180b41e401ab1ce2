"""The learnt course of a task: from any past, the next activity and its length, over and over."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from anticipation_ros.core.arrays import Bools, Floats, Ints
from anticipation_ros.forecasting import network
from anticipation_ros.forecasting.draws import MAX_SEGMENTS, pick, uniforms
from anticipation_ros.forecasting.lengths import Law, Mixture
from anticipation_ros.forecasting.past import Norms, Pasts, Presents
from anticipation_ros.forecasting.rollouts import Column, Rollouts, tabled

NEVER = -1e4  # A logit that is drawn only if all others are lower.
_STATED_ODDS = 4.0  # What someone has done is likely to belong to this run of the task.
LEAST_LEFT_S = 1e-3  # The activity under way still is so in a grid's first row.


class Futures(NamedTuple):
    """R rollouts, and what is needed to follow their first segments as time goes on."""

    rollouts: Rollouts
    law: Law  # Of the first segment's whole length.
    uniform: Floats  # (R,): its quantile
    done: Bools  # (R, A)

    def left_s(self, elapsed_s: Floats) -> Floats:
        return np.maximum(self.law.length_s(self.uniform, elapsed_s) - elapsed_s, LEAST_LEFT_S)


class Process:
    """Beside the network's own, the weights hold:

    - `log_s` and `spread`, the `Norms`;
    - `possible`, of (A + 1, A + 1): logits that rule out what cannot follow each segment;
    - `sharpness`, of (A + 1, A + 1): a factor on the logits after each pair of steps, which is
      lower for a pair that training never showed;
    - `width`, of (1,): a factor on the scale of lengths.
    """

    def __init__(self, weights: network.Weights) -> None:
        self.weights = weights
        self.norms = Norms(weights["log_s"], weights["spread"])

    def roll(
        self,
        presents: Presents,
        stated_done: Ints,
        horizon_s: float,
        slack_s: Floats,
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

        uniform, for_activity, for_component = uniforms(seed, 0, count)
        code, features = self._encode(pasts)
        if current.max() == over:
            first = self._masses(pasts, code, features, stated | (labels == over))
            current = np.where(current == over, pick(first, for_activity), current)
        law = self._lengths(code, features, current).choose(for_component, elapsed_s)
        length_s = law.length_s(uniform, elapsed_s)
        pasts.add(current, length_s, self.norms)
        columns = [Column(alive, current, np.maximum(length_s - elapsed_s, LEAST_LEFT_S))]
        shown = current.copy()
        needed_s = horizon_s - np.maximum(columns[0].lengths_s - slack_s, 0)

        while len(going := (needed_s >= 0).nonzero()[0]):
            if len(going) < len(alive):
                alive, pasts, needed_s = alive[going], pasts.take(going), needed_s[going]
            numbers = uniforms(seed, len(columns), count)
            for_length, for_activity, for_component = numbers.take(alive, axis=1)
            code, features = self._encode(pasts)
            # Past a skipped step, what was shown before it must not follow itself.
            ruled_out = None if barred is None else barred[alive] | (shown[alive, None] == labels)
            masses = self._masses(pasts, code, features, ruled_out)
            if len(columns) == 1 and current.max() == over - 1:
                _let_resume(masses, pasts, stated)
            if barred is not None:
                masses[:, stated_done] *= _STATED_ODDS
            activity = pick(masses, for_activity)
            doing = activity % over
            length_s = (
                self._lengths(code, features, doing).choose(for_component).length_s(for_length)
            )
            pasts.add(doing, length_s, self.norms)
            if barred is not None:
                skipped = stated[activity]
                barred[alive, activity], length_s[skipped] = skipped, 0
                shown[alive[~skipped]] = activity[~skipped]
            if len(columns) == MAX_SEGMENTS - 1:
                length_s += needed_s + 1
            length_s[activity == over] = np.inf
            columns.append(Column(alive, activity, length_s))
            needed_s = needed_s - length_s

        table = tabled(columns, over, tidy=barred is not None)
        rollouts = Rollouts(*table, elapsed_s, np.full(count, 1 / count))
        return Futures(rollouts, law, uniform, done)

    def _encode(self, pasts: Pasts) -> tuple[Floats, Floats]:
        features = pasts.features()
        return network.encode(self.weights, features, pasts.labels), features

    def _masses(self, pasts: Pasts, code: Floats, features: Floats, barred: Bools | None) -> Floats:
        """Return (N, A + 1), in proportion to the chance of each next activity and of the end."""
        shown, last, before = pasts.labels.T
        logits = network.next_logits(self.weights, code, features, pasts.labels)
        logits *= self.weights["sharpness"][before, last, None]
        logits += self.weights["possible"][shown]
        if barred is not None:
            logits += 3 * NEVER * barred
        logits -= logits.max(axis=1, keepdims=True)
        masses: Floats = np.exp(logits, out=logits)
        return masses

    def _lengths(self, code: Floats, features: Floats, activity: Ints) -> Mixture:
        outputs = network.length_outputs(self.weights, code, features, activity)
        log_s, spread = self.norms
        return Mixture.of(outputs, log_s[activity], spread[activity], self.weights["width"])


def _let_resume(masses: Floats, pasts: Pasts, stated: Bools) -> None:
    """After `unknown`, the step before may go on: at most at even odds, if it was cut very short."""
    shown, last, _ = pasts.labels.T
    over = pasts.spent.shape[1]
    rows = ((shown == over - 1) & (last != over) & ~stated[last]).nonzero()[0]
    masses[rows, last[rows]] += masses[rows].sum(axis=1) / (
        1 + np.exp(2 * pasts.totals[rows, 0] + 2)
    )
