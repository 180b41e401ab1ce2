"""A history, rounded so that it stays the same while an activity merely goes on.

Rollouts are drawn from the rounded history and kept. The exact time spent and the exact weights are
applied to them afterwards, so the forecast is still a function of the history alone.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from anticipation_ros.core.arrays import Bools, Floats
from anticipation_ros.core.history import Account, History
from anticipation_ros.core.vocabulary import UNKNOWN, Vocabulary
from anticipation_ros.forecasting.runs import Run

_TICK_S = 0.05  # Finished spans are rounded to this.
_GROWTH, _OFFSET_S = 1.2, 4.0  # The last span is rounded down, by under a fifth of itself + 4 s.
_WEIGHT_BASE, _LEAST_POWER = 4.0, -5


class Sketch(NamedTuple):
    """A rounded account."""

    activities: tuple[str, ...]
    ticks: bytes  # The finished spans' lengths, as float64.
    certain: tuple[bool, ...]
    stage: int  # Of the last span.
    power: int  # Of the weight.

    @classmethod
    def of(cls, account: Account) -> Sketch:
        power = max(_LEAST_POWER, round(math.log(account.weight or 1e-300, _WEIGHT_BASE)))
        if not account.spans:
            return cls((), b"", (), 0, power)
        activities, lengths_s, certain = zip(*account.spans, strict=True)
        ticks = np.rint(np.array(lengths_s[:-1], float) / _TICK_S).tobytes()
        stage = int(math.log(1 + lengths_s[-1] / _OFFSET_S, _GROWTH))
        return cls(activities, ticks, certain, stage, power)

    @property
    def weight(self) -> float:
        return _WEIGHT_BASE**self.power

    @property
    def elapsed_s(self) -> float:
        return _OFFSET_S * (_GROWTH**self.stage - 1)

    @property
    def slack_s(self) -> float:
        """By how much the last span may be longer than `elapsed_s`."""
        return _OFFSET_S * (_GROWTH - 1) * _GROWTH**self.stage

    def run(self, vocabulary: Vocabulary) -> tuple[Run, Bools]:
        """Return its segments, and which are facts. `unknown` within one activity is part of it."""
        names = self.activities
        activities = np.fromiter(map(vocabulary.index, names), int, len(names))
        lengths_s = np.append(np.frombuffer(self.ticks) * _TICK_S, self.elapsed_s)[: len(names)]
        certain = np.array(self.certain, bool)
        if UNKNOWN in names:
            within = (activities[1:-1] == len(vocabulary) - 1) & (activities[:-2] == activities[2:])
            activities[1:-1][within] = activities[:-2][within]
        changes = activities[1:] != activities[:-1]
        if changes.all():
            return Run(activities, lengths_s), certain
        starts = np.append(0, changes.nonzero()[0] + 1)
        joined = Run(activities[starts], np.add.reduceat(lengths_s, starts))
        return joined, np.logical_or.reduceat(certain, starts)


class Evidence(NamedTuple):
    """N accounts, in an order that does not depend on their weights."""

    sketches: tuple[Sketch, ...]
    weights: Floats  # (N,)
    later_s: Floats  # (N,): by how much each last span is longer than its sketch's

    @classmethod
    def of(cls, history: History) -> Evidence:
        accounts = history.accounts or (Account(1.0, ()),)
        pairs = sorted(((Sketch.of(a), a) for a in accounts), key=lambda pair: pair[0])
        return cls(
            tuple(sketch for sketch, _ in pairs),
            np.array([account.weight for _, account in pairs]),
            np.array(
                [
                    max(0.0, a.spans[-1].duration_s - s.elapsed_s) if a.spans else 0.0
                    for s, a in pairs
                ]
            ),
        )
