"""A subscription that hears reliable and best-effort publishers alike."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from copy import copy
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor
from rclpy import qos
from rclpy.event_handler import SubscriptionEventCallbacks
from rclpy.node import Node
from rclpy.qos_overriding_options import QoSOverridingOptions
from rclpy.subscription import Subscription

from anticipation_ros.core.errors import InputError
from anticipation_ros.nodes.dialect import message_class
from anticipation_ros.nodes.parameters import checking_qos

_BEST_EFFORT, _RELIABLE = qos.ReliabilityPolicy.BEST_EFFORT, qos.ReliabilityPolicy.RELIABLE
_RELIABILITIES = {"best_available": _RELIABLE, "reliable": _RELIABLE, "best_effort": _BEST_EFFORT}
_OVERRIDABLE = (qos.QoSPolicyKind.HISTORY, qos.QoSPolicyKind.DEPTH, qos.QoSPolicyKind.DURABILITY)


class Inlet:
    """It is reliable, which loses no event and no large image, until a best-effort publisher comes.

    ROS's own `best_available` decides once, at start-up.
    """

    def __init__(
        self,
        node: Node,
        topic: str,
        type_name: str,
        depth: int,
        callback: Callable[[Any], None],
        standby_for: Inlet | None = None,
    ) -> None:
        """With `standby_for`, it listens only while that one has no publisher."""
        self.topic: str = node.resolve_topic_name(topic)
        self.received = self.lost = 0
        self._node, self._name, self.type, self._callback = node, topic, type_name, callback
        self._standby_for = standby_for
        self._publishers: list[Any] = []
        self._sequence: int | None = None
        self._subscription: Subscription | None = None
        with checking_qos(self.topic):
            reliability = self._declare_reliability()
            self._adapts = reliability == "best_available"
            self._qos = qos.QoSProfile(depth=depth, reliability=_RELIABILITIES[reliability])
            self._open(QoSOverridingOptions(_OVERRIDABLE))

    def poll(self) -> None:
        """Follow the topic's publishers."""
        self._publishers = self._node.get_publishers_info_by_topic(self.topic)
        if self._standby_for and self._standby_for._publishers:
            self.close()
            return
        if (
            self._adapts
            and self._qos.reliability == _RELIABLE
            and any(p.qos_profile.reliability == _BEST_EFFORT for p in self._publishers)
        ):
            self.close()
            self._qos = copy(self._qos)
            self._qos.reliability = _BEST_EFFORT
        if self._subscription is None:
            self._open(None)

    def obstacle(self) -> str | None:
        """Say why a publisher on the topic cannot be heard."""
        for publisher in self._publishers if self._subscription else ():
            if publisher.topic_type != self.type:
                return f"{self.topic} is published as {publisher.topic_type}, not {self.type}"
            verdict, why = qos.qos_check_compatible(publisher.qos_profile, self._qos)
            if verdict == qos.QoSCompatibility.ERROR:
                cause = why.removeprefix("ERROR: ").rstrip(";")
                return f"the QoS of {self.topic} is incompatible: {cause}"
        return None

    def waiting(self) -> Iterator[Any]:
        """Take the rest of the queue now, as the executor would one message at a time."""
        assert self._subscription is not None
        for _ in range(self._qos.depth):
            with self._subscription.handle:
                taken = self._subscription.handle.take_message(self._subscription.msg_type, False)
            if taken is None:
                return
            self._count(taken[1])
            yield taken[0]

    def close(self) -> None:
        if self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
        self._subscription = self._sequence = None

    def _declare_reliability(self) -> str:
        name = f"qos_overrides.{self.topic}.subscription.reliability"
        choices = ", ".join(_RELIABILITIES)
        if not self._node.has_parameter(name):
            about = ParameterDescriptor(description=f"One of: {choices}.", read_only=True)
            self._node.declare_parameter(name, "best_available", about)
        value: str = self._node.get_parameter(name).value
        if value not in _RELIABILITIES:
            raise InputError(f"{name} must be one of {choices}, not {value!r}")
        return value

    def _open(self, overrides: QoSOverridingOptions | None) -> None:
        self._subscription = self._node.create_subscription(
            message_class(self.type),
            self._name,
            self._receive,
            self._qos,
            # The default callbacks would warn of the very mismatch that `poll` mends.
            event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
            qos_overriding_options=overrides,
        )
        self._qos = self._subscription.qos_profile

    def _receive(self, message: Any, info: Any) -> None:
        self._count(info)
        self._callback(message)

    def _count(self, info: Any) -> None:
        sequence = info.get("publication_sequence_number")
        if sequence and self._sequence and len(self._publishers) == 1:  # Each counts for itself.
            self.lost += max(0, sequence - self._sequence - 1)
        self._sequence = sequence
        self.received += 1
