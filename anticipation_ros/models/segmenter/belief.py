"""A forward filter over activities, with lengths and order as priors, and pasts drawn from it.

An activity has an early and a late phase, each of exponential length, so that very short lengths
are unlikely, no length is impossible, and a step may span any time.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from anticipation_ros.core.arrays import Floats
from anticipation_ros.core.history import Account
from anticipation_ros.core.timeline import Segment
from anticipation_ros.core.vocabulary import UNKNOWN
from anticipation_ros.models.segmenter.past import Past

ACCOUNTS = 8
_EVIDENCE_PER_S = 2.0  # Frames repeat each other: a second of them counts as this many.
_OUT_OF_ORDER = 0.1  # The share of changes that follow no known order.
_RIVALS = 5  # At most this many activities besides the published one get an account.
_LEAST_SHARE = 0.02
_ORIGINS = 3  # A past is continued from one of the activities likeliest to be ending.
_EXTENDED = np.frompyfunc(Past, 3, 1)


class Flow(NamedTuple):
    """How mass moves in one step: (2 phases, activities) each."""

    leaving: Floats
    arriving: Floats
    prior: Floats  # The mass after the move, before the frame is heard.


class Priors(NamedTuple):
    order: Floats  # (activities, activities): what follows, given that an activity ends.
    mean_s: Floats  # (activities,)
    shares: Floats  # (activities,): of the time.

    @classmethod
    def fit(cls, runs: Sequence[Sequence[Segment]], activities: Sequence[str]) -> Priors:
        index, count = {name: i for i, name in enumerate(activities)}, len(activities)
        pairs, times_s, seen = np.zeros((count, count)), np.zeros(count), np.zeros(count)
        for run in runs:
            known = [(index[s.activity], s.duration_s) for s in run if s.activity in index]
            for position, (activity, duration_s) in enumerate(known):
                times_s[activity] += duration_s
                seen[activity] += 1
                if position:
                    pairs[known[position - 1][0], activity] += 1
        others = (1 - np.eye(count)) / (count - 1)
        pairs = pairs * (others > 0) + others
        order = (1 - _OUT_OF_ORDER) * pairs / pairs.sum(1, keepdims=True) + _OUT_OF_ORDER * others
        times_s += times_s.sum() / seen.sum()  # One more segment each, of the usual length.
        return cls(order, times_s / (seen + 1), times_s / times_s.sum())

    def anywhere(self) -> Floats:
        """The mass at a time of which nothing is known: (2, activities)."""
        return np.tile(self.shares / 2, (2, 1))

    def flow(self, mass: Floats, elapsed_s: float) -> Flow:
        leaving = mass * -np.expm1(-2 * elapsed_s / self.mean_s)
        arriving = np.array([leaving[1] @ self.order, leaving[0]])
        return Flow(leaving, arriving, mass - leaving + arriving)

    def heard(self, prior: Floats, probabilities: Floats, elapsed_s: float, trust: float) -> Floats:
        """Weigh the mass by a network's probabilities, (activities,), none of which is 0.

        A network that is trusted less than 1 leaves more pasts open.
        """
        looks = min(1.0, trust) * min(1.0, _EVIDENCE_PER_S * elapsed_s)
        # Half of the prior is divided out: all of it would favour what the network seldom saw.
        evidence = (probabilities / np.sqrt(self.shares)) ** looks
        mass = prior * evidence + 1e-30
        return np.asarray(mass / mass.sum())


class Pasts:
    """For each state, ACCOUNTS pasts that lead to it: first the likeliest, then random ones.

    Sampling a past backwards would take time in proportion to the session. Here each state makes
    the backward step's choice (stayed, or came from where?) as the frame arrives, and inherits the
    rest.
    """

    def __init__(self, activities: Sequence[str], order: Floats) -> None:
        self._activities, self._order = activities, order
        self._pasts = np.full((ACCOUNTS, 2, len(activities)), Past(), dtype=object)
        self._names = np.array(activities, dtype=object)
        self._random = np.random.default_rng(0)
        self._best = np.ones((2, len(activities)))  # The likeliest past's share of a state's mass.
        self._row_starts = np.arange(ACCOUNTS)[:, None] * min(_ORIGINS, len(activities))

    def follow(self, flow: Flow, boundary_s: float) -> None:
        # A past is in one state at a time, so all states of a row can share their random numbers.
        to_move, to_choose = self._random.random((2, ACCOUNTS, 1, 1))
        moved = to_move < flow.arriving / flow.prior  # (accounts, 2, activities)
        ending = flow.leaving[1]
        origins = ending.argsort()[-_ORIGINS:]
        odds = ending[origins, None] * self._order.take(origins, axis=0)  # (origins, activities)
        bounds = odds.cumsum(axis=0)
        origin = (bounds[:-1] <= to_choose * bounds[-1]).sum(axis=1)  # (accounts, activities)

        # The first row chooses as Viterbi does.
        entries = odds * self._best[1, origins, None]
        arriving = np.array([entries.max(axis=0), self._best[0] * flow.leaving[0]])
        staying = self._best * (flow.prior - flow.arriving)
        origin[0], moved[0] = entries.argmax(axis=0), arriving > staying
        best = np.maximum(arriving, staying) / flow.prior
        self._best = best / best.max()

        ended = _EXTENDED(self._pasts[:, 1].take(origins, axis=1), self._names[origins], boundary_s)
        np.copyto(self._pasts[:, 1], self._pasts[:, 0], where=moved[:, 1])
        np.copyto(self._pasts[:, 0], ended.take(origin + self._row_starts), where=moved[:, 0])

    def accounts(self, mass: Floats, probabilities: Floats, now_s: float) -> tuple[Account, ...]:
        """Return accounts whose weights add up, per current activity, to its probability."""
        return tuple(
            Account(weight, past.spans(self._activities[index], now_s))
            for weight, past, index in self._chosen(mass, probabilities)
        )

    def skip(self, mass: Floats, probabilities: Floats | None, from_s: float, to_s: float) -> None:
        """End every past with a stretch of `unknown`. No probabilities: there was no frame yet."""
        pasts = [Past()] * ACCOUNTS
        if probabilities is not None:
            chosen = self._chosen(mass, probabilities)
            pasts = [Past(past, self._activities[index], from_s) for _, past, index in chosen]
        for row, past in enumerate(pasts):
            self._pasts[row] = Past(past, UNKNOWN, to_s)

    def _chosen(self, mass: Floats, probabilities: Floats) -> list[tuple[float, Past, int]]:
        """Return each row's weight, past and current activity. The first is the heaviest."""
        shares, (early, late) = probabilities.tolist(), mass.tolist()
        first, *others = (-probabilities).argsort()[: _RIVALS + 1].tolist()
        rivals = [index for index in others if shares[index] >= _LEAST_SHARE]
        spare = ACCOUNTS - len(rivals) - 1
        lead = max([0.6 * shares[first], *(1.001 * shares[index] for index in rivals)])
        rows = [(lead, first), *[((shares[first] - lead) / spare, first)] * spare]
        rows += [(shares[index], index) for index in rivals]
        total = sum(weight for weight, _ in rows)
        chosen = []
        for row, (weight, index) in enumerate(rows):
            quantile = (0.5 + 0.618 * row) % 1  # Spread evenly, and fixed so that pasts hold still.
            phase = int(late[index] > quantile * (early[index] + late[index]))
            chosen.append((weight / total, self._pasts[row, phase, index], index))
        return chosen
