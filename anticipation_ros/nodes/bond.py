"""The heartbeat that Nav2's lifecycle manager expects of each node that it has activated."""

from __future__ import annotations

from importlib.util import find_spec
from uuid import uuid4

from rclpy.clock import Clock, ClockType
from rclpy.node import Node

from anticipation_ros.nodes.dialect import message_class

# Those of Nav2's own servers.
_PERIOD_S = 0.1
_TIMEOUT_S = 4.0


class Bond:
    """Our half of a bond. Like Nav2's servers, a node outlives its manager, so it never listens.

    bondpy would beat from a thread of its own. This beats from the node's executor, so the manager
    also notices a node that hangs.
    """

    def __init__(self, node: Node) -> None:
        status = message_class("bond/msg/Status")
        self._node = node
        self._status = status(
            id=node.get_name(), heartbeat_period=_PERIOD_S, heartbeat_timeout=_TIMEOUT_S
        )
        # It lasts as long as the node, so that the last word of `stop` still gets out.
        self._publisher = node.create_publisher(status, "bond", 5)
        self._timer = node.create_timer(
            _PERIOD_S, self._beat, clock=Clock(clock_type=ClockType.STEADY_TIME), autostart=False
        )

    def start(self) -> None:
        self._status.instance_id, self._status.active = str(uuid4()), True
        self._timer.reset()

    def stop(self) -> None:
        self._timer.cancel()
        self._status.active = False
        self._beat()

    def _beat(self) -> None:
        self._status.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(self._status)


def make_bond(node: Node) -> Bond | None:
    if find_spec("bond"):
        return Bond(node)
    node.get_logger().warning(
        "the ROS package bond is not installed: under Nav2's lifecycle manager, "
        "install it, or set the manager's bond_timeout to 0.0"
    )
    return None
