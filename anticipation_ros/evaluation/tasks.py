"""How soon the task is recognised when nobody tells it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from anticipation_ros.core.evidence import Evidence
from anticipation_ros.core.parts import Segmenter, SegmenterSession
from anticipation_ros.evaluation.cuts import STEP_S
from anticipation_ros.evaluation.reliability import share


def pooled(recordings: Sequence[Sequence[bool]]) -> dict[str, float]:
    """Each recording says, at each of its cuts, whether its task was the likeliest."""
    rights = [np.array(right) for right in recordings if right]
    ends_right = [right for right in rights if right[-1]]
    delays_s = [(np.flatnonzero(~right).max(initial=-1) + 1) * STEP_S for right in ends_right]
    return {
        "task_accuracy": share(sum(map(np.count_nonzero, rights)), sum(map(len, rights))),
        "task_accuracy_at_end": share(len(ends_right), len(rights)),
        "task_delay_s": float(np.median(delays_s)) if delays_s else math.nan,
    }


class Remembering:
    """A segmenter that reads each frame once, however often a recording is played."""

    def __init__(self, segmenter: Segmenter) -> None:
        self._segmenter, self._known = segmenter, dict[int, Evidence]()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._segmenter, name)

    def start(self) -> SegmenterSession:
        return _Session(self._segmenter.start(), self._known)


class _Session(NamedTuple):
    session: SegmenterSession
    known: dict[int, Evidence]

    def push(self, observation: Any) -> Evidence:
        if observation.stamp_ns not in self.known:
            self.known[observation.stamp_ns] = self.session.push(observation)
        return self.known[observation.stamp_ns]
