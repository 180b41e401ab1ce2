"""Labels that tracks give themselves: an object that moves with a hand is being handled."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np
from scipy.ndimage import find_objects, label, maximum_filter1d

from anticipation_ros.core.any_body import AnyBody
from anticipation_ros.core.arrays import Bools, Floats, Ints
from anticipation_ros.core.clock import to_s
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.scene import Scene
from anticipation_ros.core.timeline import Segment
from anticipation_ros.models.interaction.model import TrackModel
from anticipation_ros.models.interaction.tracking import RATE_HZ

_RESTING, _REACHED = "stationary", "reachable"
_IN_HAND = ("movable", "placeable", "pourable", "openable", "closeable")
_WITH_IT = dict(zip(_IN_HAND, ("moving", "placing", "pouring", "opening", "closing"), strict=True))
# In metres and seconds.
_TOUCH, _SPEED, _TRAVEL = 0.1, 0.06, 0.06
_SPAN_S, _PAUSE_S, _REACH_S, _LINGER_S, _SETTLE_S = 0.4, 3.0, 0.8, 1.0, 0.9
_BELIEVED = 0.5  # The model's own chance that an object is handled.


def self_labelled(recording: Recording, scenes: Sequence[Scene], model: TrackModel) -> Recording:
    """Hindsight tells when each object is handled, and the model's own detection tells how."""
    times_s = np.array([to_s(scene.stamp_ns - recording.origin_ns) for scene in scenes])
    outlooks, body = model.start(0, timelines=False).steps(scenes), AnyBody()
    stances = [body.follow(scene) for scene in scenes]
    hands, metre = np.array([s.points[1:] for s in stances]), np.array([s.size for s in stances])
    columns = [model.affordances.index(name) for name in _IN_HAND]
    sightings: dict[str, list[tuple[float, ...]]] = {}
    for step, ((_, objects), outlook) in enumerate(zip(scenes, outlooks, strict=True)):
        how = np.nan_to_num(outlook.objects_detected[:, columns]).argmax(axis=1)
        for row in np.flatnonzero(objects.seen):
            now = np.nan_to_num(outlook.objects[row].handled_now)
            sighting = step, how[row], now, *objects.centers[row], *objects.sizes[row]
            sightings.setdefault(objects.ids[row], []).append(sighting)

    doing, affordances = np.full(len(scenes), "null", object), {}
    for name, rows in sightings.items():
        table = np.array(rows)
        span = slice(int(table[0, 0]), int(table[-1, 0]) + 1)
        how, now, *box = (
            np.interp(range(span.start, span.stop), table[:, 0], c) for c in table.T[1:]
        )
        boxes = np.column_stack(box)
        roles = _roles(times_s[span], boxes, hands[span], metre[span], how.round().astype(int), now)
        affordances[name] = _segments(times_s[span], roles)
        told = [{**_WITH_IT, _REACHED: "reaching"}.get(role, role) for role in roles]
        doing[span] = [
            old if new == _RESTING else new for old, new in zip(doing[span], told, strict=True)
        ]
    return replace(
        recording, sub_activities=_segments(times_s, list(doing)), affordances=affordances
    )


def _roles(
    times_s: Floats, boxes: Floats, hands: Floats, metre: Floats, how: Ints, chances: Floats
) -> list[str]:
    def steps(seconds: float) -> int:
        period_s = np.median(np.diff(times_s)) if len(times_s) > 1 else 1 / RATE_HZ
        return max(1, round(seconds / period_s))

    def velocity(points: Floats) -> Floats:
        index, half = np.arange(len(points)), steps(_SPAN_S / 2)
        later, earlier = np.minimum(index + half, len(points) - 1), np.maximum(index - half, 0)
        return np.asarray((points[later] - points[earlier]) / (_SPAN_S * metre[:, None, None]))

    def held_over(marks: Bools, seconds: float) -> Bools:
        """Close the gaps that are shorter than that."""
        where, closed = np.flatnonzero(marks), marks.copy()
        for first, last in pairwise(where):
            closed[first:last] |= last - first <= steps(seconds)
        return closed

    centers, sizes = boxes[:, None, :2], boxes[:, None, 2:]
    gaps = np.linalg.norm(np.maximum(np.abs(hands - centers) - sizes / 2, 0), axis=2)
    touching = gaps / metre[:, None] < _TOUCH  # (steps, hands)
    own, theirs = velocity(centers), velocity(hands)
    speed = np.linalg.norm(own, axis=2)
    along = touching & (speed > _SPEED) & (np.linalg.norm(own - theirs, axis=2) < 0.8 * speed)
    # A hand that is lost is most often behind what it holds.
    contact = held_over(touching.any(axis=1), 1.0)
    hidden = np.isnan(hands[..., 0]).any(axis=1) & (speed[:, 0] > 3 * _SPEED)
    carried = held_over(along.any(axis=1) | hidden, _PAUSE_S) & (contact | hidden)
    roles = np.full(len(times_s), _RESTING, object)
    # A hand that stays at a still object may be opening it, or only be in front of it.
    believed = held_over(contact & (chances > _BELIEVED), 0.5)
    for run in _runs(maximum_filter1d(carried, steps(_SETTLE_S)) | believed):
        moved = np.ptp(boxes[run, :2], axis=0).max() > _TRAVEL * metre[run].mean()
        if moved or run.stop - run.start >= steps(_LINGER_S):
            # The hand set out for it that long before it arrived.
            arrival = run.start + int((carried | contact)[run].argmax())
            roles[run] = np.take(_IN_HAND, how[run])
            roles[max(0, arrival - steps(_REACH_S)) : arrival + 1] = _REACHED
    return list(map(str, roles))


def _runs(marks: Bools) -> list[slice]:
    return [run for (run,) in find_objects(label(marks)[0])]


def _segments(times_s: Floats, names: Sequence[str]) -> tuple[Segment, ...]:
    edges_s, segments, start = [*times_s.tolist(), times_s[-1] + 1 / RATE_HZ], [], 0
    for name, run in groupby(names):
        stop = start + len(list(run))
        segments.append(Segment(name, edges_s[start], edges_s[stop] - edges_s[start]))
        start = stop
    return tuple(segments)
