"""A forecast, and the questions that a planner asks of it."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from anticipation_ros.core.arrays import Floats, freeze
from anticipation_ros.core.clock import to_s
from anticipation_ros.core.outlook import ShortRange
from anticipation_ros.core.status import HEALTHY, Health, Status
from anticipation_ros.core.timeline import Timeline
from anticipation_ros.core.vocabulary import UNKNOWN, Vocabulary


class StartTimes(NamedTuple):
    """10, 50 and 90% of an activity's next starts come by these times."""

    early_s: float
    median_s: float
    late_s: float


@dataclass(frozen=True, eq=False)
class Forecast:
    """The value of a FutureActivities message, whose comments define the fields.

    A question takes `now_ns`, the time on the clock of the stamps, and then allows for the
    forecast's age. Without it, the answer is as of the stamp. What cannot be known is NaN, so any
    comparison with a threshold is false.
    """

    vocabulary: Vocabulary
    horizon_s: float
    time_step_s: float
    timelines: tuple[Timeline, ...]
    probabilities: Floats  # (rows, activities)
    started_by: Floats  # (rows, activities)
    done: Floats  # (activities,)
    next_start_s: Floats  # (3, activities): the 10, 50 and 90% times
    current_activity: str
    current_probability: float
    current_time_left_s: float
    stamp_ns: int = 0
    session_start_ns: int = 0
    model_hash: str = ""
    health: Health = HEALTHY
    short_range: ShortRange = ShortRange()  # noqa: RUF009 (immutable)
    tasks: tuple[str, ...] = ()
    task_probabilities: Floats = field(default_factory=lambda: np.zeros(0))  # (tasks,)

    def __post_init__(self) -> None:
        count = len(self.vocabulary)
        freeze(self, "started_by", *freeze(self, "probabilities", None, count).shape)
        freeze(self, "done", count)
        freeze(self, "task_probabilities", len(self.tasks))
        freeze(self, "next_start_s", 3, count)

    @classmethod
    def empty(
        cls,
        vocabulary: Vocabulary,
        horizon_s: float,
        time_step_s: float,
        tasks: tuple[str, ...] = (),
    ) -> Forecast:
        """Return a forecast that claims nothing."""
        grid, unknown = np.zeros((0, len(vocabulary))), np.full((3, len(vocabulary)), np.nan)
        return cls(
            vocabulary,
            horizon_s,
            time_step_s,
            (),
            grid,
            grid,
            unknown[0],
            unknown,
            UNKNOWN,
            math.nan,
            math.nan,
            tasks=tasks,
            task_probabilities=np.full(len(tasks), np.nan),
        )

    @property
    def activities(self) -> tuple[str, ...]:
        return self.vocabulary.names

    @property
    def likeliest_task(self) -> tuple[str, float]:
        """Its name and probability: empty and NaN if the model names no task, or none is known."""
        if not self.tasks or np.isnan(self.task_probabilities).any():
            return "", math.nan
        best = int(self.task_probabilities.argmax())
        return self.tasks[best], float(self.task_probabilities[best])

    @property
    def status(self) -> Status:
        return self.health.status

    @property
    def ok(self) -> bool:
        return self.status is Status.OK

    @property
    def times_s(self) -> Floats:
        """The time of each row of the grids."""
        return np.arange(len(self.probabilities)) * float(self.time_step_s)

    def age_s(self, now_ns: int | None) -> float:
        return 0.0 if now_ns is None else max(0.0, to_s(now_ns - self.stamp_ns))

    def starts_within(self, activity: str, seconds: float, now_ns: int | None = None) -> float:
        """The probability that its next start has come `seconds` from now; NaN past the horizon.

        A start between the stamp and now counts: nobody has seen yet that it did not happen.
        """
        column = self.started_by[:, self.vocabulary.index(activity)]
        time_s = self.age_s(now_ns) + seconds
        if not len(column) or not time_s <= self.horizon_s:
            return math.nan
        return float(np.interp(time_s, self.times_s, column))

    def when(self, activity: str, now_ns: int | None = None) -> StartTimes:
        """Seconds from now to its next start, given that it starts within the horizon."""
        times_s = self.next_start_s[:, self.vocabulary.index(activity)].astype(float)
        return StartTimes(*(times_s - self.age_s(now_ns)).tolist())

    def is_done(self, activity: str) -> float:
        """The probability that it has been completed in this session."""
        return float(self.done[self.vocabulary.index(activity)])

    def comes_before(self, activity: str, other: str) -> float:
        """The probability that it starts within the horizon, with no start of `other` before."""
        pair = {self.activities[self.vocabulary.index(name)] for name in (activity, other)}
        if not self.timelines:
            return math.nan
        return math.fsum(
            timeline.weight
            for timeline in self.timelines
            if next((s.activity for s in timeline.segments[1:] if s.activity in pair), None)
            == activity
        )

    def handled(self, object_id: str, now_ns: int | None = None) -> float:
        """The probability that the object is reached for or moved within the short-range window.

        NaN for an object that is not tracked, and once that window has passed.
        """
        short = self.short_range
        if not short.age_s + self.age_s(now_ns) <= short.window_s:
            return math.nan
        return next((o.handled_soon for o in short.objects if o.id == object_id), math.nan)
