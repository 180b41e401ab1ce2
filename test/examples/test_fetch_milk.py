import sys
import time
from pathlib import Path

import pytest

pytest.importorskip("rclpy")

from anticipation_ros.msg import ActivityEvent
from forecasts import milk_or_sugar
from rclpy.qos import DurabilityPolicy, QoSProfile

from anticipation_ros.core import topics

EXAMPLE = Path(__file__).parents[2] / "examples" / "fetch_milk.py"


def test_the_node_fetches_once_and_reports_its_deed(graph):
    robot, events = graph.start([sys.executable, EXAMPLE]), []
    graph.node.create_subscription(ActivityEvent, "activity_events", events.append, 10)
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    graph.publisher(topics.FUTURE_ACTIVITIES, qos=latched)
    graph.node.create_timer(0.1, lambda: graph.send(milk_or_sugar(stamp_ns=time.time_ns())))
    graph.until(lambda: events)
    graph.wait(1)  # Long enough to set off again.

    assert [(event.activity, event.kind) for event in events] == [("pour_milk", ActivityEvent.DONE)]
    assert robot.stop() == 0
    assert robot.output.count("fetching the milk") == 1
