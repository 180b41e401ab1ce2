"""What a planner holds at each moment: the newest forecast that has arrived, however old it is."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from anticipation_ros.core.arrays import Floats
from anticipation_ros.core.clock import to_ns, to_s
from anticipation_ros.core.forecast import Forecast
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.status import Status
from anticipation_ros.evaluation.lazy import settled
from anticipation_ros.pipeline.feed import SKEW_NS

STEP_S = 1.0
SILENT = "SILENT"  # No forecast has come yet, or they have stopped coming.
STATES = (*(status.name for status in Status), SILENT)


class Cut(NamedTuple):
    time_s: float  # From the recording's time 0.
    state: str
    forecast: Forecast | None  # Under SILENT the nearest one, which must not be believed.
    age_s: float

    @property
    def heard(self) -> Forecast | None:
        return None if self.state == SILENT else self.forecast

    @property
    def claim(self) -> Forecast | None:
        """The forecast, if its long-range fields say anything."""
        return self.heard if self.heard and self.heard.health.has_data else None


def cut_times_s(recording: Recording) -> Floats:
    """The middle of each step, so that labels in whole seconds never change at a cut."""
    return np.arange(STEP_S / 2, recording.duration_s, STEP_S)


class Listener:
    """Follows the forecasts along one recording, and keeps the time spent in each state."""

    def __init__(self, recording: Recording, silence_s: float = math.inf) -> None:
        self._recording, self._silence_s = recording, silence_s
        self._duration_s = recording.duration_s
        self.state_s = dict.fromkeys(STATES, 0.0)
        self.causes: dict[str, float] = defaultdict(float)  # Seconds not OK, by the reason's name.
        self.explanations: dict[str, str] = {}  # The first sentence given for each reason.
        self.forecasts = 0

    def cuts(self, arrivals: Iterable[tuple[float, Forecast]]) -> Iterator[Cut]:
        """Yield every cut of the recording, given the forecasts with their times of arrival."""
        due_s = cut_times_s(self._recording)[::-1].tolist()
        held, held_s = None, -math.inf
        for arrival_s, forecast in arrivals:
            self.forecasts += 1
            while due_s and due_s[-1] < arrival_s - 1e-6:
                yield self._cut(due_s.pop(), held or forecast, held_s)
            self._spend(held, held_s, arrival_s)
            held, held_s = forecast, arrival_s
        while due_s:
            yield self._cut(due_s.pop(), held, held_s)
        self._spend(held, held_s, math.inf)

    def _cut(self, time_s: float, forecast: Forecast | None, arrival_s: float) -> Cut:
        if forecast is None or not time_s - arrival_s < self._silence_s:
            return Cut(time_s, SILENT, forecast and settled(forecast), math.nan)
        now_ns = self._recording.origin_ns + to_ns(time_s)
        age_s = forecast.age_s(now_ns) if forecast.stamp_ns else time_s - arrival_s
        return Cut(time_s, forecast.status.name, settled(forecast), age_s)

    def _spend(self, forecast: Forecast | None, start_s: float, end_s: float) -> None:
        silent_s = min(end_s, start_s + self._silence_s) if forecast else start_s
        start_s, silent_s, end_s = (
            min(max(0.0, time_s), self._duration_s) for time_s in (start_s, silent_s, end_s)
        )
        self.state_s[SILENT] += end_s - silent_s
        if forecast and silent_s > start_s:
            self.state_s[forecast.status.name] += silent_s - start_s
            if not forecast.ok:
                self.causes[forecast.health.reason.name] += silent_s - start_s
                self.explanations.setdefault(forecast.health.reason.name, forecast.health.text)


def timed(
    arrivals: Iterable[tuple[int, Forecast]], origin_ns: int
) -> Iterator[tuple[float, Forecast]]:
    """Give arrivals in seconds from time 0. They never go back, or precede their own stamp."""
    newest_ns = 0
    for arrival_ns, forecast in arrivals:
        one_clock = forecast.stamp_ns - arrival_ns <= SKEW_NS
        newest_ns = max(newest_ns, arrival_ns, forecast.stamp_ns if one_clock else 0)
        yield to_s(newest_ns - origin_ns), forecast
