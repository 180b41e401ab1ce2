"""The simulated kitchen: a labelled recording from a seed, with no download."""

from __future__ import annotations

import hashlib
import heapq
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from anticipation_ros.core.arrays import Floats
from anticipation_ros.core.clock import to_ns
from anticipation_ros.core.observations import Features, Image
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.scene import Human, Objects, Scene
from anticipation_ros.simulation.acting import Performance, perform
from anticipation_ros.simulation.props import HEIGHT, WIDTH
from anticipation_ros.simulation.script import Person, write_script
from anticipation_ros.simulation.tracker import Describer, Tracker, object_id

ORIGIN_NS = to_ns(1000.0)  # Not 0, which in ROS means a stamp that was never set.
_TASKS = {"chocolate": "milk"}  # Where Breakfast, and so the shipped model, has another name.
_ACTING, _CAMERA, _TRACKER, _FEATURES = range(1, 5)  # Each draws its own random numbers.


def simulate(
    seed: int,
    *,
    recipe: str | None = None,
    origin_ns: int = ORIGIN_NS,
    size: tuple[int, int] = (WIDTH, HEIGHT),
    camera_hz: float = 10.0,
    tracks_hz: float = 20.0,
    feature_size: int = 0,
) -> Recording:
    """Act out one recipe. Frames and tracks are made only as they are read.

    `size` is the frames' width and height, in whose pixels the tracks are too. Feature vectors
    come at the camera's rate. A rate or a `feature_size` of 0 leaves that stream out.
    """
    script = write_script(seed, recipe)
    performance = perform(script, np.random.default_rng([seed, _ACTING]))
    sensors = _Sensors(
        seed, script.person, performance, origin_ns, size, camera_hz, tracks_hz, feature_size
    )
    return Recording(
        name=f"{script.recipe}_{seed:03d}",
        person=script.person.name,
        task=_TASKS.get(script.recipe, script.recipe),
        origin_ns=origin_ns,
        activities=script.activities,
        sub_activities=performance.sub_activities,
        affordances={object_id(name): s for name, s in performance.affordances.items()},
        images=sensors.images if camera_hz else None,
        features=sensors.features if camera_hz and feature_size else None,
        scenes=sensors.scenes if tracks_hz else None,
        fingerprint=f"{_code_digest()} {seed} {script.recipe} {origin_ns, size, camera_hz}",
    )


def inputs(recording: Recording) -> Iterator[Image | Features | Human | Objects]:
    """Return all that the sensors send, in stamp order; objects come before their person."""
    streams: list[Iterator[Image | Features | Human | Objects]] = []
    if recording.scenes:
        streams.append(track for scene in recording.scenes() for track in reversed(scene))
    streams += [read() for read in (recording.features, recording.images) if read]
    return iter(heapq.merge(*streams, key=lambda value: value.stamp_ns))


@dataclass(frozen=True)
class _Sensors:
    seed: int
    person: Person
    performance: Performance
    origin_ns: int
    size: tuple[int, int]
    camera_hz: float
    tracks_hz: float
    feature_size: int

    def images(self) -> Iterator[Image]:
        from anticipation_ros.simulation.camera import Camera  # OpenCV is slow to import.

        camera = Camera(self.size, self.person, self.performance.objects, self._random(_CAMERA))
        for stamp_ns, pose in self._poses(self.camera_hz):
            yield Image.from_rgb(stamp_ns, camera.shoot(pose))

    def features(self) -> Iterator[Features]:
        network = Describer(self.feature_size, self.performance.objects, self._random(_FEATURES))
        for stamp_ns, pose in self._poses(self.camera_hz):
            yield Features(stamp_ns, network.describe(pose))

    def scenes(self) -> Iterator[Scene]:
        objects = self.performance.objects
        tracker = Tracker(self.size, self.tracks_hz, objects, self._random(_TRACKER))
        for stamp_ns, pose in self._poses(self.tracks_hz):
            yield tracker.track(stamp_ns, pose)

    def _poses(self, rate_hz: float) -> Iterator[tuple[int, Floats]]:
        for index in range(math.ceil(self.performance.times_s[-1] * rate_hz - 1e-6)):
            yield self.origin_ns + to_ns(index / rate_hz), self.performance.pose(index / rate_hz)

    def _random(self, purpose: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, purpose])


@cache
def _code_digest() -> str:
    """The frames change with the code that draws them, and a cache must notice."""
    files = sorted(Path(__file__).parent.glob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]
