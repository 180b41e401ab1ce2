"""Publishes input values on their topics, as sensors would."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from rclpy.node import Node

from anticipation_ros.core import topics
from anticipation_ros.io import messages
from anticipation_ros.nodes.dialect import message_class, to_message


class Sensors:
    def __init__(self, node: Node, inputs: Iterable[topics.Topic]) -> None:
        self.sent: Counter[topics.Topic] = Counter()
        self.publishers = {
            topic: node.create_publisher(message_class(topic.type), topic.name, 10)
            for topic in inputs
        }

    def send(self, value: messages.Value) -> None:
        topic = topics.topic_of(value)
        self.publishers[topic].publish(to_message(value))
        self.sent[topic] += 1
