"""Which activities close a task, so that a session can end by itself."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from anticipation_ros.core.recording import Recording
from anticipation_ros.core.vocabulary import RESERVED

# Ending a session wrongly loses its history, so an activity must almost never be followed by more.
_CLOSING_SHARE = 0.95


def learn_endings(recordings: Iterable[Recording]) -> dict[str, float]:
    """Return the closing activities, each with the seconds within which 95% of its runs end."""
    closed: dict[str, list[float]] = defaultdict(list)
    followed: Counter[str] = Counter()
    for recording in recordings:
        # The first step is left out: some data sets open and close with the same label.
        steps = [s for s in recording.activities if s.activity not in RESERVED][1:]
        followed.update(step.activity for step in steps[:-1])
        if steps and recording.finished:
            closed[steps[-1].activity].append(steps[-1].duration_s)
    return {
        activity: float(np.quantile(durations_s, 0.95))
        for activity, durations_s in closed.items()
        if len(durations_s) >= max(2, _CLOSING_SHARE * (len(durations_s) + followed[activity]))
    }
