"""Weighs rollouts by what the hands do: one on its way to the milk says what comes next, and soon.

Each step has learnt profiles: the outlook just before it, during it and at its end. A rollout gains
by how well the present outlook fits those of its current step and of its next one, and how much
each fit counts depends on the time that the rollout has left until then. No name is read.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from anticipation_ros.core.arrays import Floats, Ints
from anticipation_ros.core.metrics.interaction import RESTING
from anticipation_ros.core.outlook import Outlook
from anticipation_ros.models.forecaster.rollouts import Rollouts

PHASES = BEFORE, DURING, ENDING = range(3)
BLOCKS = 6  # Of a view. See `Viewer.view`.
KNOTS_S = np.array([0, 1, 2, 4, 7, 14.0])  # Of the time left.
MOST_LOG_GAIN = 4.0  # No outlook rules a rollout out.


class Prospects(NamedTuple):
    """What R rollouts say of the next change. The label A is the task's end."""

    current: Ints
    following: Ints
    left_s: Floats
    weights: Floats

    @classmethod
    def of(cls, rollouts: Rollouts, left_s: Floats) -> Prospects:
        return cls(rollouts.labels[:, 0], rollouts.labels[:, 1], left_s, rollouts.weights)

    def knots(self) -> tuple[Ints, Floats]:
        """Return the knot before each time left, and how far it is to the one after."""
        place = np.interp(self.left_s, KNOTS_S, np.arange(len(KNOTS_S)))
        before = np.minimum(place.astype(int), len(KNOTS_S) - 2)
        return before, place - before


@dataclass(frozen=True)
class Viewer:
    """Reads an outlook by its names, so that another interaction model can stand in."""

    categories: tuple[str, ...]
    sub_activities: tuple[str, ...]
    affordances: tuple[str, ...]

    @cached_property
    def _blocks(self) -> Floats:
        """(view, BLOCKS): marks the block that each value of a view is in."""
        things, doings = len(self.categories), len(self.sub_activities)
        sizes = things, things, things, things * (1 + len(self.affordances)), doings, doings
        return np.eye(BLOCKS).repeat(sizes, axis=0)

    def view(self, outlook: Outlook) -> Floats | None:
        """For each category: in view, handled now, handled soon, and how; then the sub-activity
        now and ahead. None: it claims nothing about any category that is known.
        """
        things = np.zeros((len(self.categories), 4 + len(self.affordances)))
        hows = _by_name(outlook.objects_detected, outlook.affordances, self.affordances)
        for thing, how in zip(outlook.objects, hows, strict=True):
            if thing.category in self.categories and thing.handled_soon >= 0:
                row = things[self.categories.index(thing.category)]
                now, soon = thing.handled_now, thing.handled_soon
                np.fmax(row, [1, now, soon, soon - now, *how], out=row)
        if not things.any():
            return None
        doings = np.array([outlook.detected, outlook.anticipated])
        doings = _by_name(doings, outlook.sub_activities, self.sub_activities)
        view = np.concatenate([things[:, :3].T, things[:, 3:], doings], axis=None)
        return np.clip(np.nan_to_num(view), 0, 1)

    def fits(self, views: Floats, profiles: Floats, usual: Floats) -> Floats:
        """Return (..., A + 1, phases * BLOCKS): how much nearer a view is to each than to usual."""
        views = views[..., None, None, :]
        nearer = (profiles - usual) * (views - (profiles + usual) / 2)
        fits = nearer @ self._blocks
        return fits.reshape(*fits.shape[:-2], len(PHASES) * BLOCKS)


@dataclass(frozen=True, eq=False)
class Hands:
    viewer: Viewer
    profiles: Floats  # (A + 1, phases, view)
    usual: Floats  # (view,)
    # (2, 2, phases * BLOCKS, knots): for a stated or a recognised step, and the current or the next
    factors: Floats

    def weigh(self, prospects: Prospects, outlook: Outlook, *, stated: bool) -> Floats:
        if (view := self.viewer.view(outlook)) is None:
            return prospects.weights
        scores = self.viewer.fits(view, self.profiles, self.usual) @ self.factors[int(not stated)]
        knot, share = prospects.knots()
        early, late = (
            scores[0, prospects.current, k] + scores[1, prospects.following, k]
            for k in (knot, knot + 1)
        )
        gains = np.exp(MOST_LOG_GAIN * np.tanh((early + share * (late - early)) / MOST_LOG_GAIN))
        return np.asarray(prospects.weights * gains / (prospects.weights @ gains))

    def keep(self) -> tuple[dict[str, Any], dict[str, Floats]]:
        names = {name: getattr(self.viewer, name) for name in Viewer.__dataclass_fields__}
        return {"hands": names}, {f"hands.{name}": getattr(self, name) for name in _ARRAYS}

    @classmethod
    def restore(cls, config: Mapping[str, Any], weights: Mapping[str, Floats]) -> Hands | None:
        if "hands" not in config:
            return None
        viewer = Viewer(**{name: tuple(names) for name, names in config["hands"].items()})
        return cls(viewer, *(weights[f"hands.{name}"] for name in _ARRAYS))


_ARRAYS = "profiles", "usual", "factors"


def active(affordances: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name for name in affordances if name.lower() not in RESTING)


def _by_name(table: Floats, names: tuple[str, ...], wanted: tuple[str, ...]) -> Floats:
    """Return the table's columns in the wanted order, with zeros for those that it lacks."""
    columns = [names.index(name) if name in names else -1 for name in wanted]
    return np.hstack([table, np.zeros((len(table), 1))])[:, columns]
