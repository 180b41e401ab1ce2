"""Lays out one recording's picture: truth, recognition and sampled futures along its time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from anticipation_ros.core.timeline import Segment, labels_at, segments_from_frames
from anticipation_ros.evaluation.cuts import STEP_S
from anticipation_ros.evaluation.outcome import Futures, Outcome

_COLUMNS = 1000  # A long recording is thinned to this many, which no screen would resolve.
_BEYOND = 1.12  # The axis runs on past the end, to show where the futures put it.
_TICK_STEPS_S = (1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600)


class Box(NamedTuple):
    """In percent of its strip."""

    name: str
    left: float
    width: float
    top: float = 0.0
    height: float = 100.0


class Strip(NamedTuple):
    title: str
    kind: str  # labels, status or futures
    boxes: list[Box]


def strips(outcome: Outcome) -> list[Strip]:
    recording = outcome.recording
    span_s = recording.duration_s * _BEYOND

    def strip(title: str, segments: Sequence[Segment], kind: str = "labels") -> Strip:
        if len(segments) > _COLUMNS / 2:
            labels = labels_at(segments, np.arange(_COLUMNS) * span_s / _COLUMNS, "")
            segments = segments_from_frames(labels, _COLUMNS / span_s)
        return Strip(title, kind, list(_boxes(segments, 0.0, span_s)))

    def per_cut(labels: Iterable[str]) -> tuple[Segment, ...]:
        return segments_from_frames(labels, 1 / STEP_S)

    found = []
    if recording.activities:
        found += [
            strip("truth", recording.activities),
            strip("recognised", per_cut(outcome.long.predicted[:, 0])),
        ]
        states = ["" if said.status == "OK" else said.status for said in outcome.said]
        if any(states):
            found.append(strip("not OK", per_cut(states), "status"))
        found += [_futures(futures, span_s) for futures in outcome.futures]
    if recording.sub_activities and any(outcome.short.said):
        found += [
            strip("true sub-activity", recording.sub_activities),
            strip("recognised", per_cut(outcome.short.said)),
        ]
    return found


def ticks(outcome: Outcome) -> list[tuple[int, float]]:
    """Return round times in seconds, each with its place in percent."""
    span_s = outcome.recording.duration_s * _BEYOND
    step_s = next(step_s for step_s in _TICK_STEPS_S if span_s / step_s <= 12)
    return [(t, 100 * t / span_s) for t in range(0, int(0.96 * span_s) + 1, step_s)]


def _futures(futures: Futures, span_s: float) -> Strip:
    """Stack the timelines, each as thick as its weight, in the order of their first change."""
    total = sum(timeline.weight for timeline in futures.timelines) or 1.0
    boxes, top = [], 0.0
    for weight, _, segments in sorted(
        futures.timelines, key=lambda t: [(s.activity, s.end_s) for s in t.segments]
    ):
        height = 100 * weight / total
        boxes += [
            box._replace(top=top, height=height)
            for box in _boxes(segments, futures.stamp_s, span_s)
        ]
        top += height
    return Strip(f"futures at {futures.stamp_s:.0f} s", "futures", boxes)


def _boxes(segments: Iterable[Segment], from_s: float, span_s: float) -> Iterator[Box]:
    for segment in segments:
        start_s = max(0.0, from_s + max(0.0, segment.start_s))
        end_s = min(span_s, from_s + segment.end_s)
        if segment.activity and end_s > start_s:
            yield Box(segment.activity, 100 * start_s / span_s, 100 * (end_s - start_s) / span_s)
