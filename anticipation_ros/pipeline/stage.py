"""What the three stages share: a clock that is told the time, feeds, and heartbeats."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from anticipation_ros.core.clock import to_ns
from anticipation_ros.core.errors import InputError
from anticipation_ros.core.observations import Event
from anticipation_ros.core.status import Health
from anticipation_ros.core.topics import BY_VALUE
from anticipation_ros.pipeline.feed import JUMP_NS, Feed
from anticipation_ros.pipeline.settings import StageSettings


@lru_cache(16)  # It is asked for at every forecast.
def session_seed(seed: int, session_start_ns: int) -> int:
    return int(np.random.SeedSequence([seed, abs(session_start_ns)]).generate_state(1)[0])


class Stage[S: StageSettings, R](ABC):
    """Stamped inputs in, stamped results out. It knows the time only from what it is given."""

    def __init__(self, settings: S) -> None:
        self.settings = settings
        self.feeds: dict[type, Feed] = {}
        self.now_ns = 0
        self._sent_ns: int | None = None
        self._sent_state: object = None

    def push(self, value: Any, now_ns: int | None = None) -> list[R]:
        """Take an input that arrived at `now_ns`, or at its own stamp. Bad input is counted."""
        feed = self.feeds.get(type(value))
        if feed is None:
            return []
        if now_ns is None:  # An event may be dated back without time going back.
            dated = isinstance(value, Event) or not value.stamp_ns
            now_ns = max(self.now_ns, value.stamp_ns) if dated else value.stamp_ns
        self._set_time(now_ns)
        feed.received += 1
        if not value.stamp_ns and self._needs_stamp(value):
            feed.restamped += 1
            value = replace(value, stamp_ns=self.now_ns)
        try:
            news = self._take(value, feed)
        except InputError as error:
            feed.drop(error, self.now_ns)
            news = False
        return self._send() if news else []

    def refuse(self, kind: type, error: InputError) -> None:
        """Count a message that could not even be made into a value."""
        if feed := self.feeds.get(kind):
            feed.received += 1
            feed.drop(error, self.now_ns)

    def tick(self, now_ns: int) -> list[R]:
        """Say that the time is now `now_ns`. A result comes if the status changed or one is due."""
        self._set_time(now_ns)
        news = self._wait()
        due = self._sent_ns is None or self.now_ns - self._sent_ns >= to_ns(self.heartbeat_s())
        return self._send() if news or due or self._state() != self._sent_state else []

    def heartbeat_s(self) -> float:
        return self.settings.heartbeat_s

    @abstractmethod
    def health(self) -> Health: ...

    @abstractmethod
    def result(self) -> R:
        """The output as of now."""

    @abstractmethod
    def _take(self, value: Any, feed: Feed) -> bool:
        """Use an input and say whether there is news, or raise `InputError` and change nothing."""

    def _wait(self) -> bool:
        """Let time pass, and say whether there is news."""
        return False

    def _state(self) -> object:
        """What is sent at once when it changes: the status and the reason."""
        return self.health()[:2]

    def _clock_jumped(self, by_ns: int) -> None:
        for feed in self.feeds.values():
            feed.shift(by_ns)
        self._sent_ns = None

    def _needs_stamp(self, value: Any) -> bool:
        return not isinstance(value, Event)

    def _listen(self, kind: type, timeout_s: float | None = None) -> Feed:
        self.feeds[kind] = Feed(BY_VALUE[kind].name, timeout_s or self.settings.timeout_s)
        return self.feeds[kind]

    def _set_time(self, now_ns: int) -> None:
        if now_ns < self.now_ns - JUMP_NS:
            self._clock_jumped(now_ns - self.now_ns)
            self.now_ns = now_ns
        self.now_ns = max(self.now_ns, now_ns)

    def _send(self) -> list[R]:
        self._sent_ns, self._sent_state = self.now_ns, self._state()
        return [self.result()]
