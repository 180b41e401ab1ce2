"""Values to messages."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from anticipation_ros.core import topics
from anticipation_ros.core.clock import NS_PER_S
from anticipation_ros.core.forecast import Forecast
from anticipation_ros.core.history import Account, History
from anticipation_ros.core.observations import COMPRESSED, Event, Features, Image
from anticipation_ros.core.outlook import Outlook, ShortRange, WatchedObject
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.scene import Human, Objects, in_3d
from anticipation_ros.core.status import Health
from anticipation_ros.core.timeline import Segment, Timeline
from anticipation_ros.io.messages.dialects import Dialect

Value = Image | Features | Human | Objects | Event | History | Outlook | Forecast | Recording
Fields = dict[str, Any]


def type_of(value: Value) -> str:
    """Return the full name of the message type that carries a value."""
    return topics.topic_of(value).type


def encode(value: Value, dialect: Dialect) -> Any:
    """Build the message of a value. Of a `Recording`, that is its labels."""
    return dialect.message(type_of(value))(**_FIELDS[type(value)](value, dialect))


def header(stamp_ns: int, d: Dialect, frame_id: str = "") -> Any:
    return d.message("std_msgs/msg/Header")(stamp=_time(stamp_ns, d), frame_id=frame_id)


def _time(stamp_ns: int, d: Dialect) -> Any:
    sec, nanosec = divmod(int(stamp_ns), NS_PER_S)
    return d.message("builtin_interfaces/msg/Time")(sec=sec, nanosec=nanosec)


def _ours(name: str, d: Dialect) -> Callable[..., Any]:
    return d.message(topics.ours(name))


def _health(health: Health) -> Fields:
    return {"status": int(health.status), "reason": int(health.reason), "reason_text": health.text}


def _segments(segments: Iterable[Segment], d: Dialect) -> list[Any]:
    make = _ours("Segment", d)
    return [
        make(activity=activity, start_s=float(start_s), duration_s=float(duration_s))
        for activity, start_s, duration_s in segments
    ]


def _timelines(timelines: Iterable[Timeline], d: Dialect) -> list[Any]:
    make = _ours("Timeline", d)
    return [
        make(weight=float(weight), task_ends=bool(task_ends), segments=_segments(segments, d))
        for weight, task_ends, segments in timelines
    ]


def _box(center: Sequence[float], size: Sequence[float], d: Dialect) -> Any:
    return _ours("Box", d)(center=d.triple(center), size=d.triple(size))


def _watched(o: WatchedObject, d: Dialect) -> Any:
    return _ours("WatchedObject", d)(
        id=o.id,
        category=o.category,
        box=_box(o.center, o.size, d),
        handled_now=float(o.handled_now),
        handled_soon=float(o.handled_soon),
    )


def _short_range(short: ShortRange, d: Dialect) -> Any:
    return _ours("ShortRange", d)(
        **_health(short.health),
        age_s=float(short.age_s),
        sub_activity=short.sub_activity,
        sub_activity_probability=float(short.sub_activity_probability),
        look_ahead_s=float(short.look_ahead_s),
        sub_activity_ahead=short.sub_activity_ahead,
        sub_activity_ahead_probability=float(short.sub_activity_ahead_probability),
        window_s=float(short.window_s),
        objects=[_watched(o, d) for o in short.objects],
    )


def _forecast(forecast: Forecast, d: Dialect) -> Fields:
    return {
        "header": header(forecast.stamp_ns, d),
        "session_start": _time(forecast.session_start_ns, d),
        "model_hash": forecast.model_hash,
        "horizon_s": float(forecast.horizon_s),
        **_health(forecast.health),
        "timelines": _timelines(forecast.timelines, d),
        "activities": list(forecast.activities),
        "time_step_s": float(forecast.time_step_s),
        "probabilities": d.floats(forecast.probabilities),
        "started_by": d.floats(forecast.started_by),
        "done": d.floats(forecast.done),
        "next_start_p10_s": d.floats(forecast.next_start_s[0]),
        "next_start_p50_s": d.floats(forecast.next_start_s[1]),
        "next_start_p90_s": d.floats(forecast.next_start_s[2]),
        "current_activity": forecast.current_activity,
        "current_probability": float(forecast.current_probability),
        "current_time_left_s": float(forecast.current_time_left_s),
        "short_range": _short_range(forecast.short_range, d),
        "tasks": list(forecast.tasks),
        "task_probabilities": d.floats(forecast.task_probabilities),
    }


def _account(account: Account, d: Dialect) -> Any:
    make, start_s, segments = _ours("PastSegment", d), 0.0, []
    for activity, duration_s, certain in reversed(account.spans):
        start_s -= float(duration_s)
        segments.append(
            make(
                activity=activity,
                start_s=start_s,
                duration_s=float(duration_s),
                certain=bool(certain),
            )
        )
    return _ours("Account", d)(weight=float(account.weight), segments=segments[::-1])


def _history(history: History, d: Dialect) -> Fields:
    return {
        "header": header(history.stamp_ns, d),
        "session_start": _time(history.session_start_ns, d),
        "session_number": history.session_number,
        **_health(history.health),
        "activities": list(history.activities),
        "accounts": [_account(account, d) for account in history.accounts],
        "stated_done": list(history.stated_done),
        "tasks": list(history.tasks),
        "task_probabilities": d.floats(np.array(history.task_probabilities)),
    }


def _outlook(outlook: Outlook, d: Dialect) -> Fields:
    make = _ours("ObjectInteraction", d)
    rows = zip(outlook.objects, outlook.objects_detected, outlook.objects_anticipated, strict=True)
    return {
        "header": header(outlook.stamp_ns, d),
        **_health(outlook.health),
        "sub_activities": list(outlook.sub_activities),
        "affordances": list(outlook.affordances),
        "look_ahead_s": float(outlook.look_ahead_s),
        "window_s": float(outlook.window_s),
        "detected": d.floats(outlook.detected),
        "anticipated": d.floats(outlook.anticipated),
        "objects": [
            make(watched=_watched(o, d), detected=d.floats(now), anticipated=d.floats(ahead))
            for o, now, ahead in rows
        ],
        "timelines": _timelines(outlook.timelines, d),
    }


def _event(event: Event, d: Dialect) -> Fields:
    return {
        "header": header(event.stamp_ns, d),
        "activity": event.activity,
        "kind": int(event.kind),
    }


def _features(features: Features, d: Dialect) -> Fields:
    return {"header": header(features.stamp_ns, d), "features": d.floats(features.vector)}


def _human(human: Human, d: Dialect) -> Fields:
    make = _ours("Keypoint", d)
    points = zip(human.names, in_3d(human.positions), human.confidence.tolist(), strict=True)
    return {
        "header": header(human.stamp_ns, d, human.frame_id),
        "dimensions": human.positions.shape[1],
        "keypoints": [
            make(name=name, x=x, y=y, z=z, confidence=c) for name, (x, y, z), c in points
        ],
        "features": d.floats(human.features),
    }


def _objects(o: Objects, d: Dialect) -> Fields:
    make = _ours("TrackedObject", d)
    rows = zip(o.ids, o.categories, in_3d(o.centers), in_3d(o.sizes), o.features, strict=True)
    return {
        "header": header(o.stamp_ns, d, o.frame_id),
        "dimensions": o.centers.shape[1],
        "objects": [
            make(id=name, category=category, box=_box(center, size, d), features=d.floats(vector))
            for name, category, center, size, vector in rows
        ],
    }


def _image(image: Image, d: Dialect) -> Fields:
    shared = {"header": header(image.stamp_ns, d), "data": d.octets(image.data)}
    if image.encoding == COMPRESSED:
        still = "png" if np.array_equal(image.data[1:4], list(b"PNG")) else "jpeg"
        return {**shared, "format": image.codec or still}
    return {
        **shared,
        "height": image.height,
        "width": image.width,
        "encoding": image.encoding,
        "is_bigendian": int(image.is_bigendian),
        "step": image.step,
    }


def _labels(recording: Recording, d: Dialect) -> Fields:
    return {
        "header": header(recording.origin_ns, d),
        "person": recording.person,
        "finished": recording.finished,
        "task": recording.task,
        "activities": _segments(recording.activities, d),
        "sub_activities": _segments(recording.sub_activities, d),
        "affordances": [
            _ours("AffordanceLabels", d)(id=name, segments=_segments(segments, d))
            for name, segments in recording.affordances.items()
        ],
    }


_FIELDS: dict[type, Callable[[Any, Dialect], Fields]] = {
    Forecast: _forecast,
    History: _history,
    Outlook: _outlook,
    Event: _event,
    Features: _features,
    Human: _human,
    Objects: _objects,
    Image: _image,
    Recording: _labels,
}
