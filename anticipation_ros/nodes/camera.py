"""The camera's two topics, raw and compressed."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rclpy.node import Node

from anticipation_ros.core import topics
from anticipation_ros.core.errors import InputError
from anticipation_ros.core.observations import Image
from anticipation_ros.io import messages
from anticipation_ros.io.camera import ROUNDED, Camera
from anticipation_ros.nodes.inlet import Inlet

Receiver = Callable[[Callable[[Any], Any], Any], None]  # It takes a decoder and what to decode.
# Video can spare no packet, so seconds of it may wait while a slow backbone works.
_COMPRESSED_DEPTH = 100


def camera_inlets(node: Node, receive: Receiver) -> list[Inlet]:
    raw = _Listener(node, topics.IMAGE.name, receive, None).inlet
    # As with image_transport, the compressed topic follows the raw one, unless it is remapped too.
    name = topics.COMPRESSED_IMAGE.name
    if node.resolve_topic_name(name) == node.resolve_topic_name(name, only_expand=True):
        name = f"{raw.topic}/compressed"
    return [raw, _Listener(node, name, receive, raw).inlet]


class _Listener:
    """It reads every message that waits, and hands on only the newest frame."""

    def __init__(self, node: Node, name: str, receive: Receiver, raw: Inlet | None) -> None:
        """With `raw`, this is the compressed topic, which stands by for that one."""
        self._node, self._receive, self._compressed = node, receive, raw is not None
        self._camera, self._warned = Camera(), False
        topic, depth = (topics.COMPRESSED_IMAGE, _COMPRESSED_DEPTH) if raw else (topics.IMAGE, 1)
        self.inlet = Inlet(node, name, topic.type, depth, self._hear, raw)

    def _hear(self, first: Any) -> None:
        newest: Image | None = None
        now_ns = self._node.get_clock().now().nanoseconds
        for message in (first, *(self.inlet.waiting() if self._compressed else ())):
            try:
                for frame in self._camera.frames(messages.decode(self.inlet.type, message), now_ns):
                    self.inlet.lost += newest is not None
                    newest = frame
            except InputError as error:
                self._receive(_refuse, error)
        if newest is not None:
            self._receive(lambda frame: frame, newest)
        if self._camera.restamped and not self._warned:
            self._warned = True
            self._node.get_logger().warning(
                f"the stamps on {self.inlet.topic} {ROUNDED}, so images go by their time of arrival"
            )


def _refuse(error: InputError) -> None:
    raise error
