import math

import yaml
from forecasts import milk_or_sugar
from rclpy.serialization import deserialize_message, serialize_message
from visualization_msgs.msg import Marker, MarkerArray

from anticipation_ros.io.definitions import share_path
from anticipation_ros.nodes.markers import to_markers


def test_the_markers_meet_rvizs_rules():
    sent = serialize_message(to_markers(None, milk_or_sugar(first="rühren " * 20)))
    markers = deserialize_message(sent, MarkerArray).markers
    clearing, boxes, *texts = markers
    assert clearing.action == Marker.DELETEALL
    assert len({(marker.ns, marker.id) for marker in markers}) == len(markers)
    assert len(boxes.points) == len(boxes.colors) and len(boxes.points) % 3 == 0
    assert all(math.isfinite(point.x + point.y) for point in boxes.points)
    assert all(text.text.strip() and text.text.isascii() and text.scale.z > 0 for text in texts)
    assert {"pour_milk", "cup_1"} <= {text.text for text in texts}

    config = yaml.safe_load(share_path("config", "kitchen.rviz").read_text())
    frame = config["Visualization Manager"]["Global Options"]["Fixed Frame"]
    assert {marker.header.frame_id for marker in markers} == {frame}
