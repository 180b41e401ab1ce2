"""Turns a script into movement: key poses of the person and the objects, and the finer labels."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from typing import NamedTuple

import numpy as np

from anticipation_ros.core.arrays import Floats
from anticipation_ros.core.timeline import Segment
from anticipation_ros.simulation.props import (
    ACTIONS,
    BACK_ROW_Y,
    PROPS,
    SHELF_Y,
    VESSELS,
    WIDTH,
    WORK_Y,
    Action,
)
from anticipation_ros.simulation.script import SILENCE, Script

KEYPOINTS = ("head", "left_shoulder", "right_shoulder", "left_hand", "right_hand")
# A pose has a row for each keypoint, then one for each object. These are its columns.
PLACE, TILT, NEARNESS, FLOW, FILL, CONTENT = slice(0, 2), 2, 3, 4, 5, slice(6, 9)
_COLUMNS = 9
_HELD_NEARNESS = 1.5  # What is held comes towards the camera.


class Performance(NamedTuple):
    objects: tuple[str, ...]
    times_s: Floats  # (keys,)
    poses: Floats  # (keys, keypoints + objects, columns)
    sub_activities: tuple[Segment, ...]
    affordances: dict[str, tuple[Segment, ...]]

    def pose(self, time_s: float) -> Floats:
        """Ease from one key pose to the next."""
        key = min(int(np.searchsorted(self.times_s, time_s, "right")), len(self.times_s) - 1)
        share = (time_s - self.times_s[key - 1]) / (self.times_s[key] - self.times_s[key - 1])
        eased = share * share * (3 - 2 * share)
        return np.asarray((1 - eased) * self.poses[key - 1] + eased * self.poses[key])


def perform(script: Script, random: np.random.Generator) -> Performance:
    actor = _Actor(script, random)
    for step in script.activities:
        if step.activity == SILENCE:
            actor.wait(step)
        else:
            actor.act(ACTIONS[step.activity], step)
    return Performance(
        actor.objects,
        np.array(actor.times_s),
        np.array(actor.poses),
        joined_segments([(name, end_s) for name, _, end_s in actor.labels]),
        {
            name: joined_segments(
                [(roles.get(name, "stationary"), end) for _, roles, end in actor.labels]
            )
            for name in actor.objects
        },
    )


def joined_segments(ends: list[tuple[str, float]]) -> tuple[Segment, ...]:
    segments, start_s = [], 0.0
    for name, run in groupby(ends, lambda end: end[0]):
        end_s = list(run)[-1][1]
        segments.append(Segment(name, start_s, end_s - start_s))
        start_s = end_s
    return tuple(segments)


class _Actor:
    """Changes one pose bit by bit, and keeps a copy of it at the end of each movement."""

    def __init__(self, script: Script, random: np.random.Generator) -> None:
        self.random, self.vessel = random, VESSELS[script.recipe]
        actions = [ACTIONS[s.activity] for s in script.activities if s.activity != SILENCE]
        used = {self.vessel, *(n for a in actions for n in (a.tool, a.target, a.source) if n)}
        spare = random.permutation(sorted(set(PROPS) - used))[: random.integers(1, 4)]
        self.objects = tuple(sorted(used | set(spare.tolist())))
        self.pose = np.zeros((len(KEYPOINTS) + len(self.objects), _COLUMNS))
        self.rows = dict(zip((*KEYPOINTS, *self.objects), self.pose, strict=True))
        self.pose[:, NEARNESS] = 1
        self.hand = script.person.hand
        self.other = "left_hand" if self.hand == "right_hand" else "right_hand"
        # The person faces the camera, so the right hand is on the left of the picture.
        self.side = -1 if self.hand == "right_hand" else 1
        self.middle = WIDTH / 2 + random.uniform(-12, 12)
        self.head_y = random.uniform(30, 38)
        self._lay_out({action.tool for action in actions if action.motion == "take"})
        self._rest(self.hand, self.other)
        self.times_s: list[float] = []
        self.poses: list[Floats] = []
        self.labels: list[tuple[str, dict[str, str], float]] = []
        self._keep(0.0)

    def wait(self, step: Segment) -> None:
        for share in (0.3, 0.65, 1.0):
            self._rest(self.hand, self.other)
            self._keep(step.start_s + share * step.duration_s)
        self.labels.append(("null", {}, step.end_s))

    def act(self, action: Action, step: Segment) -> None:
        tool, target = action.tool, action.target or self.vessel
        home = self.homes[tool]
        fetches = action.motion == "take"
        self.beat_s = step.duration_s / 4 if fetches else min(1.1, step.duration_s / 9)
        with self._beat("reaching", {tool: "reachable"}):
            self.rows[self.hand][PLACE] = self.rows[tool][PLACE]
            if action.source:
                self.rows[self.other][PLACE] = self.rows[action.source][PLACE]
        above = self.homes[target] - (0, PROPS[target].height / 2 + 16)
        with self._beat("moving", {n: "movable" for n in (tool, action.source) if n}):
            self._carry(tool, np.array([self.middle + self.side * 14, 62]))
            if action.source:
                self._carry(action.source, above - (self.side * 26, 10), hand=self.other)
        if PROPS[tool].lid:
            self._twist("opening", tool, "openable")
        end_s = step.end_s - self.beat_s * (2.3 if PROPS[tool].lid else 1.2)
        self._work(action, target, above, end_s)
        if PROPS[tool].lid:
            self._twist("closing", tool, "closeable")
        self._carry(tool, home, nearness=1)
        if action.source:
            self._carry(action.source, self.homes[action.source], 1, hand=self.other)
        self._keep(step.end_s)
        placed = {name: "placeable" for name in (tool, action.source) if name}
        self.labels.append(("placing", placed, step.end_s))

    def _work(self, action: Action, target: str, above: Floats, end_s: float) -> None:
        """Repeat the activity's own stroke until `end_s`."""
        stroke_s, tilt, places = _STROKES[action.motion]
        start_s = self.times_s[-1]
        count = max(2, round((end_s - start_s) / stroke_s))
        vessel, pours = self.rows[self.vessel], action.motion == "pour"
        before = vessel.copy()
        self._rest(*(() if action.source else (self.other,)))
        if action.motion == "take":
            above = self.homes[action.tool] - (0, 30)
        if action.adds:
            self.rows[action.tool][CONTENT] = action.adds
        for index in range(count):
            across, down = places[index % len(places)]
            place = above + np.array([self.side * across, down]) + self.random.normal(0, 0.7, 2)
            self._carry(action.tool, place, tilt=-self.side * tilt)
            self.rows[action.tool][FLOW] = pours and index < count - 1
            if action.adds:
                done = (index + 1) / count
                # White only lightens a drink, so that each keeps a colour of its own.
                weight = (0.15 if min(action.adds) > 240 else 0.7) * done if before[FILL] else 1
                vessel[CONTENT] = (1 - weight) * before[CONTENT] + weight * np.array(action.adds)
                vessel[FILL] = min(1.0, before[FILL] + 0.6 * done)
            self._keep(start_s + (end_s - start_s) * (index + 1) / count)
        if pours:
            self.labels.append(("pouring", {action.tool: "pourable", target: "pourto"}, end_s))
        else:
            self.labels.append(("moving", {action.tool: "movable"}, end_s))

    def _twist(self, sub_activity: str, tool: str, affordance: str) -> None:
        """Work on the lid with the other hand."""
        self._carry(tool, self.rows[tool][PLACE].copy())
        lid = self.rows[tool][PLACE] - (0, _HELD_NEARNESS * PROPS[tool].height / 2)
        for across in (-3, 3, -3):
            self.rows[self.other][PLACE] = lid + np.array([across, 0])
            self._keep(self.times_s[-1] + self.beat_s * 1.1 / 3)
        self.labels.append((sub_activity, {tool: affordance}, self.times_s[-1]))
        self._rest(self.other)

    @contextmanager
    def _beat(self, sub_activity: str, roles: dict[str, str]) -> Iterator[None]:
        yield
        self._keep(self.times_s[-1] + self.beat_s * self.random.uniform(0.8, 1.2))
        self.labels.append((sub_activity, roles, self.times_s[-1]))

    def _carry(
        self,
        name: str,
        place: Floats,
        nearness: float = _HELD_NEARNESS,
        *,
        tilt: float = 0.0,
        hand: str = "",
    ) -> None:
        row = self.rows[name]
        row[PLACE], row[TILT], row[NEARNESS] = place, tilt, nearness
        self.rows[hand or self.hand][PLACE] = place

    def _rest(self, *hands: str) -> None:
        for hand in hands:
            across = self.side * (15 if hand == self.hand else -15)
            self.rows[hand][PLACE] = self.random.normal((self.middle + across, 78), 1.5)

    def _keep(self, time_s: float) -> None:
        lean = 0.3 * (self.rows[self.hand][0] - self.middle)
        self.rows["head"][PLACE] = self.random.normal((self.middle + lean, self.head_y), 0.5)
        for name, across in (("left_shoulder", 12), ("right_shoulder", -12)):
            self.rows[name][PLACE] = self.rows["head"][PLACE] + (across, 16)
        self.times_s.append(time_s)
        self.poses.append(self.pose.copy())

    def _lay_out(self, shelved: set[str]) -> None:
        """Give each object a home on the counter. What is to be taken starts on the shelf."""
        front = {self.vessel: 0.0}
        if self.vessel == "glass":
            front = {"squeezer": 0.0, "glass": self.side * 26.0, "orange": self.side * -26.0}
        slots = iter(self.random.permutation([10, 27, 44, 116, 133, 150, 60, 100]))
        self.homes = {}
        for name in self.objects:
            x, floor = (self.middle + front[name], WORK_Y) if name in front else (0, BACK_ROW_Y)
            x = (x or next(slots)) + self.random.uniform(-2, 2)
            self.homes[name] = np.array([x, floor - PROPS[name].height / 2])
            self.rows[name][PLACE] = self.homes[name]
        shelf = self.random.permutation([16, 38, 122, 144]).tolist()
        for name, x in zip(sorted(shelved), shelf, strict=False):
            self.rows[name][PLACE] = x, SHELF_Y - PROPS[name].height / 2


# For each motion: the seconds of a stroke, the tool's tilt in radians, and the places that it
# passes, from a point above the target, towards the working hand's side and down.
_STROKES: dict[str, tuple[float, float, tuple[tuple[float, float], ...]]] = {
    "take": (0.9, 0.0, ((8, -6), (0, 0))),
    "pour": (0.8, 1.9, ((13, -14), (12, -11))),
    "spoon": (0.9, 1.2, ((-18, -22), (-14, -18), (4, -6), (5, -2))),
    "stir": (0.3, 0.2, ((4, 5), (0, 3), (-4, 5), (0, 7))),
    "dip": (0.6, 0.0, ((0, -12), (0, 4))),
    "cut": (0.4, 0.0, ((7, 5), (-5, 8))),
    "squeeze": (0.5, 0.0, ((2, 2), (-2, 8))),
}
