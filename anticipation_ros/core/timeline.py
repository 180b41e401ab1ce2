"""Activities laid along time."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from anticipation_ros.core.arrays import Floats, Ints


class Segment(NamedTuple):
    activity: str
    start_s: float
    duration_s: float

    @property
    def end_s(self) -> float:
        return self.start_s + self.duration_s


class Timeline(NamedTuple):
    """One possible future. The fields are those of Timeline.msg."""

    weight: float
    task_ends: bool
    segments: tuple[Segment, ...]


def segments_from_frames(labels: Iterable[str], fps: float) -> tuple[Segment, ...]:
    """Join one label per frame into segments, from time 0."""
    segments, start = [], 0
    for activity, run in groupby(labels):
        frames = sum(1 for _ in run)
        segments.append(Segment(activity, start / fps, frames / fps))
        start += frames
    return tuple(segments)


def segment_at(segments: Sequence[Segment], times_s: Floats) -> Ints:
    """Return the index of the segment under way at each time, or -1 where there is none."""
    if not segments:
        return np.full(len(times_s), -1)
    # A frame's time and the start of the segment that it opens may differ by float32 rounding.
    times_s = np.asarray(times_s, dtype=float) + 1e-3
    indices = np.searchsorted([s.start_s for s in segments], times_s, side="right") - 1
    return np.where(times_s < np.array([s.end_s for s in segments])[indices], indices, -1)


def labels_at(segments: Sequence[Segment], times_s: Floats, default: str) -> list[str]:
    """Return the activity under way at each time, or `default` where there is none."""
    names = [*(segment.activity for segment in segments), default]
    return [names[index] for index in segment_at(segments, times_s)]
