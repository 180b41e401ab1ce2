"""One of two hosts: `camera` perceives the simulator, and `planner` forecasts and prints."""

import sys

from anticipation_ros.msg import FutureActivities
from rclpy.node import Node

from anticipation_ros.api import from_message
from anticipation_ros.nodes.forecast import ForecastNode
from anticipation_ros.nodes.perception import PerceptionNode
from anticipation_ros.nodes.runner import spin, started
from anticipation_ros.nodes.simulator import SimulatorNode


class Printer(Node):
    def __init__(self, **options):
        super().__init__("printer", **options)

    def start(self):
        self.create_subscription(FutureActivities, "future_activities", self.show, 10)

    def show(self, message):
        print(from_message(message).status.name, flush=True)


HOSTS = {"camera": (PerceptionNode, SimulatorNode), "planner": (ForecastNode, Printer)}

if __name__ == "__main__":
    with started(HOSTS[sys.argv[1]], []) as nodes:
        spin(nodes)
