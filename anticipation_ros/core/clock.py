"""Stamps are whole nanoseconds; spans are seconds."""

NS_PER_S = 1_000_000_000


def to_ns(seconds: float) -> int:
    return round(seconds * NS_PER_S)


def to_s(nanoseconds: int) -> float:
    return nanoseconds / NS_PER_S


class Pace:
    """Thins a stream of stamps to a rate, by passing the first stamp of each period.

    Periods are counted from the first stamp and open a little early, so that a source which runs at
    the rate itself loses nothing to jitter.
    """

    _EARLY = 0.25  # of a period

    def __init__(self, rate_hz: float) -> None:
        self.rate_hz = rate_hz
        self._due_ns: int | None = None

    def due(self, stamp_ns: int) -> bool:
        """Whether a stamp would be admitted."""
        return self._next_due_ns(stamp_ns) is not None

    def admits(self, stamp_ns: int) -> bool:
        """Whether a stamp is the first of its period, which it then uses up."""
        due_ns = self._next_due_ns(stamp_ns)
        if due_ns is not None:
            self._due_ns = due_ns
        return due_ns is not None

    def _next_due_ns(self, stamp_ns: int) -> int | None:
        period_ns = to_ns(1 / self.rate_hz)
        early_ns = self._EARLY * period_ns
        due_ns = self._due_ns
        if due_ns is None or not -2 * period_ns < stamp_ns - due_ns < period_ns - early_ns:
            return stamp_ns + period_ns  # The first stamp, a gap or a jump back: count from here.
        return None if stamp_ns < due_ns - early_ns else due_ns + period_ns
