"""The forecast as a picture and as RViz markers. Neither is drawn while nobody looks."""

from __future__ import annotations

from rclpy.node import Node
from sensor_msgs.msg import Image as ImageMessage
from visualization_msgs.msg import MarkerArray

from anticipation_ros.core.observations import Image
from anticipation_ros.nodes.dialect import to_message
from anticipation_ros.pipeline.forecast import ForecastStage


class Views:
    def __init__(self, node: Node, stage: ForecastStage) -> None:
        self._node, self._stage = node, stage
        self._image = node.create_publisher(ImageMessage, "~/debug_image", 1)
        self._markers = node.create_publisher(MarkerArray, "~/markers", 1)

    def draw(self) -> None:
        history, forecast = self._stage.shown
        if forecast and self._image.get_subscription_count():
            from anticipation_ros.display.picture import draw

            self._image.publish(
                to_message(Image.from_rgb(forecast.stamp_ns, draw(history, forecast)))
            )
        if forecast and self._markers.get_subscription_count():
            from anticipation_ros.nodes.markers import to_markers

            self._markers.publish(to_markers(history, forecast))

    def close(self) -> None:
        for publisher in (self._image, self._markers):
            self._node.destroy_publisher(publisher)
