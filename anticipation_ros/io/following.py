"""Keeps to one person among those that a tracker sees."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from anticipation_ros.core.arrays import Floats
from anticipation_ros.core.clock import to_ns
from anticipation_ros.core.scene import Human

_PATIENCE_NS = to_ns(2.0)  # For the one who is followed, before another is taken.
_LATELY_NS = to_ns(1.0)
_REACH = 0.5  # Of a person's extent: somebody who turns up so near is that person again.


class Follower:
    """It starts with whoever looks largest, and holds to them by their id or else their place."""

    def __init__(self) -> None:
        self._id = ""
        self._last: Human | None = None
        self._others_ns: dict[str, int] = {}  # When each other id was last seen.

    def choose(self, stamp_ns: int, people: Mapping[str, Human]) -> Human | None:
        """Return the followed person, if they are among these. A key with `#` is no lasting id."""
        if self._last and not -_LATELY_NS <= stamp_ns - self._last.stamp_ns <= _PATIENCE_NS:
            self._id, self._last = "", None
        people = {name: human for name, human in people.items() if human.present}
        known = {n: ns for n, ns in self._others_ns.items() if abs(stamp_ns - ns) <= _LATELY_NS}
        chosen = self._among(people, known)
        self._others_ns = known | {name: stamp_ns for name in people if "#" not in name}
        if chosen is None:
            return None
        self._others_ns.pop(chosen, None)
        self._id, self._last = chosen, people[chosen]
        return replace(self._last, others=max(len(people) - 1, len(self._others_ns)))

    def misses(self, stamp_ns: int, listed: Collection[str]) -> bool:
        """Whether a tracker that lists these ids has lost the one who is followed."""
        if self._last is None or stamp_ns - self._last.stamp_ns > _PATIENCE_NS:
            return not listed
        # A new id is listed just before its first skeleton, which may be the same person's.
        return all(name in self._others_ns for name in listed)

    def _among(self, people: Mapping[str, Human], others: Collection[str]) -> str | None:
        last = self._last
        if last is None:
            return max(people, key=lambda name: _extent(people[name]), default=None)
        if self._id in people and "#" not in self._id:
            return self._id
        apart = {
            name: float(np.abs(_middle(human) - _middle(last)).max())
            for name, human in people.items()
            if name not in others and human.stamp_ns != last.stamp_ns
        }
        near = [name for name in apart if apart[name] <= _REACH * _extent(last)]
        return min(near, key=apart.__getitem__, default=None)


def _middle(human: Human) -> Floats:
    return np.asarray(human.positions[human.seen].mean(axis=0))


def _extent(human: Human) -> float:
    return float(np.ptp(human.positions[human.seen], axis=0).max())
