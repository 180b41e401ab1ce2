"""One input of a stage: its stamps, its silences and its losses."""

from __future__ import annotations

from anticipation_ros.core.clock import to_ns, to_s
from anticipation_ros.core.errors import InputError, MismatchError
from anticipation_ros.core.status import HEALTHY, Health, Reason, Status

# A stamp that goes back by more is a jump in time; by less, a message out of order.
JUMP_NS = to_ns(1.0)
# Times that differ by more are on different clocks.
SKEW_NS = to_ns(5.0)


class Feed:
    """Timeouts run on the time of arrival, so they hold whichever clock the stamps are on."""

    def __init__(self, name: str, timeout_s: float) -> None:
        self.name = name
        self.timeout_ns = to_ns(timeout_s)
        self.required = True  # False: its silence is no fault.
        self.received = 0
        self.dropped = 0  # Bad messages.
        self.skipped = 0  # Good ones, beyond the rate that the model needs.
        self.restamped = 0  # Those that came with a zero stamp.
        self.stamp_ns: int | None = None  # Of the newest good message.
        self.heard_ns: int | None = None  # When that arrived.
        self.problem: InputError | None = None
        self._problem_ns = 0

    def jumped(self, stamp_ns: int) -> bool:
        """Say whether time has jumped back, and refuse a stamp that only repeats or lags."""
        if self.stamp_ns is None or stamp_ns > self.stamp_ns:
            return False
        if stamp_ns < self.stamp_ns - JUMP_NS:
            return True
        raise InputError(
            "a stamp is repeated" if stamp_ns == self.stamp_ns else "a stamp is out of order"
        )

    def accept(self, stamp_ns: int, now_ns: int) -> None:
        self.stamp_ns, self.heard_ns = stamp_ns, now_ns

    def drop(self, error: InputError, now_ns: int) -> None:
        self.dropped += 1
        # The traceback would keep the refused message, which may be huge, alive.
        self.problem, self._problem_ns = error.with_traceback(None), now_ns

    def shift(self, by_ns: int) -> None:
        """Follow a jump of the clock, so that the jump counts as no time passing."""
        self._problem_ns += by_ns
        if self.heard_ns is not None:
            self.heard_ns += by_ns

    def silent_ns(self, now_ns: int) -> int | None:
        return None if self.heard_ns is None else now_ns - self.heard_ns

    def fresh(self, now_ns: int) -> bool:
        return self.heard_ns is not None and now_ns - self.heard_ns <= self.timeout_ns

    def trouble(self, now_ns: int) -> Health | None:
        """Name the cause of a recent drop, as a caveat."""
        if self.problem is None or now_ns - self._problem_ns > self.timeout_ns:
            return None
        reason = (
            Reason.MODEL_MISMATCH if isinstance(self.problem, MismatchError) else Reason.BAD_INPUT
        )
        return Health(Status.OK, reason, f"messages on {self.name} are dropped: {self.problem}")

    def health(self, now_ns: int) -> Health:
        if self.fresh(now_ns):
            return self._skew()
        status = Status.WAITING if self.heard_ns is None else Status.STALE
        if trouble := self.trouble(now_ns):
            return trouble._replace(status=status)
        if self.heard_ns is None:
            return Health(status, Reason.NO_INPUT, f"nothing usable has come on {self.name}")
        silent_s = to_s(now_ns - self.heard_ns)
        return Health(
            status, Reason.INPUT_STOPPED, f"{self.name} has been silent for {silent_s:.1f} s"
        )

    def _skew(self) -> Health:
        skew_ns = (self.stamp_ns or 0) - (self.heard_ns or 0)
        if abs(skew_ns) <= SKEW_NS:
            return HEALTHY
        side = "ahead of" if skew_ns > 0 else "behind"
        return Health(
            Status.OK,
            Reason.CLOCK_SKEW,
            f"the stamps on {self.name} are {abs(to_s(skew_ns)):.0f} s {side} the node's clock: "
            "synchronise the clocks, or set use_sim_time for a bag",
        )
