import time
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
from live import node_command
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import Image
from visualization_msgs.msg import MarkerArray

from anticipation_ros.core import topics
from anticipation_ros.core.history import History
from anticipation_ros.display.overlay import HAND
from anticipation_ros.display.summary import colour_of
from anticipation_ros.simulation.kitchen import inputs, simulate

PAST = History.of([("SIL", 3), ("take_cup", 20), ("pour_coffee", 5)])


def test_the_views_show_the_forecast_and_cost_nothing_until_someone_looks(graph):
    node = graph.start(node_command("forecast", use_interactions=False))
    forecasts, images, boards = graph.listen(), [], []
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    graph.publisher(topics.OBSERVED_ACTIVITIES, qos=latched)
    graph.node.create_timer(0.2, lambda: graph.send(replace(PAST, stamp_ns=time.time_ns())))
    graph.until(lambda: sum(forecast.ok for forecast in forecasts) > 5)
    libraries = Path(f"/proc/{node.pid}/maps")
    assert "_imagingft" not in libraries.read_text()

    graph.node.create_subscription(Image, "forecast/debug_image", images.append, 1)
    graph.node.create_subscription(MarkerArray, "forecast/markers", boards.append, 1)
    graph.until(lambda: images and boards)
    assert "_imagingft" in libraries.read_text()
    pixels = np.frombuffer(images[-1].data, np.uint8).reshape(-1, 3)
    assert (pixels == colour_of("take_cup", forecasts[-1].vocabulary)).all(axis=1).mean() > 0.02
    assert {"take_cup", "pour_milk"} <= {marker.text for marker in boards[-1].markers}


def test_the_overlay_hears_the_camera_only_while_someone_looks(graph):
    graph.start(node_command("interaction"))
    outlooks, images = graph.listen(topics.INTERACTIONS), []
    camera = graph.publisher(topics.IMAGE, listeners=0)
    graph.until(lambda: outlooks)
    assert not camera.get_subscription_count()

    looker = graph.node.create_subscription(Image, "interaction/debug_image", images.append, 1)

    def shows_a_hand():
        return images and (np.reshape(images[-1].data, (-1, 3)) == HAND).all(axis=1).any()

    graph.play(list(islice(inputs(simulate(0)), 500)), until=shows_a_hand)
    graph.node.destroy_subscription(looker)
    graph.until(lambda: not camera.get_subscription_count())
