"""Decides when to fetch the milk, so that it arrives just before it is needed, once a task."""

from anticipation_ros.api import Forecast, to_ns

NEED = "pour_milk"
FETCH_S = 6.0  # How long the robot takes.
# The wish to fetch begins above one probability and ends below the other. They are low because a
# waiting person costs more than early milk.
RISE, FALL = 0.25, 0.15
STEADY_S = 0.5  # The wish must last this long.
OLDEST_S = 2.0  # A forecast is latched, so it can outlive its node.


class MilkPlanner:
    def __init__(self, lead_s: float = FETCH_S) -> None:
        self.lead_s = lead_s
        self._fetched_for: int | None = None  # A session's name.
        self._wish_since_ns: int | None = None

    def should_fetch(self, forecast: Forecast, now_ns: int) -> bool:
        """Call it with every forecast. It is true at most once in a session."""
        session = forecast.session_start_ns
        usable = forecast.ok and forecast.age_s(now_ns) <= OLDEST_S
        if not usable or session == self._fetched_for or forecast.is_done(NEED) > 0.5:
            self._wish_since_ns = None
            return False

        needed = forecast.starts_within(NEED, self.lead_s, now_ns)
        if forecast.current_activity == NEED:  # Unforeseen: late is better than never.
            needed = max(needed, forecast.current_probability)
        if not needed >= FALL:  # NaN too.
            self._wish_since_ns = None
        elif needed >= RISE and self._wish_since_ns is None:
            self._wish_since_ns = now_ns

        if self._wish_since_ns is None or now_ns - self._wish_since_ns < to_ns(STEADY_S):
            return False
        self._fetched_for, self._wish_since_ns = session, None
        return True
