"""A bare rclpy node that answers each message with a ready-made one: relay.py IN OUT FILE."""

import sys
from contextlib import suppress
from pathlib import Path

import rclpy
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import deserialize_message
from rclpy.signals import SignalHandlerOptions

from anticipation_ros.core import topics
from anticipation_ros.nodes.dialect import message_class

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def main() -> None:
    source, target = (next(t for t in topics.ALL if t.name == name) for name in sys.argv[1:3])
    answer = deserialize_message(Path(sys.argv[3]).read_bytes(), message_class(target.type))
    # rclpy's own handler can miss a SIGTERM.
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node(f"relay_{target.name}", namespace="bare")
    publisher = node.create_publisher(type(answer), target.name, LATCHED)

    def relay(message: object) -> None:
        answer.header.stamp = message.header.stamp
        publisher.publish(answer)

    node.create_subscription(message_class(source.type), source.name, relay, 10)
    with suppress(KeyboardInterrupt):
        rclpy.spin(node)


if __name__ == "__main__":
    main()
