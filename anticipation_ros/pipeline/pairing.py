"""Pairs a person with the objects seen at the same time."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Protocol

from anticipation_ros.core.clock import to_ns
from anticipation_ros.core.scene import Human, Objects, Scene
from anticipation_ros.pipeline.feed import JUMP_NS
from anticipation_ros.pipeline.settings import TrackSettings

QUEUE_SIZE = 30


class Matcher(Protocol):
    def add(self, track: Human | Objects) -> Scene | None:
        """Queue a track, and return the pair that it completes."""


MatcherFactory = Callable[[float], Matcher]  # From the slop in seconds.


class NearestMatcher:
    """The rule of message_filters' ApproximateTimeSynchronizer, for where there is no ROS.

    A new track pairs with the nearest waiting one of the other kind, if that is nearer than the
    slop. Each is used once.
    """

    def __init__(self, slop_s: float) -> None:
        self._slop_ns = int(slop_s * 1e9)  # Cut off, as rclpy's Duration does.
        self._humans: dict[int, Human] = {}
        self._objects: dict[int, Objects] = {}

    def add(self, track: Human | Objects) -> Scene | None:
        is_human, stamp_ns = isinstance(track, Human), track.stamp_ns
        own: dict = self._humans if is_human else self._objects
        others: dict = self._objects if is_human else self._humans
        own[stamp_ns] = track
        if len(own) > QUEUE_SIZE:
            del own[min(own)]
        nearest = min(others, key=lambda other: abs(other - stamp_ns), default=None)
        if nearest is None or abs(nearest - stamp_ns) >= self._slop_ns or stamp_ns not in own:
            return None
        pair = own.pop(stamp_ns), others.pop(nearest)
        return Scene(*pair) if is_human else Scene(*pair[::-1])


class Pairing:
    """Gives one scene for each person's track, whether or not objects come.

    A track that the matcher has not paired when the next one comes gets the last objects, for a
    bounded time. The stamps of each kind must rise, or jump back.
    """

    def __init__(self, settings: TrackSettings, matcher: MatcherFactory = NearestMatcher) -> None:
        self._settings, self._new_matcher = settings, matcher
        self._matcher = matcher(settings.slop_s)
        self._recent: deque[Objects] = deque(maxlen=QUEUE_SIZE)
        self.waiting: Human | None = None
        self.without_objects = False  # The last scene had none to be paired with or held.

    def add(self, track: Human | Objects) -> Scene | None:
        """Take a track. Call `release` before adding a person, or the one that waits is lost."""
        if isinstance(track, Human):
            self.waiting = track
        else:
            if self._recent and track.stamp_ns < self._recent[-1].stamp_ns:
                self._recent.clear()
                self.restart()
            self._recent.append(track)
        scene = self._matcher.add(track)
        if scene is None or scene.human is not self.waiting:
            return None
        self.waiting, self.without_objects = None, False
        return scene

    def release(self) -> Scene | None:
        """Stop waiting for objects, and return the waiting person's scene."""
        human, self.waiting = self.waiting, None
        if human is None:
            return None
        oldest_ns = human.stamp_ns - to_ns(self._settings.hold_s)
        newest_ns = human.stamp_ns + to_ns(self._settings.slop_s)
        held = next(
            (o for o in reversed(self._recent) if oldest_ns <= o.stamp_ns < newest_ns), None
        )
        self.without_objects = held is None
        return Scene(human, held or Objects.none(human.stamp_ns, human.positions.shape[1]))

    def restart(self) -> None:
        """After a jump back: a matcher evicts its oldest stamps, which would be the new ones."""
        self._matcher = self._new_matcher(self._settings.slop_s)


def scenes(tracks: Iterable[Human | Objects]) -> Iterator[Scene]:
    """Pair recorded tracks by the nodes' rule. Repeated and lagging stamps are left out."""
    pairing = Pairing(TrackSettings())
    newest_ns: dict[type, int] = {}
    for track in tracks:
        step_ns = track.stamp_ns - newest_ns.get(type(track), -1)
        if -JUMP_NS <= step_ns <= 0:
            continue
        newest_ns[type(track)] = track.stamp_ns
        if isinstance(track, Human):
            if scene := pairing.release():
                yield scene
            if step_ns < 0:
                pairing.restart()
        if scene := pairing.add(track):
            yield scene
    if scene := pairing.release():
        yield scene
