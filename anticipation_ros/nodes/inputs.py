"""Which topics and message types feed each kind of input."""

from __future__ import annotations

from functools import partial

from rclpy.node import Node

from anticipation_ros.core import topics
from anticipation_ros.core.observations import Event, Image
from anticipation_ros.core.scene import Human, Objects
from anticipation_ros.io import messages
from anticipation_ros.io.tracker_settings import TrackerSettings as TrackerSettings
from anticipation_ros.nodes import parameters
from anticipation_ros.nodes.camera import Receiver, camera_inlets
from anticipation_ros.nodes.inlet import Inlet
from anticipation_ros.nodes.trackers import TrackerInlet

_DEPTHS: dict[type, int] = {Event: 100}  # No event is ever crowded out.
_DEPTH = 10


def open_inlets(node: Node, kind: type, receive: Receiver) -> list[Inlet]:
    if kind is Image:
        return camera_inlets(node, receive)
    topic, depth = topics.BY_VALUE[kind], _DEPTHS.get(kind, _DEPTH)
    if kind in (Human, Objects):
        tracker = parameters.read(node, TrackerSettings)
        if topic.type != topics.ours(tracker.human_type if kind is Human else tracker.objects_type):
            return [TrackerInlet(node, topic, tracker, depth, receive)]
    hear = partial(receive, partial(messages.decode, topic.type))
    return [Inlet(node, topic.name, topic.type, depth, hear)]
