"""The planner's question: if I act when an activity seems `lead_s` away, am I on time?"""

from __future__ import annotations

import math
import statistics
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from anticipation_ros.core.arrays import Floats
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.vocabulary import RESERVED
from anticipation_ros.evaluation.reliability import share

THRESHOLDS = tuple(range(10, 100, 10))  # In percent.
RULES = (*map(str, THRESHOLDS), "timer", "step_before")


class Question(NamedTuple):
    activity: str
    lead_s: float  # How long the robot needs.
    tolerance_s: float  # How far before or after the start it may be ready.
    needless_cost_s: float | None = None  # The waiting that a needless trip is as bad as.

    @property
    def needless_s(self) -> float:
        return 2 * self.lead_s if self.needless_cost_s is None else self.needless_cost_s


class Triggers(NamedTuple):
    """Each true start is on time, early, late or missed. A false trigger has no start after it."""

    on_time: int
    early: int
    late: int
    missed: int
    false: int
    wait_s: float  # The person's mean wait. A miss costs the whole lead.
    standing_s: float  # The mean time for which the robot is ready before the start.

    @classmethod
    def pooled(cls, parts: Sequence[Triggers]) -> Triggers:
        on_time, early, late, missed, false = (sum(int(p[n]) for p in parts) for n in range(5))
        started = [part for part in parts if part.starts]
        starts = on_time + early + late + missed
        wait_s = share(sum(part.wait_s * part.starts for part in started), starts)
        standing_s = share(sum(part.standing_s * part.starts for part in started), starts)
        return cls(on_time, early, late, missed, false, wait_s, standing_s)

    @property
    def starts(self) -> int:
        return self.on_time + self.early + self.late + self.missed

    @property
    def trips(self) -> int:
        return self.on_time + self.early + self.late + self.false

    @property
    def on_time_share(self) -> float:
        return share(self.on_time, self.starts)

    def cost_s(self, question: Question) -> float:
        """All of the waiting, and the needless trips."""
        return (self.starts and self.starts * self.wait_s) + self.false * question.needless_s


class Rule(NamedTuple):
    name: str
    description: str
    each: Sequence[Triggers]  # By recording.

    @property
    def triggers(self) -> Triggers:
        return Triggers.pooled(self.each)


def answer(
    question: Question, recordings: Sequence[Recording], signals: Sequence[Floats]
) -> list[Rule]:
    """Score each threshold, then two rules that need no forecast.

    A signal is (forecasts, 2): when each arrived, and its probability of a start within the lead.
    Both simple rules are fitted to the scored labels, which favours them.
    """

    def rule(name: str, description: str, fired: Sequence[Floats]) -> Rule:
        pairs = zip(recordings, fired, strict=True)
        return Rule(name, description, [score_triggers(question, *pair) for pair in pairs])

    rules = [
        rule(
            str(percent),
            f"probability ≥ {percent}%",
            # A float32 probability of one half must pass the threshold of one half.
            [s[s[:, 1] >= percent / 100 - 1e-6, 0] for s in signals],
        )
        for percent in THRESHOLDS
    ]
    firsts_s = [starts[0] for r in recordings if len(starts := _starts_s(r, {question.activity}))]
    if firsts_s:
        timer_s = max(0.0, statistics.median(firsts_s) - question.lead_s)
        fired = [np.array([timer_s] if timer_s < r.duration_s else []) for r in recordings]
        description = f"a timer, {timer_s:.0f} s into the task"
        rules.append(rule("timer", description, fired))
    if before := _steps_before(question.activity, recordings):
        fired = [_starts_s(recording, before) for recording in recordings]
        description = f"when {' or '.join(sorted(before))} truly starts"
        rules.append(rule("step_before", description, fired))
    return rules


def score_triggers(question: Question, recording: Recording, times_s: Floats) -> Triggers:
    """Count the first firing before each start. A rule is armed again when the activity ends."""
    activity, lead_s, tolerance_s, _ = question
    counts: Counter[str] = Counter()
    lates_s, armed_s = [], -math.inf
    for run in (s for s in recording.activities if s.activity == activity):
        late_s = _first(times_s, armed_s) + lead_s - run.start_s
        if late_s >= lead_s:
            counts["missed"] += 1
        elif abs(late_s) <= tolerance_s + 1e-6:
            counts["on_time"] += 1
        else:
            counts["late" if late_s > 0 else "early"] += 1
        lates_s.append(min(late_s, lead_s))
        armed_s = run.end_s - 1e-6
    # An unfinished recording must go on long enough to show that no start came in time.
    unseen_s = 0.0 if recording.finished else lead_s + tolerance_s
    counts["false"] += bool(_first(times_s, armed_s) < recording.duration_s - unseen_s)
    return Triggers(
        counts["on_time"],
        counts["early"],
        counts["late"],
        counts["missed"],
        counts["false"],
        share(sum(max(late_s, 0.0) for late_s in lates_s), len(lates_s)),
        share(sum(max(-late_s, 0.0) for late_s in lates_s), len(lates_s)),
    )


def too_soon(question: Question, recordings: Sequence[Recording]) -> int:
    """Count the starts that come before any trigger could be on time."""
    earliest_s = question.lead_s - question.tolerance_s
    return sum(int((_starts_s(r, {question.activity}) < earliest_s).sum()) for r in recordings)


def _first(times_s: Floats, since_s: float) -> float:
    index = np.searchsorted(times_s, since_s)
    return float(times_s[index]) if index < len(times_s) else math.inf


def _starts_s(recording: Recording, activities: set[str]) -> Floats:
    return np.array([s.start_s for s in recording.activities if s.activity in activities])


def _steps_before(activity: str, recordings: Sequence[Recording]) -> set[str]:
    """The steps that the activity follows at least half of the time, or else its commonest."""
    runs: Counter[str] = Counter()
    followed: Counter[str] = Counter()
    for recording in recordings:
        steps = [s.activity for s in recording.activities if s.activity not in RESERVED]
        runs.update(steps)
        followed.update(step for step, after in pairwise(steps) if after == activity != step)
    usual = {step for step, count in followed.items() if 2 * count >= runs[step]}
    return usual or {step for step, _ in followed.most_common(1)}
