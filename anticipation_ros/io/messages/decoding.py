"""Messages to values. rclpy's and rosbags' messages have the same attributes, so both serve."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import IntEnum
from typing import Any

import numpy as np

from anticipation_ros.core import limits, topics
from anticipation_ros.core.arrays import Floats
from anticipation_ros.core.clock import NS_PER_S
from anticipation_ros.core.errors import InputError
from anticipation_ros.core.forecast import Forecast
from anticipation_ros.core.history import Account, History, Span
from anticipation_ros.core.observations import COMPRESSED, Event, EventKind, Features, Image
from anticipation_ros.core.outlook import Outlook, ShortRange, WatchedObject
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.scene import Human, Objects
from anticipation_ros.core.status import Health, Reason, Status
from anticipation_ros.core.timeline import Segment, Timeline
from anticipation_ros.core.vocabulary import IDLE, Vocabulary

# A recogniser that counts in frames may leave one frame between two segments.
_SEAM_S = 0.25
# FFmpeg's name for each kind of video, and what a CompressedImage's free-form `format` calls it.
_CODECS = {
    "h264": r"[hx]\.?264|avc",
    "hevc": r"[hx]\.?265|hevc",
    "vp8": "vp8",
    "vp9": "vp9",
    "av1": "av1",
}


def decode(type_name: str, message: Any) -> Any:
    """Return the checked value of a message whose type is in `DECODABLE`."""
    return _DECODERS[type_name](message)


def stamp_ns(time: Any) -> int:
    return int(time.sec) * NS_PER_S + int(time.nanosec)


def _constant[E: IntEnum](kind: type[E], number: int, field: str) -> E:
    try:
        return kind(number)
    except ValueError:
        raise InputError(f"{field} is {number}, which is none of its constants") from None


def _few(items: Sequence[Any], limit: int, what: str) -> Sequence[Any]:
    """Refuse a huge array before any work is spent on it."""
    if len(items) > limit:
        raise InputError(f"there are {len(items)} {what}, and the limit is {limit}")
    return items


def _rows(rows: Sequence[Any], what: str, width: int = 0) -> Floats:
    if len(sizes := {len(row) for row in rows}) > 1:
        raise InputError(f"the objects' {what} differ in size: {sorted(sizes)}")
    return np.array(rows, np.float32) if rows else np.zeros((0, width), np.float32)


def _dimensions(m: Any) -> int:
    if m.dimensions not in (2, 3):
        raise InputError(f"dimensions must be 2 or 3, not {m.dimensions}")
    return int(m.dimensions)


def _health(m: Any) -> Health:
    status, reason = _constant(Status, m.status, "status"), _constant(Reason, m.reason, "reason")
    return Health(status, reason, m.reason_text[:1000])


def _segments(segments: Iterable[Any]) -> tuple[Segment, ...]:
    return tuple(Segment(s.activity, s.start_s, s.duration_s) for s in segments)


def _timelines(timelines: Sequence[Any]) -> tuple[Timeline, ...]:
    timelines = _few(timelines, limits.MAX_TIMELINES, "timelines")
    return tuple(Timeline(t.weight, t.task_ends, _segments(t.segments)) for t in timelines)


def _watched(m: Any) -> WatchedObject:
    center, size = tuple(m.box.center.tolist()), tuple(m.box.size.tolist())
    return WatchedObject(m.id, m.category, center, size, m.handled_now, m.handled_soon)


def _short_range(m: Any) -> ShortRange:
    scalars = (getattr(m, name) for name in ShortRange._fields[1:-1])
    return ShortRange._make((_health(m), *scalars, tuple(map(_watched, m.objects))))


def _forecast(m: Any) -> Forecast:
    vocabulary = Vocabulary(m.activities)
    count = len(vocabulary)
    starts = (m.next_start_p10_s, m.next_start_p50_s, m.next_start_p90_s)
    if (
        vocabulary.names != tuple(m.activities)
        or any(len(array) != count for array in starts)
        or any(len(grid) % count for grid in (m.probabilities, m.started_by))
    ):
        raise InputError("the arrays of the forecast do not fit its activities")
    return Forecast(
        vocabulary=vocabulary,
        horizon_s=m.horizon_s,
        time_step_s=m.time_step_s,
        timelines=_timelines(m.timelines),
        probabilities=np.asarray(m.probabilities).reshape(-1, count),
        started_by=np.asarray(m.started_by).reshape(-1, count),
        done=m.done,
        next_start_s=np.array(starts),
        current_activity=m.current_activity,
        current_probability=m.current_probability,
        current_time_left_s=m.current_time_left_s,
        stamp_ns=stamp_ns(m.header.stamp),
        session_start_ns=stamp_ns(m.session_start),
        model_hash=m.model_hash,
        health=_health(m),
        short_range=_short_range(m.short_range),
        tasks=tuple(m.tasks),
        task_probabilities=m.task_probabilities,
    )


def _spans(segments: Sequence[Any]) -> Iterator[Span]:
    end_s = segments[0].start_s if segments else 0.0
    for s in _few(segments, limits.MAX_HISTORY_SEGMENTS, "segments in an account"):
        if not s.start_s - end_s >= -_SEAM_S:
            raise InputError(
                f"{s.activity[:80]!r} starts at {s.start_s:g} s, before the segment before it ends"
            )
        if s.start_s - end_s > _SEAM_S:
            yield Span(IDLE, s.start_s - end_s, s.certain)
        yield Span(s.activity, s.duration_s, s.certain)
        end_s = s.start_s + s.duration_s
    if end_s > _SEAM_S:
        raise InputError(
            f"an account ends {end_s:g} s after its stamp: start_s is negative in the past"
        )
    if end_s < -_SEAM_S:
        yield Span(IDLE, -end_s, segments[-1].certain)


def _history(m: Any) -> History:
    accounts = _few(m.accounts, limits.MAX_ACCOUNTS, "accounts")
    most = limits.MAX_ACTIVITIES + 2
    return History(
        accounts=tuple(
            Account(a.weight, tuple(_spans(a.segments))[-limits.MAX_HISTORY_SEGMENTS :])
            for a in accounts
        ),
        stated_done=tuple(_few(m.stated_done, most, "activities stated to be done")),
        stamp_ns=stamp_ns(m.header.stamp),
        session_start_ns=stamp_ns(m.session_start),
        session_number=m.session_number,
        activities=tuple(_few(m.activities, most, "activities")),
        health=_health(m),
        tasks=tuple(_few(m.tasks, limits.MAX_TASKS, "tasks")),
        task_probabilities=tuple(map(float, _few(m.task_probabilities, limits.MAX_TASKS, "tasks"))),
    )


def _outlook(m: Any) -> Outlook:
    objects = _few(m.objects, limits.MAX_OBJECTS, "objects")
    return Outlook(
        stamp_ns=stamp_ns(m.header.stamp),
        health=_health(m),
        sub_activities=tuple(m.sub_activities),
        affordances=tuple(m.affordances),
        look_ahead_s=m.look_ahead_s,
        window_s=m.window_s,
        detected=m.detected,
        anticipated=m.anticipated,
        objects=tuple(_watched(o.watched) for o in objects),
        objects_detected=_rows([o.detected for o in objects], "probabilities", len(m.affordances)),
        objects_anticipated=_rows(
            [o.anticipated for o in objects], "probabilities", len(m.affordances)
        ),
        timelines=_timelines(m.timelines),
    )


def _event(m: Any) -> Event:
    return Event(stamp_ns(m.header.stamp), _constant(EventKind, m.kind, "kind"), m.activity)


def _features(m: Any) -> Features:
    return Features(stamp_ns(m.header.stamp), m.features)


def _human(m: Any) -> Human:
    points = _few(m.keypoints, limits.MAX_KEYPOINTS, "keypoints")
    table = _rows([(p.x, p.y, p.z, p.confidence) for p in points], "keypoints", 4)
    return Human(
        stamp_ns(m.header.stamp),
        tuple(p.name for p in points),
        table[:, : _dimensions(m)],
        table[:, 3],
        _few(m.features, limits.MAX_FEATURES, "features"),  # type: ignore[arg-type]
        m.header.frame_id,
    )


def _objects(m: Any) -> Objects:
    objects, axes = _few(m.objects, limits.MAX_OBJECTS, "objects"), slice(_dimensions(m))
    return Objects(
        stamp_ns(m.header.stamp),
        tuple(o.id for o in objects),
        tuple(o.category for o in objects),
        _rows([o.box.center for o in objects], "boxes", 3)[:, axes],
        _rows([o.box.size for o in objects], "boxes", 3)[:, axes],
        _rows([_few(o.features, limits.MAX_FEATURES, "features") for o in objects], "features"),
        m.header.frame_id,
    )


def _image(m: Any) -> Image:
    data = np.frombuffer(m.data, np.uint8)
    return Image(
        stamp_ns(m.header.stamp), m.encoding, data, m.width, m.height, m.step, bool(m.is_bigendian)
    )


def _compressed_image(m: Any) -> Image:
    said = m.format[:100].lower()
    codec = next((name for name, pattern in _CODECS.items() if re.search(pattern, said)), "")
    return Image(stamp_ns(m.header.stamp), COMPRESSED, np.frombuffer(m.data, np.uint8), codec=codec)


def _labels(m: Any) -> Recording:
    return Recording(
        name="",
        person=m.person,
        origin_ns=stamp_ns(m.header.stamp),
        finished=m.finished,
        task=m.task,
        activities=_segments(m.activities),
        sub_activities=_segments(m.sub_activities),
        affordances={labels.id: _segments(labels.segments) for labels in m.affordances},
    )


_DECODERS: dict[str, Callable[[Any], Any]] = {
    topics.FUTURE_ACTIVITIES.type: _forecast,
    topics.OBSERVED_ACTIVITIES.type: _history,
    topics.INTERACTIONS.type: _outlook,
    topics.EVENTS.type: _event,
    topics.FRAME_FEATURES.type: _features,
    topics.HUMAN.type: _human,
    topics.OBJECTS.type: _objects,
    topics.IMAGE.type: _image,
    topics.COMPRESSED_IMAGE.type: _compressed_image,
    topics.LABELS.type: _labels,
}
DECODABLE = frozenset(_DECODERS)
