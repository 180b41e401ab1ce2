"""Puts events on the clock of a session's stamps, whichever clock their sender has."""

from __future__ import annotations

from anticipation_ros.core.clock import to_ns, to_s
from anticipation_ros.core.status import Health, Reason, Status
from anticipation_ros.pipeline.feed import JUMP_NS
from anticipation_ros.pipeline.session import RECALL_S

_CAVEAT_NS = to_ns(10)  # For how long a skewed event is reported.


class EventClock:
    def __init__(self) -> None:
        self.offset_ns = 0  # From the node's clock to that of a session of events alone.
        self._skew: tuple[int, int] | None = None  # When it was noticed, and its size.

    def date(
        self, stamp_ns: int, now_ns: int, input_ns: int, since_ns: int | None, *, leads: bool
    ) -> int:
        """Return an event's time, given the node's time and the same moment on the inputs' clock.

        `since_ns` is the start of a session of events alone, if one is open. With `leads`, there
        is no sensor, so the event may set the clock.
        """
        if not stamp_ns:
            return input_ns
        earliest_ns = min(input_ns - to_ns(RECALL_S), since_ns or input_ns)
        if leads and since_ns is None:
            on_time = now_ns - to_ns(3600) <= stamp_ns <= now_ns + JUMP_NS
            self.offset_ns = 0 if on_time else stamp_ns - now_ns
            return stamp_ns
        if earliest_ns <= stamp_ns <= input_ns + JUMP_NS:
            return stamp_ns
        if leads and self.offset_ns and 0 < stamp_ns - input_ns <= to_ns(RECALL_S):
            self.offset_ns = stamp_ns - now_ns  # Their clock runs faster, as a bag's may.
            return stamp_ns
        self._skew = now_ns, stamp_ns - input_ns
        return input_ns

    def caveat(self, now_ns: int, topic: str) -> Health | None:
        if self._skew is None or not 0 <= now_ns - self._skew[0] <= _CAVEAT_NS:
            return None
        side = "ahead of" if self._skew[1] > 0 else "behind"
        return Health(
            Status.OK,
            Reason.CLOCK_SKEW,
            f"a stamp on {topic} was {abs(to_s(self._skew[1])):.0f} s {side} the other input, so "
            "the event counts from its arrival: synchronise the clocks, or leave its stamp at zero",
        )
