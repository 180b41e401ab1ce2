"""Recordings as the live interaction model sees them: a window and labels for each scene."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from anticipation_ros.core.arrays import Bools, Floats, Ints
from anticipation_ros.core.body import Physique
from anticipation_ros.core.clock import Pace, to_s
from anticipation_ros.core.metrics.interaction import handled, resting_among
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.scene import Scene, TrackFormat
from anticipation_ros.core.timeline import Segment, segment_at
from anticipation_ros.models.interaction.beliefs import WINDOW_S
from anticipation_ros.models.interaction.tracking import RATE_HZ, Track, Tracker, Window


class Example(NamedTuple):
    """One recording. Objects lie in slots, which are padded with NaN and -1."""

    times_s: Floats  # (scenes,)
    windows: Window  # With a leading axis of scenes.
    someone: Bools  # (scenes,)
    tracks: tuple[Track, ...]  # By serial.
    serials: Ints  # (scenes, slots)
    sub_activities: Ints  # (scenes,)
    affordances: Ints  # (scenes, slots)
    handled_now: Ints  # (scenes, slots)
    handled_soon: Ints  # (scenes, slots)


def paced_scenes(recording: Recording) -> list[Scene]:
    """Return the scenes that the node would step on."""
    pace = Pace(RATE_HZ)
    scenes = recording.scenes() if recording.scenes else ()
    return [scene for scene in scenes if pace.admits(scene.stamp_ns)]


def commonest_categories(examples: Iterable[Example], most: int = 64) -> tuple[str, ...]:
    counts = Counter(c for e in examples for c in sorted({track.category for track in e.tracks}))
    return tuple(sorted(name for name, _ in counts.most_common(most)))


def object_labels(
    recording: Recording, scenes: Sequence[Scene], resting: str | None
) -> dict[str, tuple[Segment, ...]]:
    """Return the affordances, with the objects that nobody labelled and nothing moved at rest.

    People label the objects that matter. A model that met no others would expect all to be used.
    """
    labels = dict(recording.affordances)
    if resting is None or not any(labels.values()):
        return labels
    boxes: dict[str, list[Floats]] = {}
    for objects in (scene.objects for scene in scenes):
        for row in np.flatnonzero(objects.seen):
            if objects.ids[row] not in labels:
                box = np.append(objects.centers[row], objects.sizes[row].max())
                boxes.setdefault(objects.ids[row], []).append(box)
    start_s = min(segments[0].start_s for segments in labels.values() if segments)
    at_rest = (Segment(resting, start_s, recording.duration_s - start_s),)
    for name, rows in boxes.items():
        low, middle, high = np.percentile(rows, (2, 50, 98), axis=0)
        if (high - low)[:-1].max() < middle[-1] / 2:
            labels[name] = at_rest
    return labels


def make_example(
    recording: Recording,
    scenes: Sequence[Scene],
    track_format: TrackFormat,
    physique: Physique,
    sub_activities: Sequence[str],
    affordances: Sequence[str],
) -> Example:
    tracker, windows, someone, rows = Tracker(track_format, physique), [], [], []
    tracks: dict[int, Track] = {}
    for scene in scenes:
        windows.append(tracker.follow(scene))
        someone.append(tracker.sees_someone)
        tracks.update((track.serial, track) for track in tracker.tracks)
        rows.append(np.array([track.serial for track in tracker.tracks], dtype=int))
    fields = list(zip(*windows, strict=True))
    stacked = Window(*map(np.stack, fields[:3]), *(_padded(f, np.nan) for f in fields[3:]))
    serials = _padded(rows, -1)
    times_s = np.array([to_s(scene.stamp_ns - recording.origin_ns) for scene in scenes])

    resting = resting_among(affordances)
    labels = object_labels(recording, scenes, resting)
    roles, now, soon = np.full((3, *serials.shape), -1)
    numbers = {name: number for number, name in enumerate(labels)}
    owners = np.array([*(numbers.get(tracks[s].id, -1) for s in range(len(tracks))), -1])[serials]
    for number, segments in enumerate(labels.values()):
        where = np.nonzero(owners == number)
        roles[where] = indices_at(segments, times_s[where[0]], affordances)
        if resting:
            now[where] = handled(segments, times_s[where[0]])
            soon[where] = handled(segments, times_s[where[0]], WINDOW_S)
    return Example(
        *(times_s, stacked, np.array(someone), tuple(tracks[s] for s in range(len(tracks)))),
        *(serials, indices_at(recording.sub_activities, times_s, sub_activities), roles, now, soon),
    )


def indices_at(segments: Sequence[Segment], times_s: Floats, names: Sequence[str]) -> Ints:
    """Return the index in `names` of the label at each time, or -1."""
    index = {name: number for number, name in enumerate(names)}
    indices = np.array([*(index.get(segment.activity, -1) for segment in segments), -1])
    return np.asarray(indices[segment_at(segments, times_s)])


def _padded(rows: Sequence[NDArray[Any]], blank: float) -> NDArray[Any]:
    """Stack rows of unequal length. The last slot is always blank, so slot -1 means none."""
    stacked = np.full(
        (len(rows), max(map(len, rows)) + 1, *rows[0].shape[1:]), blank, rows[0].dtype
    )
    for target, row in zip(stacked, rows, strict=True):
        target[: len(row)] = row
    return stacked
