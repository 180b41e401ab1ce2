"""The `interaction` node's behaviour: tracks in, outlooks out."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from typing import Any

from anticipation_ros.core.outlook import Outlook
from anticipation_ros.core.parts import InteractionModel, InteractionSession
from anticipation_ros.core.scene import Human, Objects, Scene
from anticipation_ros.core.status import Health, Reason, Status, switched_off
from anticipation_ros.pipeline.feed import Feed
from anticipation_ros.pipeline.pairing import MatcherFactory, NearestMatcher
from anticipation_ros.pipeline.settings import InteractionSettings
from anticipation_ros.pipeline.stage import Stage, session_seed
from anticipation_ros.pipeline.tracks import Tracks


class InteractionStage(Stage[InteractionSettings, Outlook]):
    _JUDGES = True

    def __init__(
        self,
        model: InteractionModel | None,
        settings: InteractionSettings,
        matcher: MatcherFactory = NearestMatcher,
    ) -> None:
        super().__init__(settings)
        self._model = model if settings.enabled else None
        self._session: InteractionSession | None = None
        self._stepped_ns: int | None = None
        self._matcher = matcher
        self._scout: _Scout | None = None
        self._ready: deque[Outlook] = deque()
        self._outlook = Outlook()
        self.human: Human | None = None  # The one that the outlook is of.
        if self._model:
            feeds = self._listen(Human), self._listen(Objects)
            self._tracks = Tracks(
                feeds,
                self._model.track_format,
                self._model.rate_hz,
                settings,
                matcher,
                judged=self._JUDGES,
            )

    def health(self) -> Health:
        if not self._model:
            cause = (
                "the model has no interaction part" if self.settings.enabled else "enabled is false"
            )
            return switched_off(cause)
        health = self._tracks.health(self.now_ns)
        if health.has_data and self._stepped_ns is None:
            return Health(Status.WAITING, Reason.NO_INPUT, "the first track waits for its objects")
        sound = health.has_data and not self._tracks.fault
        if sound and self._outlook.health.status is not Status.OK:
            return self._outlook.health
        return health

    def result(self) -> Outlook:
        health = self.health()
        if not health.has_data:
            return Outlook(self._outlook.stamp_ns, health)
        if self._tracks.fault:
            return self._outlook.withdrawn(health)
        return (
            self._outlook
            if health == self._outlook.health
            else replace(self._outlook, health=health)
        )

    def read_ahead(self, items: Iterable[tuple[int, Any]]) -> None:
        """Step in batches, for a third of the work, on the (time, value) pairs that come next.

        A value of None is a tick. Once this is used, everything pushed or ticked must have been
        read ahead. The outlooks are as causal as ever, but have no sub-activity timelines.
        """
        if self._model:
            self._scout = self._scout or _Scout(self._model, self.settings, self._matcher)
            self._ready.extend(self._scout.outlooks(items))

    def _take(self, value: Human | Objects, feed: Feed) -> bool:
        scenes = list(self._tracks.take(value, self.now_ns))
        for scene in scenes:
            self._step(scene)
        return bool(scenes)

    def _wait(self) -> bool:
        scene = self._tracks.overdue(self.now_ns) if self._model else None
        if scene:
            self._step(scene)
        return scene is not None

    def _step(self, scene: Scene) -> None:
        self.human = scene.human
        if self._scout:
            self._outlook, self._stepped_ns = self._ready.popleft(), scene.stamp_ns
        else:
            self._outlook = self._session_for(scene, timelines=True).step(scene)

    def _session_for(self, scene: Scene, *, timelines: bool) -> InteractionSession:
        assert self._model is not None
        if self._session is None or scene.stamp_ns < (self._stepped_ns or 0):
            seed = session_seed(self.settings.seed, scene.stamp_ns)
            self._session = self._model.start(seed, timelines)
        self._stepped_ns = scene.stamp_ns
        return self._session


class _Scout(InteractionStage):
    """A twin that runs ahead of a stage, to learn which scenes that will ask about."""

    _JUDGES = False  # Faults do not change which they are.

    def outlooks(self, items: Iterable[tuple[int, Any]]) -> Iterator[Outlook]:
        self._noted: list[tuple[InteractionSession, Scene]] = []
        for now_ns, value in items:
            if value is None:
                self.tick(now_ns)
            else:
                self.push(value, now_ns)
        for session, pairs in groupby(self._noted, itemgetter(0)):
            yield from session.steps(scene for _, scene in pairs)

    def _step(self, scene: Scene) -> None:
        self._noted.append((self._session_for(scene, timelines=False), scene))

    def _state(self) -> object:
        return None

    def _send(self) -> list[Outlook]:
        return []
