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
from anticipation_ros.models.forecaster.runs import Run

_TICK_S = 0.05  # Spans are rounded to this.
# The clock is set back to the start of a stage. Stages grow with the time spent in the activity.
_GROWTH, _OFFSET_S = 1.35, 5.0
_WEIGHT_BASE, _LEAST_POWER = 4.0, -5
_POWER_OFFSET = 0.3  # It keeps the edges of the rounding away from usual weights, such as a half.


class Sketch(NamedTuple):
    """A rounded account."""

    activities: tuple[str, ...]
    ticks: bytes  # The spans' lengths, as float64.
    certain: tuple[bool, ...]
    power: int  # Of the weight.

    @property
    def weight(self) -> float:
        return _WEIGHT_BASE**self.power

    def run(self, vocabulary: Vocabulary) -> tuple[Run, Bools]:
        """Return its segments, and which are facts. `unknown` within one activity is part of it."""
        names = self.activities
        activities = np.fromiter(map(vocabulary.index, names), int, len(names))
        lengths_s = np.frombuffer(self.ticks) * _TICK_S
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
    slack_s: float  # By how much any last span may be longer than its sketch's.
    weights: Floats  # (N,)
    later_s: Floats  # (N,): by how much each is

    @classmethod
    def of(cls, history: History) -> Evidence:
        accounts = history.accounts or (Account(1.0, ()),)
        # One clock serves all accounts, so that their sketches change at the same moment.
        clock_s = accounts[0].spans[-1].duration_s if accounts[0].spans else 0.0
        scale_s = _OFFSET_S * _GROWTH ** int(math.log(1 + clock_s / _OFFSET_S, _GROWTH))
        stage_ticks = math.floor((scale_s - _OFFSET_S) / _TICK_S)
        rows = []
        for weight, spans in accounts:
            power = math.floor(math.log(weight or 1e-300, _WEIGHT_BASE) + _POWER_OFFSET)
            activities, lengths_s, certain = zip(*spans, strict=True) if spans else ((), (), ())
            ticks, later_s = np.rint(np.array(lengths_s, float) / _TICK_S), 0.0
            if spans:
                ticks[-1] = max(0, stage_ticks + round((lengths_s[-1] - clock_s) / _TICK_S))
                later_s = lengths_s[-1] - ticks[-1] * _TICK_S
            sketch = Sketch(activities, ticks.tobytes(), certain, max(power, _LEAST_POWER))
            rows.append((sketch, weight, later_s))
        sketches, weights, laters_s = zip(*sorted(rows), strict=True)
        slack_s = scale_s * (_GROWTH - 1) + 2 * _TICK_S
        return cls(sketches, slack_s, np.array(weights), np.array(laters_s))
