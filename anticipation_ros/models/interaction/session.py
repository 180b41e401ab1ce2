"""One live session: a scene in, an outlook out.

The network steps a second at a time, and scenes come ten times as often. So each scene continues
from the memory that the scene of a second ago left, and ten chains run interleaved. The features
cover the time between. Long steps give the LSTM a long reach, and make 18 s of rollout cheap.
The scenes of one second do not depend on each other's memories, so they can run as one batch.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle
from typing import NamedTuple

import numpy as np

from anticipation_ros.core.arrays import Floats, Ints
from anticipation_ros.core.clock import to_ns
from anticipation_ros.core.metrics.interaction import is_handled, resting_among
from anticipation_ros.core.outlook import Outlook, WatchedObject
from anticipation_ros.core.scene import Scene, in_3d
from anticipation_ros.core.status import HEALTHY, Health, Reason, Status
from anticipation_ros.core.timeline import Timeline
from anticipation_ros.models.interaction.beliefs import LOOK_AHEAD_S, WINDOW_S, Beliefs, Logits
from anticipation_ros.models.interaction.familiarity import Watch
from anticipation_ros.models.interaction.foresight import shares_at
from anticipation_ros.models.interaction.parameters import Parameters
from anticipation_ros.models.interaction.rollouts import (
    MOST_OBJECTS,
    STEP_S,
    STEP_TIMES_S,
    Futures,
    Sampler,
    roll_out,
)
from anticipation_ros.models.interaction.svrnn import Evidence, Memory, Pair, Svrnn
from anticipation_ros.models.interaction.tracking import RATE_HZ, Track, Tracker, Window

_NOBODY = Health(Status.DEGRADED, Reason.NO_PERSON, "the tracker sees nobody")
_YOUNGEST_NS, _OLDEST_NS = to_ns(STEP_S - 0.5 / RATE_HZ), to_ns(2 * STEP_S)


class _Glance(NamedTuple):
    """A scene, and what the tracker knew then."""

    scene: Scene
    window: Window
    tracks: tuple[Track, ...]
    boxes: Floats  # (tracks, 2 * dimensions)
    someone: bool

    def batches_with(self, first: _Glance) -> bool:
        alike = (self.someone, len(self.tracks)) == (first.someone, len(first.tracks))
        return alike and 0 < self.scene.stamp_ns - first.scene.stamp_ns < _YOUNGEST_NS


class _Past(NamedTuple):
    stamp_ns: int
    tracks: tuple[Track, ...]
    human: Floats  # (2, members, 1, memory): the fields of Memory.
    objects: Floats  # (2, members, tracks, memory)


class Session:
    def __init__(self, model: Parameters, seed: int, timelines: bool) -> None:
        self._model, ops = model, model.ops
        weights = {name: ops.array(weight) for name, weight in model.weights.items()}
        self._ensemble = Svrnn(model.architecture, weights, ops)
        self._members = [
            Svrnn(model.architecture, {name: w[index] for name, w in weights.items()}, ops)
            for index in range(len(next(iter(weights.values()))))
        ]
        self._turns = cycle(range(len(self._members)))
        self._handling = np.array([is_handled(name) for name in model.affordances or [""]])
        self._tells_handling = resting_among(model.affordances) and self._handling.any()
        self._sampler = Sampler(ops, np.random.default_rng(seed), model.calibration.sharpness[1])
        self._tracker = Tracker(model.track_format, model.reader.physique)
        self._watch = Watch(model.familiarity, model.track_format)
        self._pasts: deque[_Past] = deque(maxlen=int(4 * RATE_HZ * STEP_S))
        self._futures = Futures(model.sub_activities) if timelines else None

    def step(self, scene: Scene) -> Outlook:
        return self.steps([scene])[0]

    def steps(self, scenes: Iterable[Scene]) -> list[Outlook]:
        return [outlook for batch in self._batches(scenes) for outlook in self._answer(batch)]

    def _batches(self, scenes: Iterable[Scene]) -> Iterator[list[_Glance]]:
        tracker = self._tracker
        batch: list[_Glance] = []
        for scene in scenes:
            window, boxes = tracker.follow(scene), tracker.last_boxes.copy()
            glance = _Glance(scene, window, tracker.tracks, boxes, tracker.sees_someone)
            if batch and not glance.batches_with(batch[0]):
                yield batch
                batch = []
            batch.append(glance)
        if batch:
            yield batch

    def _answer(self, batch: Sequence[_Glance]) -> Iterator[Outlook]:
        if not batch[0].someone:
            yield from (self._outlook(glance, _NOBODY) for glance in batch)
            return
        model, ops = self._model, self._model.ops
        scenes, windows, tracks, _, _ = zip(*batch, strict=True)
        categories = np.array([model.reader.indices(t.category for t in row) for row in tracks])
        x = model.reader.read(Window(*map(np.array, zip(*windows, strict=True))), categories)
        recalled = zip(*map(self._recall, batch), strict=True)
        # From here on, arrays are (scenes, members, entities, size).
        before = [Memory(*ops.array(np.array(parts).swapaxes(0, 1))) for parts in recalled]
        evidence, after, logits = self._infer([part[:, None] for part in x], before)
        kept = (np.array([ops.numpy(part) for part in memory]).swapaxes(0, 1) for memory in after)
        self._pasts.extend(map(_Past, (scene.stamp_ns for scene in scenes), tracks, *kept))
        believed = model.calibration.apply(logits, self._handling)
        objections = self._watch.objections([scene.human for scene in scenes], x)
        for row, (glance, strange) in enumerate(zip(batch, objections, strict=True)):
            beliefs, stamp_ns = Beliefs(*(part[row] for part in believed)), glance.scene.stamp_ns
            if strange:
                health = Health(Status.DEGRADED, Reason.UNFAMILIAR_INPUT, strange)
                yield self._outlook(glance, health)
            elif self._futures is None:
                yield self._outlook(glance, HEALTHY, beliefs)
            else:
                fresh = self._roll_out(row, before, after, evidence, beliefs)
                self._futures.advance(stamp_ns, fresh)
                timelines = self._futures.timelines(stamp_ns, beliefs.detected[0])
                yield self._outlook(glance, HEALTHY, beliefs, timelines)

    def _recall(self, glance: _Glance) -> tuple[Floats, Floats]:
        """Return the memories of a step ago, with a row for each of the present tracks."""
        pasts, stamp_ns, tracks = self._pasts, glance.scene.stamp_ns, glance.tracks
        while len(pasts) > 1 and stamp_ns - pasts[1].stamp_ns >= _YOUNGEST_NS:
            pasts.popleft()
        if not pasts or not _YOUNGEST_NS <= stamp_ns - pasts[0].stamp_ns <= _OLDEST_NS:
            members, size = len(self._members), self._model.architecture.memory
            return np.zeros((2, members, 1, size)), np.zeros((2, members, len(tracks), size))
        _, old, human, objects = pasts[0]
        if old != tracks:
            objects = np.equal.outer([t.serial for t in tracks], [t.serial for t in old]) @ objects
        return human, objects

    def _infer(
        self, x: Pair, before: Sequence[Memory]
    ) -> tuple[Sequence[Evidence], Sequence[Memory], Logits]:
        """Figure 2b and 2c, with each label's probabilities and each latent's mean for samples."""
        network, ops = self._ensemble, self._model.ops
        evidence = network.read([ops.array(part) for part in x])
        detected, after = [], []
        for entity, seen, memory, context in zip(
            network.entities, evidence, before, network.contexts(before), strict=True
        ):
            detected.append(entity.posterior_y(seen, context))
            y = ops.softmax(detected[-1])
            z = entity.posterior_z(seen, y, context).mean
            after.append(entity.remember(memory, seen.gates, y, z))
        (human, objects), (of_human, of_objects) = network.entities, network.contexts(after)
        logits = (
            *(detected[0], human.prior_y(of_human)),
            *(detected[1], objects.prior_y(of_objects), objects.soon(of_objects)),
        )
        return evidence, after, Logits(*map(ops.numpy, logits))

    def _roll_out(
        self,
        scene: int,
        before: Sequence[Memory],
        after: Sequence[Memory],
        evidence: Sequence[Evidence],
        beliefs: Beliefs,
    ) -> Iterator[Ints]:
        """Nothing is done until the first step is asked for. The members take turns."""
        turn, shares = next(self._turns), None
        if foresight := self._model.foresight:
            logits = self._ensemble.entities[0].later(self._ensemble.contexts(after)[0])[scene]
            later = self._model.ops.numpy(logits).reshape(-1, *foresight.usual.shape)
            shares = shares_at(STEP_TIMES_S, beliefs.anticipated, foresight.apply(later))
        rows = [0], np.argsort(-beliefs.handled_soon)[:MOST_OBJECTS].tolist()
        yield from roll_out(
            self._members[turn],
            self._sampler,
            [
                Memory(*(p[scene, turn, r] for p in parts))
                for parts, r in zip(before, rows, strict=True)
            ],
            [
                Evidence(*(p[scene, turn, r] for p in parts))
                for parts, r in zip(evidence, rows, strict=True)
            ],
            (beliefs.detected, beliefs.objects_detected[rows[1]]),
            shares,
        )

    def _outlook(
        self,
        glance: _Glance,
        health: Health,
        beliefs: Beliefs | None = None,
        timelines: tuple[Timeline, ...] = (),
    ) -> Outlook:
        model, count = self._model, len(glance.scene.objects.ids)
        dimensions = model.track_format.dimensions
        person = beliefs[:2] if beliefs else np.full((2, 1, len(model.sub_activities)), math.nan)
        things = np.full((2, count, len(model.affordances)), math.nan)
        handled = np.full((2, count), math.nan)
        if beliefs:
            seen = ~np.isnan(glance.boxes[:count, 0])  # At some time.
            if model.affordances:
                np.copyto(things, [part[:count] for part in beliefs[2:4]], where=seen[:, None])
            if self._tells_handling:
                np.copyto(handled, [part[:count] for part in beliefs[4:]], where=seen)
        boxes = in_3d(glance.boxes[:, :dimensions]), in_3d(glance.boxes[:, dimensions:])
        ids, categories = glance.scene.objects.ids, glance.scene.objects.categories
        watched = tuple(map(WatchedObject, ids, categories, *boxes, *handled.tolist()))
        names = model.sub_activities, model.affordances
        return Outlook(
            *(glance.scene.stamp_ns, health, *names, LOOK_AHEAD_S, WINDOW_S),
            *(person[0][0], person[1][0], watched, things[0], things[1], timelines),
        )
