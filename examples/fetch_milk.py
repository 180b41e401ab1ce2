"""A node that fetches and pours the milk when it is about to be needed, and then says so."""

import contextlib

import rclpy
from anticipation_ros.msg import ActivityEvent, FutureActivities
from milk_planner import FETCH_S, NEED, MilkPlanner
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile

from anticipation_ros import api


class FetchMilk(Node):
    def __init__(self) -> None:
        super().__init__("fetch_milk")
        self.planner = MilkPlanner()
        self.errand = None
        self.session = self.errand_session = 0
        self.events = self.create_publisher(ActivityEvent, "activity_events", 10)
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self.create_subscription(FutureActivities, "future_activities", self.decide, latched)

    def decide(self, message: FutureActivities) -> None:
        forecast, now_ns = api.from_message(message), self.get_clock().now().nanoseconds
        self.session = forecast.session_start_ns
        if self.errand is None and self.planner.should_fetch(forecast, now_ns):
            self.get_logger().info("fetching the milk")
            self.errand_session = self.session
            self.errand = self.create_timer(FETCH_S, self.report)  # Send your robot's goal here.

    def report(self) -> None:
        self.destroy_timer(self.errand)
        self.errand = None
        if self.session == self.errand_session:  # It is no fact about a later task.
            self.events.publish(ActivityEvent(activity=NEED, kind=ActivityEvent.DONE))
        self.get_logger().info("the milk is there")


if __name__ == "__main__":
    rclpy.init()
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(FetchMilk())
