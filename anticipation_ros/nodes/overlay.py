"""The `interaction` node's debug image. It hears the camera only while somebody looks."""

from __future__ import annotations

from collections import deque
from contextlib import suppress
from typing import Any

from rclpy.node import Node
from rclpy.subscription import Subscription
from sensor_msgs.msg import Image as ImageMessage

from anticipation_ros.core import topics
from anticipation_ros.core.errors import InputError
from anticipation_ros.core.observations import Image
from anticipation_ros.io import messages
from anticipation_ros.nodes.dialect import message_class, to_message
from anticipation_ros.nodes.inlet import Inlet
from anticipation_ros.nodes.inputs import open_inlets
from anticipation_ros.nodes.trackers import Decoder
from anticipation_ros.pipeline.interaction import InteractionStage

_KEPT = 8  # Frames. Tracks come later than the frame that they were found in.


class Overlay:
    def __init__(self, node: Node, stage: InteractionStage) -> None:
        self._node, self._stage = node, stage
        self._publisher = node.create_publisher(ImageMessage, "~/debug_image", 1)
        self._cameras: list[Inlet] = []
        self._forecasts: Subscription | None = None
        self._frames: deque[Image] = deque(maxlen=_KEPT)
        self._forecast: Any = None
        self._drawn_ns: int | None = None

    def draw(self) -> None:
        if not self._publisher.get_subscription_count():
            self._stop_listening()
            return
        if self._forecasts is None:
            self._cameras = open_inlets(self._node, Image, self._keep)
            name, type_name, _ = topics.FUTURE_ACTIVITIES
            self._forecasts = self._node.create_subscription(
                message_class(type_name), name, self._hear, 1
            )
        for camera in self._cameras:
            camera.poll()
        if self._frames and self._frames[-1].stamp_ns != self._drawn_ns:
            self._drawn_ns = self._frames[-1].stamp_ns
            with suppress(InputError):  # The `perception` node names a faulty frame.
                self._publish()

    def close(self) -> None:
        self._stop_listening()
        self._node.destroy_publisher(self._publisher)

    def _publish(self) -> None:
        from anticipation_ros.display.overlay import draw_overlay
        from anticipation_ros.models.segmenter.images import decode_image

        outlook, frame = self._stage.result(), self._frames[-1]
        if outlook.health.has_data:
            frame = min(self._frames, key=lambda kept: abs(kept.stamp_ns - outlook.stamp_ns))
        forecast = self._forecast and messages.decode(topics.FUTURE_ACTIVITIES.type, self._forecast)
        drawn = draw_overlay(decode_image(frame), self._stage.human, outlook.summary(0.0), forecast)
        self._publisher.publish(to_message(Image.from_rgb(frame.stamp_ns, drawn)))

    def _keep(self, decode: Decoder, message: Any) -> None:
        with suppress(InputError):
            self._frames.append(decode(message))

    def _hear(self, message: Any) -> None:
        self._forecast = message

    def _stop_listening(self) -> None:
        for camera in self._cameras:
            camera.close()
        if self._forecasts is not None:
            self._node.destroy_subscription(self._forecasts)
        self._cameras, self._forecasts, self._forecast = [], None, None
        self._frames.clear()
