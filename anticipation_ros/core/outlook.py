"""The next few seconds: sub-activities, affordances, and which object is about to be handled."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from itertools import filterfalse
from typing import NamedTuple

import numpy as np

from anticipation_ros.core.arrays import Floats, freeze
from anticipation_ros.core.status import HEALTHY, Health, switched_off
from anticipation_ros.core.timeline import Timeline
from anticipation_ros.core.vocabulary import UNKNOWN


class WatchedObject(NamedTuple):
    """The fields of WatchedObject.msg. `center` and `size` have three values, also in 2-D."""

    id: str
    category: str
    center: tuple[float, ...]
    size: tuple[float, ...]
    handled_now: float
    handled_soon: float


class ShortRange(NamedTuple):
    """The fields of ShortRange.msg."""

    health: Health = switched_off("no tracks were given")
    age_s: float = math.nan
    sub_activity: str = UNKNOWN
    sub_activity_probability: float = math.nan
    look_ahead_s: float = math.nan
    sub_activity_ahead: str = UNKNOWN
    sub_activity_ahead_probability: float = math.nan
    window_s: float = math.nan
    objects: tuple[WatchedObject, ...] = ()


@dataclass(frozen=True, eq=False)
class Outlook:
    """The value of an Interactions message. Unknown probabilities are NaN."""

    stamp_ns: int = 0
    health: Health = HEALTHY
    sub_activities: tuple[str, ...] = ()
    affordances: tuple[str, ...] = ()
    look_ahead_s: float = math.nan
    window_s: float = math.nan
    detected: Floats = field(default_factory=lambda: np.zeros(0))  # (sub_activities,)
    anticipated: Floats = field(default_factory=lambda: np.zeros(0))
    objects: tuple[WatchedObject, ...] = ()
    objects_detected: Floats = field(
        default_factory=lambda: np.zeros((0, 0))
    )  # (objects, affordances)
    objects_anticipated: Floats = field(default_factory=lambda: np.zeros((0, 0)))
    timelines: tuple[Timeline, ...] = ()

    def __post_init__(self) -> None:
        for name in ("detected", "anticipated"):
            freeze(self, name, len(self.sub_activities))
            freeze(self, f"objects_{name}", len(self.objects), len(self.affordances))

    def withdrawn(self, health: Health) -> Outlook:
        """Return the same objects, with no claim about them or the person."""
        arrays = ("detected", "anticipated", "objects_detected", "objects_anticipated")
        return replace(
            self,
            health=health,
            objects=tuple(WatchedObject(*thing[:4], math.nan, math.nan) for thing in self.objects),
            timelines=(),
            **{name: getattr(self, name) * math.nan for name in arrays},
        )

    def summary(self, age_s: float) -> ShortRange:
        """Return the part that a planner reads in FutureActivities."""
        now, ahead = self._best(self.detected), self._best(self.anticipated)
        return ShortRange(
            self.health, age_s, *now, self.look_ahead_s, *ahead, self.window_s, self.objects
        )

    def _best(self, probabilities: Floats) -> tuple[str, float]:
        values = probabilities.tolist()  # So few are quicker without NumPy.
        best = max(filterfalse(math.isnan, values), default=None)
        if best is None:
            return UNKNOWN, math.nan
        return self.sub_activities[values.index(best)], best
