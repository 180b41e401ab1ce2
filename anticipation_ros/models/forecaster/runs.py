"""Labelled segments as arrays."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from anticipation_ros.core.arrays import Floats, Ints
from anticipation_ros.core.history import Span
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.timeline import Segment
from anticipation_ros.core.vocabulary import Vocabulary

_SAME_RUN = 0.05  # Two views of one run differ by less than this share of its length.


class Run(NamedTuple):
    """A run of a task or its first part, with neighbours of one activity joined."""

    activities: Ints
    lengths_s: Floats
    finished: bool = False
    task: int = 0

    @classmethod
    def of(
        cls,
        segments: Sequence[Segment | Span],
        vocabulary: Vocabulary,
        finished: bool = False,
        task: int = 0,
    ) -> Run:
        activities: list[int] = []
        lengths_s: list[float] = []
        for segment in segments:
            activity = vocabulary.index(segment.activity)
            if activities and activities[-1] == activity:
                lengths_s[-1] += segment.duration_s
            else:
                activities.append(activity)
                lengths_s.append(segment.duration_s)
        return cls(np.array(activities, int), np.array(lengths_s, float), finished, task)

    @property
    def duration_s(self) -> float:
        return float(self.lengths_s.sum())

    @property
    def whole(self) -> int:
        """How many segments show their full length. A lone one does, for want of any other."""
        return max(1, len(self.activities) - (not self.finished))


def distinct(recordings: Iterable[Recording]) -> list[Recording]:
    """Keep one view of a run that several cameras filmed, since the others are no new evidence."""
    kept: dict[tuple[str, ...], list[Floats]] = defaultdict(list)
    result = []
    for recording in recordings:
        lengths_s = np.array([segment.duration_s for segment in recording.activities])
        alike = kept[
            (
                recording.group,
                recording.task,
                *(segment.activity for segment in recording.activities),
            )
        ]
        if not any(abs(lengths_s - other).sum() < _SAME_RUN * other.sum() for other in alike):
            alike.append(lengths_s)
            result.append(recording)
    return result
