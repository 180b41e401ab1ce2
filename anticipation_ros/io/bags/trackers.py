"""Presents the topics of a bag's trackers as streams of our messages."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from anticipation_ros.core import topics
from anticipation_ros.core.errors import InputError
from anticipation_ros.core.scene import Human, Objects
from anticipation_ros.io import adapters
from anticipation_ros.io.adapters import Adapter
from anticipation_ros.io.bags.cdr import Message, serialize
from anticipation_ros.io.bags.foreign import READ_AS
from anticipation_ros.io.bags.matching import Remap
from anticipation_ros.io.tracker_settings import SKELETON_KEYPOINTS, TrackerSettings

_BODY = re.compile(r"(.*/bodies)/([^/]+)/skeleton2d")
_SAMPLED = 50  # Messages with detections, to tell what a topic of yolo_ros holds.


class Stream(NamedTuple):
    """What can stand for one of our topics."""

    type: str  # Of ours, if it can be read as one.
    sources: tuple[str, ...]  # The bag's topics. ROS4HRI has one for each body.


def split_settings(remap: Remap) -> tuple[TrackerSettings, Remap]:
    """Take the tracker's parameters and the renamed keypoints out from among the remappings."""
    defaults = {name: default for name, default, _ in TrackerSettings.described()}
    given: dict[str, Any] = {}
    renames, others = [], []
    for name, value in remap:
        if name in SKELETON_KEYPOINTS:
            renames.append(f"{name}:={value}")
        elif name not in defaults:
            others.append((name, value))
        else:
            given[name] = value  # If it does not convert, the settings name the type that it needs.
            with suppress(ValueError):
                given[name] = type(defaults[name])(value)
    given["keypoint_names"] = " ".join([given.get("keypoint_names", ""), *renames])
    return TrackerSettings(**given), others


def streams_among(
    types: Mapping[str, str], remap: Remap, read: Callable[[Collection[str]], Iterator[Message]]
) -> dict[str, Stream]:
    """`types` gives the type of each topic that has messages."""
    chosen = {source.strip("/") for source, _ in remap}
    streams: dict[str, Stream] = {}
    for name, kind in types.items():
        alone, (folder, _, leaf) = name.strip("/") in chosen, name.rpartition("/")
        if kind == adapters.YOLO:
            # yolo_ros publishes the same detections again, with ids.
            if alone or leaf == "tracking" or f"{folder}/tracking" not in types:
                held = _held_by(read([name]))
                names = name, f"{name}#objects"
                streams |= {n: Stream(ours, (name,)) for n, ours in zip(names, held, strict=False)}
        elif kind == adapters.SKELETON and not alone and (body := _BODY.fullmatch(name)):
            tracked = [n for n in [f"{body[1]}/tracked"] if types.get(n) == adapters.BODIES]
            bodies = [n for n in types if (other := _BODY.fullmatch(n)) and other[1] == body[1]]
            family = (*tracked, *(n for n in bodies if n.strip("/") not in chosen))
            streams[family[0]] = Stream(topics.HUMAN.type, family)
        elif kind != adapters.BODIES:
            streams[name] = Stream(READ_AS.get(kind, (kind,))[0], (name,))
    return streams


def translated(
    adapter: Adapter | None, message: Message, name: str, stream: Stream
) -> Message | None:
    """Return a message of a stream's source as one of ours. None: it has nothing to say."""
    if adapter is None or message.type not in READ_AS:
        return message if message.type == stream.type else None
    ours = message._replace(topic=name, type=stream.type)
    try:
        value = _read(adapter, message, stream)
    except InputError as error:
        return ours._replace(fault=str(error))
    if value is None:
        return None
    return ours._replace(data=serialize(value), others=getattr(value, "others", 0))


def _read(adapter: Adapter, message: Message, stream: Stream) -> Human | Objects | None:
    if message.type == adapters.SKELETON and len(stream.sources) > 1:
        return adapter.body(message.topic.split("/")[-2], message.fields())
    person = stream.type == topics.HUMAN.type
    readers: dict[str, Callable[[Any], Human | Objects | None]] = {
        adapters.SKELETON: adapter.skeleton,
        adapters.BODIES: adapter.bodies,
        adapters.DETECTIONS_2D: adapter.detections_2d,
        adapters.DETECTIONS_3D: adapter.detections_3d,
        adapters.YOLO: adapter.yolo_person if person else adapter.yolo_objects,
    }
    return readers[message.type](message.fields())


def _held_by(messages: Iterable[Message]) -> tuple[str, ...]:
    """Whether a topic of yolo_ros has people with keypoints, objects, or both."""
    found = [d for detections in islice(_detections(messages), _SAMPLED) for d in detections]
    holds = {
        topics.HUMAN.type: any(d.keypoints.data for d in found),
        topics.OBJECTS.type: any(not d.keypoints.data and d.class_name != "person" for d in found),
    }
    return tuple(kind for kind, held in holds.items() if held) or (topics.OBJECTS.type,)


def _detections(messages: Iterable[Message]) -> Iterator[Any]:
    for message in messages:
        with suppress(InputError):
            if detections := message.fields().detections:
                yield detections
