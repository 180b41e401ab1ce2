"""Which topics and message types feed each kind of input."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from rclpy.node import Node

from anticipation_ros.core import topics
from anticipation_ros.core.observations import Event, Image
from anticipation_ros.core.scene import Human, Objects
from anticipation_ros.core.settings import Settings, setting
from anticipation_ros.io import adapters, messages
from anticipation_ros.nodes import parameters
from anticipation_ros.nodes.camera import camera_inlets
from anticipation_ros.nodes.inlet import Inlet

Decoder = Callable[[Any], Any]

_DEPTHS: dict[type, int] = {Event: 100}  # No event is ever crowded out.
_DEPTH = 10
_DETECTIONS = {
    "Detection2DArray": (adapters.DETECTIONS_2D, adapters.objects_from_detections_2d),
    "Detection3DArray": (adapters.DETECTIONS_3D, adapters.objects_from_detections_3d),
}


@dataclass(frozen=True)
class TrackerSettings(Settings):
    human_type: str = setting(
        "HumanFeatures",
        "The message type on human_features.",
        choices=("HumanFeatures", "Skeleton2D"),
    )
    objects_type: str = setting(
        "ObjectFeatures",
        "The message type on object_features.",
        choices=("ObjectFeatures", *_DETECTIONS),
    )
    keypoint_names: str = setting(
        "", "Renames a Skeleton2D's keypoints, as in 'nose:=head neck:=chest'."
    )
    image_width: int = setting(0, "Pixels across a Skeleton2D's image.", (0, 65536))
    image_height: int = setting(0, "Pixels down a Skeleton2D's image.", (0, 65536))


def open_inlets(node: Node, kind: type, receive: Callable[[Decoder, Any], None]) -> list[Inlet]:
    if kind is Image:
        return camera_inlets(node, receive)
    topic = topics.BY_VALUE[kind]
    type_name, decode = _foreign_form(node, kind) or _our_form(topic)
    return [Inlet(node, topic.name, type_name, _DEPTHS.get(kind, _DEPTH), partial(receive, decode))]


def _our_form(topic: topics.Topic) -> tuple[str, Decoder]:
    return topic.type, partial(messages.decode, topic.type)


def _foreign_form(node: Node, kind: type) -> tuple[str, Decoder] | None:
    if kind not in (Human, Objects):
        return None
    tracker = parameters.read(node, TrackerSettings)
    if kind is Objects:
        return _DETECTIONS.get(tracker.objects_type)
    if tracker.human_type == "Skeleton2D":
        reader = adapters.SkeletonReader(
            tracker.image_width, tracker.image_height, tracker.keypoint_names
        )
        return adapters.SKELETON, reader
    return None
