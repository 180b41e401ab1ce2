"""The learnt course of a task: from any past, the next activity and its length, over and over."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from anticipation_ros.core.arrays import Bools, Floats, Ints
from anticipation_ros.forecasting import network
from anticipation_ros.forecasting.draws import MAX_SEGMENTS, pick, uniforms
from anticipation_ros.forecasting.lengths import Mixture
from anticipation_ros.forecasting.past import Norms, Pasts


@dataclass(frozen=True, eq=False)
class Process:
    """Beside the network's own, the weights hold `log_s`, `spread` and `possible`."""

    weights: network.Weights

    @property
    def norms(self) -> Norms:
        return Norms(self.weights["log_s"], self.weights["spread"])

    def encode(self, pasts: Pasts) -> tuple[Floats, Floats]:
        features = pasts.features(self.norms)
        return network.encode(self.weights, features, pasts.labels), features

    def next_masses(self, pasts: Pasts, code: Floats, features: Floats) -> Floats:
        """Return (N, A + 1), in proportion to the chance of each next activity and of the end."""
        logits = network.next_logits(self.weights, code, features, pasts.labels)
        logits += self.weights["possible"][pasts.labels[:, 0]]
        logits -= logits.max(axis=1, keepdims=True)
        masses: Floats = np.exp(logits, out=logits)
        return masses

    def lengths(self, code: Floats, features: Floats, activity: Ints) -> Mixture:
        outputs = network.length_outputs(self.weights, code, features, activity)
        return Mixture.of(
            outputs, self.weights["log_s"][activity], self.weights["spread"][activity]
        )

    def roll(
        self, pasts: Pasts, needed_s: Floats, skipped: Bools | None, seed: int
    ) -> tuple[Ints, Floats]:
        """Go on from R pasts, each until its task ends or `needed_s` have passed.

        Return labels and lengths of (R, S), whose last column at least is the padding: the label A
        and an infinite length. An activity that is `skipped` takes its turn, but no time.
        """
        count, over = pasts.spent.shape
        norms, columns = self.norms, []
        alive = (needed_s >= 0).nonzero()[0]
        pasts, needed_s = pasts.take(alive), needed_s[alive]
        while len(alive):
            for_length, for_activity, for_component = uniforms(seed, len(columns) + 1, alive)
            code, features = self.encode(pasts)
            activity = pick(self.next_masses(pasts, code, features), for_activity)
            ended, doing = activity == over, activity % over
            length_s = (
                self.lengths(code, features, doing).choose(for_component).length_s(for_length)
            )
            if skipped is None:
                pasts.add(doing, length_s, norms)
            else:
                shown, skip = pasts.labels[:, 0].copy(), skipped[doing] & ~ended
                pasts.add(doing, length_s, norms)
                pasts.labels[skip, 0], length_s[skip] = shown[skip], 0
            if len(columns) == MAX_SEGMENTS - 2:
                length_s += needed_s + 1
            length_s[ended] = np.inf
            columns.append((alive, activity, length_s))
            needed_s = needed_s - length_s
            going = (needed_s >= 0).nonzero()[0]
            if len(going) < len(alive):
                alive, pasts, needed_s = alive[going], pasts.take(going), needed_s[going]

        labels = np.full((count, len(columns) + 1), over)
        lengths_s = np.full(labels.shape, np.inf)
        for place, (rows, activity, length_s) in enumerate(columns):
            labels[rows, place], lengths_s[rows, place] = activity, length_s
        if skipped is not None:
            labels[lengths_s == 0], lengths_s[lengths_s == 0] = over, np.inf
            order = np.argsort(labels == over, axis=1, kind="stable")
            return np.take_along_axis(labels, order, 1), np.take_along_axis(lengths_s, order, 1)
        return labels, lengths_s
