"""Which topics and message types feed each kind of input."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node

from anticipation_ros.core.observations import Event, Image
from anticipation_ros.io import messages, topics
from anticipation_ros.nodes.inlet import Inlet

Decoder = Callable[[Any], Any]

# Only the newest frame waits for a slow backbone, and no event is ever crowded out.
_DEPTHS = {Image: 1, Event: 100}
_DEPTH = 10


def open_inlets(node: Node, kind: type, receive: Callable[[Decoder, Any], None]) -> list[Inlet]:
    topic, depth = topics.BY_VALUE[kind], _DEPTHS.get(kind, _DEPTH)

    def listen(name: str, type_name: str, standby_for: Inlet | None = None) -> Inlet:
        decode = partial(messages.decode, type_name)
        return Inlet(node, name, type_name, depth, partial(receive, decode), standby_for)

    inlet = listen(topic.name, topic.type)
    if kind is not Image:
        return [inlet]
    # As with image_transport, the compressed topic follows the raw one unless it is remapped itself.
    name = topics.COMPRESSED_IMAGE.name
    if node.resolve_topic_name(name) == node.resolve_topic_name(name, only_expand=True):
        name = f"{inlet.topic}/compressed"
    return [inlet, listen(name, topics.COMPRESSED_IMAGE.type, standby_for=inlet)]
