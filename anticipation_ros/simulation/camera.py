"""Draws a pose as a camera across the counter would see it."""

from __future__ import annotations

import math
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike

from anticipation_ros.core.arrays import Floats, Pixels
from anticipation_ros.simulation.acting import (
    CONTENT,
    FILL,
    FLOW,
    KEYPOINTS,
    NEARNESS,
    PLACE,
    TILT,
)
from anticipation_ros.simulation.props import COUNTER_Y, HEIGHT, PROPS, SHELF_Y, WIDTH, WORK_Y
from anticipation_ros.simulation.script import Person

_SUBPIXEL_BITS = 4
_SENSOR_NOISE = 2.0  # In grey levels.
_TURN = np.linspace(0, 2 * np.pi, 12, endpoint=False)
# Outlines in a box from -1 to 1.
_OUTLINES = {
    "box": np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]),
    "tapered": np.array([(-1, -1), (1, -1), (0.7, 1), (-0.7, 1)]),
    "bottle": np.array([(-0.4, -1), (0.4, -1), (1, -0.4), (1, 1), (-1, 1), (-1, -0.4)]),
    "round": np.stack([np.cos(_TURN), np.sin(_TURN)], axis=1),
}
_BOX, _ROUND = _OUTLINES["box"], _OUTLINES["round"]


class Camera:
    """One room, with its own colours and light."""

    def __init__(
        self,
        size: tuple[int, int],
        person: Person,
        objects: Sequence[str],
        random: np.random.Generator,
    ) -> None:
        self._person, self._objects = person, objects
        self._scale = np.array(size) / (WIDTH, HEIGHT) * 2**_SUBPIXEL_BITS
        self._light = random.uniform(0.88, 1.0)
        self._counter = np.array([150, 128, 104]) + random.uniform(-10, 10, 3)
        self._picture = np.zeros((size[1], size[0], 3), np.uint8)
        self._band(0, HEIGHT, np.array([192, 190, 182]) + random.uniform(-10, 10, 3))
        self._band(SHELF_Y, SHELF_Y + 3, 0.7 * self._counter)
        self._room, self._random = self._picture, random
        # Each frame takes another stretch of it, which is far quicker than drawing anew.
        self._noise = np.rint(random.normal(0, _SENSOR_NOISE, 2 * self._room.size)).astype(np.int16)

    def shoot(self, pose: Floats) -> Pixels:
        """Return an RGB picture, (height, width, 3)."""
        self._picture = self._room.copy()
        head, *limbs = pose[: len(KEYPOINTS), PLACE]
        self._fill(head + (0, 44) + _BOX * (14, 32), self._person.shirt)
        self._fill(head + _ROUND * (8, 10), self._person.skin)
        self._band(COUNTER_Y, HEIGHT, self._counter)
        things = sorted(
            zip(self._objects, pose[len(KEYPOINTS) :], strict=True),
            key=lambda thing: (thing[1][NEARNESS], thing[1][1]),
        )
        for name, row in things:
            if row[NEARNESS] <= 1.001:
                self._draw(name, row)
        for shoulder, hand in zip(limbs[:2], limbs[2:], strict=True):
            self._line(shoulder, hand, 2.5, self._person.shirt)
            self._fill(hand + _ROUND * 4, self._person.skin)
        for name, row in things:
            if row[NEARNESS] > 1.001:
                self._draw(name, row)
        start, size = self._random.integers(self._room.size), self._room.size
        noise = self._noise[start : start + size].reshape(self._room.shape)
        return (self._picture + noise).clip(0, 255).astype(np.uint8)

    def _draw(self, name: str, row: Floats) -> None:
        prop = PROPS[name]
        half = np.array([prop.width, prop.height]) * row[NEARNESS] / 2
        cos, sin = math.cos(row[TILT]), math.sin(row[TILT])
        to_room = half[:, None] * np.array([(cos, sin), (-sin, cos)])
        if row[FLOW] > 0.5:
            spout = row[PLACE] - to_room[1]
            self._line(spout, np.array([spout[0], WORK_Y - 12]), 1.5, row[CONTENT])
        self._fill(row[PLACE] + _OUTLINES[prop.shape] @ to_room, prop.color)
        if row[FILL]:
            drink = _BOX * (0.7, 0.7 * row[FILL]) + (0, 0.7 * row[FILL] - 0.9)
            self._fill(row[PLACE] + drink @ to_room, row[CONTENT])

    def _band(self, top: float, bottom: float, color: ArrayLike) -> None:
        self._fill(np.array([(0, top), (WIDTH, top), (WIDTH, bottom), (0, bottom)]), color)

    def _line(self, start: Floats, end: Floats, radius: float, color: ArrayLike) -> None:
        across, down = end - start
        side = np.array([-down, across]) * radius / max(math.hypot(across, down), 1e-6)
        self._fill(np.array([start + side, end + side, end - side, start - side]), color)

    def _fill(self, outline: Floats, color: ArrayLike) -> None:
        points = (outline * self._scale).astype(np.int32)
        lit = (np.asarray(color) * self._light).tolist()
        cv2.fillConvexPoly(self._picture, points, lit, cv2.LINE_AA, _SUBPIXEL_BITS)
