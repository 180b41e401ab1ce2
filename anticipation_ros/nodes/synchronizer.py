"""Pairs the two track topics through message_filters, wherever ROS 2 is installed."""

from __future__ import annotations

from importlib.util import find_spec
from types import SimpleNamespace

from rclpy.node import Node
from rclpy.time import Time

from anticipation_ros.core.clock import NS_PER_S
from anticipation_ros.core.scene import Human, Objects, Scene
from anticipation_ros.pipeline.pairing import QUEUE_SIZE, MatcherFactory, NearestMatcher

# A header's seconds are signed, and the Time that the library compares refuses negative ones.
_SHIFT_NS = 2**31 * NS_PER_S


class Synchronizer:
    """It is fed checked values and not subscriptions, so a bad message never enters its queues."""

    def __init__(self, slop_s: float) -> None:
        from message_filters import ApproximateTimeSynchronizer, SimpleFilter

        self._inputs = {Human: SimpleFilter(), Objects: SimpleFilter()}
        self._scenes: list[Scene] = []
        synchronizer = ApproximateTimeSynchronizer(list(self._inputs.values()), QUEUE_SIZE, slop_s)
        # The library keeps its lock if a callback raises, so this one does nothing that can.
        synchronizer.registerCallback(lambda a, b: self._scenes.append(Scene(a.track, b.track)))

    def add(self, track: Human | Objects) -> Scene | None:
        header = SimpleNamespace(stamp=Time(nanoseconds=track.stamp_ns + _SHIFT_NS))
        self._inputs[type(track)].signalMessage(SimpleNamespace(header=header, track=track))
        return self._scenes.pop() if self._scenes else None


def choose_matcher(node: Node) -> MatcherFactory:
    if find_spec("message_filters"):
        node.get_logger().info("pairing the tracks with message_filters")
        return Synchronizer
    node.get_logger().info(
        "pairing the tracks with the built-in matcher: message_filters is absent"
    )
    return NearestMatcher
