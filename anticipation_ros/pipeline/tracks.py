"""The two track topics as one input, at a model's rate."""

from __future__ import annotations

from collections.abc import Iterator

from anticipation_ros.core.clock import Pace, to_ns, to_s
from anticipation_ros.core.errors import MismatchError
from anticipation_ros.core.scene import Human, Objects, Scene, TrackFormat
from anticipation_ros.core.status import HEALTHY, Health, Reason, Status
from anticipation_ros.pipeline.feed import SKEW_NS, Feed
from anticipation_ros.pipeline.pairing import MatcherFactory, Pairing
from anticipation_ros.pipeline.settings import TrackSettings
from anticipation_ros.pipeline.track_faults import TrackFaults

# How long the last track before a silence waits for its objects.
_PATIENCE_NS = to_ns(0.25)
_FORGOTTEN_NS = to_ns(3.0)  # After a longer silence the tracker is judged anew.


class Tracks:
    def __init__(
        self,
        feeds: tuple[Feed, Feed],
        track_format: TrackFormat,
        rate_hz: float,
        settings: TrackSettings,
        matcher: MatcherFactory,
        *,
        judged: bool = True,
    ) -> None:
        self.human, self.objects = feeds
        self._format = track_format
        self._pace = Pace(rate_hz)
        self._pairing = Pairing(settings, matcher)
        self._frame_id = ""
        self._others = 0
        self._judges, self._faults, self._judged_ns = judged, TrackFaults(), 0
        self.fault: Health | None = None  # Of the newest scene, which is then no evidence.

    def take(self, track: Human | Objects, now_ns: int) -> Iterator[Scene]:
        """Check a track, and yield the scenes that it makes ready."""
        return map(self._judged, self._paired(track, now_ns))

    def _judged(self, scene: Scene) -> Scene:
        if not self._judges:
            return scene
        if not 0 < scene.stamp_ns - self._judged_ns <= _FORGOTTEN_NS:
            self._faults = TrackFaults()
        self._judged_ns, self.fault = scene.stamp_ns, self._faults.judge(scene)
        if self.fault:
            text = self.fault.text.format(human=self.human.name, objects=self.objects.name)
            self.fault = self.fault._replace(text=text)
        return scene

    def _paired(self, track: Human | Objects, now_ns: int) -> Iterator[Scene]:
        self._format.check(track)
        if isinstance(track, Objects):
            if self._frame_id and track.frame_id and track.frame_id != self._frame_id:
                raise MismatchError(
                    f"the objects are in the frame {track.frame_id[:80]!r}, "
                    f"and the person in {self._frame_id[:80]!r}"
                )
            self.objects.jumped(track.stamp_ns)
            self.objects.accept(track.stamp_ns, now_ns)
        else:
            jumped = self.human.jumped(track.stamp_ns)
            self.human.accept(track.stamp_ns, now_ns)
            self._frame_id, self._others = track.frame_id, track.others
            if scene := self._pairing.release():
                yield scene
            if jumped:
                self._pairing.restart()
            if not self._pace.admits(track.stamp_ns):
                self.human.skipped += 1
                return
        if scene := self._pairing.add(track):
            yield scene

    def overdue(self, now_ns: int) -> Scene | None:
        late = (self.human.silent_ns(now_ns) or 0) > _PATIENCE_NS
        scene = self._pairing.release() if late else None
        return scene and self._judged(scene)

    def health(self, now_ns: int) -> Health:
        health = self.human.health(now_ns)
        if not health.has_data:
            return health
        if self.fault:
            return self.fault
        if self._pairing.without_objects:
            return self._without_objects(now_ns)
        if self._others and health == HEALTHY:
            text = f"{self._others + 1} people are in view, and one of them is followed"
            return Health(Status.OK, Reason.SEVERAL_PEOPLE, text)
        return health

    def _without_objects(self, now_ns: int) -> Health:
        if not self.objects.fresh(now_ns):
            cause = self.objects.health(now_ns)
            silent = cause.reason in (Reason.NO_INPUT, Reason.INPUT_STOPPED)
            return Health(
                Status.DEGRADED, Reason.NO_OBJECTS if silent else cause.reason, cause.text
            )
        apart_ns = abs((self.human.stamp_ns or 0) - (self.objects.stamp_ns or 0))
        return Health(
            Status.DEGRADED,
            Reason.CLOCK_SKEW if apart_ns > SKEW_NS else Reason.NO_OBJECTS,
            f"the stamps on {self.human.name} and {self.objects.name} "
            f"are {to_s(apart_ns):.1f} s apart",
        )
