"""The two track topics as one input, at a model's rate."""

from __future__ import annotations

from collections.abc import Iterator

from anticipation_ros.core.clock import Pace, to_ns, to_s
from anticipation_ros.core.errors import MismatchError
from anticipation_ros.core.scene import Human, Objects, Scene, TrackFormat
from anticipation_ros.core.status import Health, Reason, Status
from anticipation_ros.pipeline.feed import SKEW_NS, Feed
from anticipation_ros.pipeline.pairing import MatcherFactory, Pairing
from anticipation_ros.pipeline.settings import TrackSettings

# How long the last track before a silence waits for its objects.
_PATIENCE_NS = to_ns(0.25)


class Tracks:
    def __init__(
        self,
        feeds: tuple[Feed, Feed],
        track_format: TrackFormat,
        rate_hz: float,
        settings: TrackSettings,
        matcher: MatcherFactory,
    ) -> None:
        self.human, self.objects = feeds
        self._format = track_format
        self._pace = Pace(rate_hz)
        self._pairing = Pairing(settings, matcher)
        self._frame_id = ""

    def take(self, track: Human | Objects, now_ns: int) -> Iterator[Scene]:
        """Check a track, and yield the scenes that it makes ready."""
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
            self._frame_id = track.frame_id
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
        return (
            self._pairing.release() if (self.human.silent_ns(now_ns) or 0) > _PATIENCE_NS else None
        )

    def health(self, now_ns: int) -> Health:
        health = self.human.health(now_ns)
        if not health.has_data or not self._pairing.without_objects:
            return health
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
