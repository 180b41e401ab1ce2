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
from anticipation_ros.nodes.inlet import Inlet

Decoder = Callable[[Any], Any]

# Only the newest frame waits for a slow backbone, and no event is ever crowded out.
_DEPTHS = {Image: 1, Event: 100}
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
    def listen(name: str, form: tuple[str, Decoder], standby_for: Inlet | None = None) -> Inlet:
        return Inlet(
            node, name, form[0], _DEPTHS.get(kind, _DEPTH), partial(receive, form[1]), standby_for
        )

    topic = topics.BY_VALUE[kind]
    inlet = listen(topic.name, _foreign_form(node, kind) or _our_form(topic))
    if kind is not Image:
        return [inlet]
    # As with image_transport, the compressed topic follows the raw one, unless it is remapped too.
    name = topics.COMPRESSED_IMAGE.name
    if node.resolve_topic_name(name) == node.resolve_topic_name(name, only_expand=True):
        name = f"{inlet.topic}/compressed"
    return [inlet, listen(name, _our_form(topics.COMPRESSED_IMAGE), standby_for=inlet)]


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
