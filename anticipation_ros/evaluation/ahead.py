"""Gives the interaction model its scenes a stretch at a time, which takes a third of the work.

A second interaction stage reads a few seconds ahead of the pipeline, only to learn which scenes the
pipeline's own will ask about. No outlook depends on a later scene.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any

from anticipation_ros.core.observations import Image
from anticipation_ros.core.outlook import Outlook
from anticipation_ros.core.parts import InteractionModel, InteractionSession, Stored
from anticipation_ros.core.scene import Scene
from anticipation_ros.pipeline.interaction import InteractionStage
from anticipation_ros.pipeline.settings import InteractionSettings

# A stretch ends at either.
_MOST_ITEMS = 512
_MOST_IMAGE_BYTES = 16 << 20


class _Standing:
    """Stands for a model, and draws no sub-activity timelines, which no forecast holds."""

    def __init__(self, model: InteractionModel) -> None:
        self._model, self.rate_hz, self.track_format = model, model.rate_hz, model.track_format

    def start(self, seed: int, timelines: bool = False) -> InteractionSession:
        return self._model.start(seed, timelines=timelines)

    def store(self) -> Stored:
        return self._model.store()


class _Scout(InteractionStage):
    """Notes each scene with its session, and says nothing."""

    def __init__(self, model: InteractionModel, settings: InteractionSettings) -> None:
        super().__init__(_Standing(model), settings)
        self._noted: list[tuple[InteractionSession, Scene]] = []

    def answers(self) -> Iterator[Outlook]:
        noted, self._noted = self._noted, []
        for session, pairs in groupby(noted, itemgetter(0)):
            yield from session.steps(scene for _, scene in pairs)

    def _step(self, scene: Scene) -> None:
        self._noted.append((self._session_for(scene), scene))

    def _send(self) -> list[Outlook]:
        return []


class Ahead(_Standing):
    """A model, and its session, for a pipeline whose ticks and inputs all come from `passed`."""

    def __init__(self, model: InteractionModel, settings: InteractionSettings) -> None:
        super().__init__(model)
        self._scout = _Scout(model, settings)
        self._ready: deque[Outlook] = deque()

    def passed(self, items: Iterable[tuple[int, Any]]) -> Iterator[tuple[int, Any]]:
        """Yield the items of `with_ticks` as they are, each once its outlooks are ready."""
        for stretch in _stretches(items):
            for now_ns, value in stretch:
                if value is None:
                    self._scout.tick(now_ns)
                else:
                    self._scout.push(value, now_ns)
            self._ready.extend(self._scout.answers())
            yield from stretch

    def start(self, seed: int, timelines: bool = False) -> InteractionSession:
        return self

    def step(self, scene: Scene) -> Outlook:
        outlook = self._ready.popleft()
        assert outlook.stamp_ns == scene.stamp_ns
        return outlook

    def steps(self, scenes: Iterable[Scene]) -> list[Outlook]:
        return list(map(self.step, scenes))


def _stretches(items: Iterable[tuple[int, Any]]) -> Iterator[list[tuple[int, Any]]]:
    stretch, image_bytes = [], 0
    for now_ns, value in items:
        stretch.append((now_ns, value))
        image_bytes += value.data.nbytes if isinstance(value, Image) else 0
        if len(stretch) == _MOST_ITEMS or image_bytes > _MOST_IMAGE_BYTES:
            yield stretch
            stretch, image_bytes = [], 0
    yield stretch
