"""What an imperfect tracker, and a feature network, would make of a pose."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from anticipation_ros.core.arrays import Floats
from anticipation_ros.core.scene import Human, Objects, Scene
from anticipation_ros.simulation.acting import CONTENT, FILL, KEYPOINTS, NEARNESS, PLACE, TILT
from anticipation_ros.simulation.props import HEIGHT, PROPS, WIDTH

FRAME_ID = "camera"
_LOSSES_PER_S, _LOSS_S = 0.06, 0.4  # For each keypoint and object.


def object_id(category: str) -> str:
    return f"{category}_1"


class Tracker:
    """Gives pixel positions with jitter, and now and then loses a keypoint or an object."""

    def __init__(
        self,
        size: tuple[int, int],
        rate_hz: float,
        objects: Sequence[str],
        random: np.random.Generator,
    ) -> None:
        self._random, self._objects = random, objects
        self._scale = np.array(size) / (WIDTH, HEIGHT)
        self._jitter = random.uniform(0.2, 0.6)
        self._sizes = np.array([(PROPS[name].width, PROPS[name].height) for name in objects])
        self._lost = np.zeros(len(KEYPOINTS) + len(objects), bool)
        self._odds = -np.expm1(-np.array([_LOSSES_PER_S, 1 / _LOSS_S]) / rate_hz)

    def track(self, stamp_ns: int, pose: Floats) -> Scene:
        random, body = self._random, len(KEYPOINTS)
        self._lost ^= random.random(len(pose)) < self._odds[self._lost.astype(int)]
        places = random.normal(pose[:, PLACE], self._jitter) * self._scale
        places[self._lost] = np.nan
        confidence = np.where(self._lost[:body], 0.0, random.uniform(0.75, 1.0, body))
        tilts = pose[body:, TILT, None]
        sizes = np.abs(np.cos(tilts)) * self._sizes + np.abs(np.sin(tilts)) * self._sizes[:, ::-1]
        sizes = random.normal(sizes * pose[body:, NEARNESS, None], self._jitter) * self._scale
        seen = np.flatnonzero(~self._lost[body:])
        categories = tuple(self._objects[index] for index in seen.tolist())
        return Scene(
            Human(stamp_ns, KEYPOINTS, places[:body], confidence, frame_id=FRAME_ID),
            Objects(
                stamp_ns,
                tuple(map(object_id, categories)),
                categories,
                places[body:][seen],
                sizes[seen],
                np.zeros((len(seen), 0)),
                FRAME_ID,
            ),
        )


class Describer:
    """Stands in for a user's network: a fixed, noisy projection of what is held and poured."""

    def __init__(self, size: int, objects: Sequence[str], random: np.random.Generator) -> None:
        self._random = random
        weights = np.random.default_rng(0).normal(0, 0.6, (len(PROPS), 5, size))
        self._weights = weights[[list(PROPS).index(name) for name in objects]].reshape(-1, size)

    def describe(self, pose: Floats) -> Floats:
        things = pose[len(KEYPOINTS) :]
        drinks = things[:, CONTENT] / 255 * things[:, FILL, None]
        looks = np.column_stack(
            [2 * (things[:, NEARNESS] - 1), np.abs(things[:, TILT]) / 2, drinks]
        )
        return np.asarray(self._random.normal(np.tanh(looks.ravel() @ self._weights), 0.25))
