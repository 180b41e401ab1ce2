"""Section 3.2 of Abu Farha and Gall (2019): futures by sampling, and the mode."""

from __future__ import annotations

from typing import Any, Protocol

import numpy as np
from scipy.special import ndtr, ndtri

from anticipation_ros.core.arrays import Bools, Floats, Ints
from anticipation_ros.models.forecaster.draws import MAX_SEGMENTS, pick
from anticipation_ros.models.forecaster.rollouts import Column, Rollouts, tabled
from anticipation_ros.models.forecaster.runs import Run

_LEAST_S = 0.2  # A Gaussian length can be negative.


class Factors(Protocol):
    """The two factors of Eq. 1. A state holds N pasts, in whatever form the model needs."""

    count: int  # A, the number of activities

    def start(self, activities: Ints, lengths_s: Floats) -> Any:
        """Return the state of one past."""

    def take(self, state: Any, rows: Ints) -> Any: ...

    def add(self, state: Any, activity: Ints, length_s: Floats) -> Any: ...

    def action(self, state: Any) -> Floats:
        """Return (N, A) probabilities of the next activity."""

    def length(self, state: Any, activity: Ints) -> tuple[Floats, Floats]:
        """Return the (N,) means and standard deviations of its seconds."""


def sample(
    factors: Factors,
    observed: Run,
    horizon_s: float,
    count: int,
    rng: np.random.Generator | None,
    barred: Bools | None = None,
    *,
    truncated: bool = False,
) -> Rollouts:
    """Draw `count` independent futures; with no generator, each is the mode (section 3.2.2).

    The paper does not say what becomes of a negative length. It is raised to the least one, or
    with `truncated` it is as if drawn again.
    """
    alive = np.arange(count)

    def action() -> Ints:
        masses = factors.action(state)
        if barred is not None:
            masses = masses * ~barred + 1e-30 * ~barred
        return masses.argmax(axis=1) if rng is None else pick(masses, rng.random(count)[alive])

    def length(activity: Ints) -> Floats:
        mean_s, deviation_s = factors.length(state, activity)
        noise = 0.0 if rng is None else rng.standard_normal(count)[alive]
        if truncated and rng is not None:
            positive = ndtr(mean_s / np.maximum(deviation_s, 1e-9))
            noise = -ndtri(np.maximum(ndtr(-noise) * positive, 1e-30))
        return np.maximum(mean_s + deviation_s * noise, _LEAST_S)

    state = factors.start(observed.activities[:-1], observed.lengths_s[:-1])
    state = factors.take(state, np.zeros(count, int))
    elapsed_s = float(observed.lengths_s[-1:].sum())
    activity = np.full(count, observed.activities[-1]) if len(observed.activities) else action()
    length_s = np.maximum(length(activity), elapsed_s + 1e-3)  # Eqs. 9 and 10
    columns = [Column(alive, activity, length_s - elapsed_s)]
    needed_s = horizon_s - columns[0].lengths_s
    while len(going := (needed_s >= 0).nonzero()[0]):
        state = factors.add(factors.take(state, going), activity[going], length_s[going])
        alive, needed_s = alive[going], needed_s[going]
        activity = action()  # Eq. 7
        length_s = length(activity)  # Eq. 8
        if len(columns) == MAX_SEGMENTS - 1:
            length_s += needed_s + 1
        columns.append(Column(alive, activity, length_s))
        needed_s = needed_s - length_s
    labels, ends_s = tabled(columns, factors.count, tidy=True)
    return Rollouts(labels, ends_s, np.full(count, elapsed_s), np.full(count, 1 / count))
