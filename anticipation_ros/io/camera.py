"""A camera's messages as frames that stand alone and have usable stamps, in a bag or live."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from anticipation_ros.core.clock import to_ns
from anticipation_ros.core.observations import Image

if TYPE_CHECKING:
    from anticipation_ros.models.segmenter.packets import PacketDecoder

ROUNDED = "keep standing still or stepping back, as when a driver rounds them to seconds"
_STALL_NS = to_ns(0.25)  # Messages that merely overtake each other hold the stamps up for less.
_ROUNDING_NS = to_ns(2.0)  # Rounding explains no larger error. That is a frozen or another clock.
_MEMORY_NS = to_ns(5.0)  # Stamps are trusted again when they have not stalled for this long.
_LEAST_STEP_NS = to_ns(0.001)


class Restamper:
    """Goes by the time of arrival while a driver's stamps stall and catch up again.

    Old releases of usb_cam stamp the second half of every second a whole second ahead.
    """

    def __init__(self) -> None:
        self._newest: tuple[int, int] | None = None  # The highest stamp, and its arrival.
        self._stalled = False
        self._least_delay_ns = 0  # From a stamp to its arrival, since the newest.
        self._delay_ns: int | None = None  # Set while the stamps are not trusted.
        self._until_ns = 0
        self._given_ns: int | None = None

    @classmethod
    def knowing(cls, opening: Iterable[tuple[int, int]]) -> Restamper:
        """Return one that is right from the first frame, having seen some stamps and arrivals."""
        scout, fresh = cls(), cls()
        for stamp_ns, arrival_ns in opening:
            scout.stamp(stamp_ns, arrival_ns)
            if scout._delay_ns is not None:
                fresh._delay_ns, fresh._until_ns = scout._delay_ns, scout._until_ns
                break
        return fresh

    def stamp(self, stamp_ns: int, arrival_ns: int) -> int:
        self._judge(stamp_ns, arrival_ns)
        if self._delay_ns is not None and (
            arrival_ns > self._until_ns
            or abs(arrival_ns - stamp_ns - self._delay_ns) > _ROUNDING_NS
        ):
            self._delay_ns = None
        if self._delay_ns is None:
            self._given_ns = self._newest and self._newest[0]
            return stamp_ns
        stamp_ns = arrival_ns - self._delay_ns
        if self._given_ns is not None:  # Stamps from the future may have been passed on already.
            stamp_ns = max(stamp_ns, self._given_ns + _LEAST_STEP_NS)
        self._given_ns = stamp_ns
        return stamp_ns

    def _judge(self, stamp_ns: int, arrival_ns: int) -> None:
        delay_ns = arrival_ns - stamp_ns
        newest_ns, heard_ns = self._newest or (stamp_ns, arrival_ns)
        near = self._newest is not None and abs(stamp_ns - newest_ns) <= _ROUNDING_NS
        self._least_delay_ns = min(self._least_delay_ns, delay_ns, key=abs)
        if near and stamp_ns <= newest_ns:
            self._stalled |= arrival_ns - heard_ns >= _STALL_NS
            return
        if near and self._stalled and arrival_ns - heard_ns <= _ROUNDING_NS:
            self._until_ns = arrival_ns + _MEMORY_NS
            if self._delay_ns is None:
                self._delay_ns = self._least_delay_ns
        self._newest, self._stalled, self._least_delay_ns = (stamp_ns, arrival_ns), False, delay_ns


class Camera:
    """It must see every message, in the order of arrival, since video builds on earlier frames."""

    def __init__(self, restamper: Restamper | None = None) -> None:
        self.restamped = 0
        self._restamper = restamper or Restamper()
        self._decoder: PacketDecoder | None = None

    def frames(self, image: Image, arrival_ns: int) -> list[Image]:
        """Return the frames that a message completes: usually one."""
        stamp_ns = image.stamp_ns and self._restamper.stamp(image.stamp_ns, arrival_ns)
        if stamp_ns != image.stamp_ns:
            image, self.restamped = replace(image, stamp_ns=stamp_ns), self.restamped + 1
        if not image.codec:
            return [image]
        if self._decoder is None or self._decoder.codec != image.codec:
            from anticipation_ros.models.segmenter.packets import PacketDecoder

            self._decoder = PacketDecoder(image.codec)
        return self._decoder.decode(image)

    def finish(self) -> list[Image]:
        """Return the frames that are still held back after the last message."""
        return self._decoder.finish() if self._decoder else []
