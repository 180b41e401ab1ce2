"""Plays stamped inputs through the three live nodes, over DDS and on simulated time."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from threading import Event
from typing import Any, NamedTuple

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.serialization import deserialize_message
from rclpy.time import Time
from rclpy.utilities import get_rmw_implementation_identifier
from rosgraph_msgs.msg import Clock

from anticipation_ros.core import topics
from anticipation_ros.core.clock import to_s
from anticipation_ros.core.errors import InputError
from anticipation_ros.core.topics import Topic
from anticipation_ros.io.messages import Value, decode
from anticipation_ros.nodes.base import StageNode
from anticipation_ros.nodes.dialect import message_class
from anticipation_ros.nodes.inlet import Inlet
from anticipation_ros.nodes.isolation import CONFINABLE
from anticipation_ros.nodes.process import stop_requests
from anticipation_ros.nodes.runner import NODES, executing, started
from anticipation_ros.nodes.sensors import Sensors
from anticipation_ros.pipeline.feed import Feed
from anticipation_ros.pipeline.graph import with_ticks

_DISCOVERY_S = 20.0
_DELIVERY_S = 2.0
# A longer silence is cut short on the wall's clock. The nodes still see all of it.
_LONGEST_WAIT_S = 5.0


class Output(NamedTuple):
    now_ns: int
    topic: Topic
    data: bytes  # CDR

    def value(self) -> Any:
        return decode(
            self.topic.type, deserialize_message(self.data, message_class(self.topic.type))
        )


@contextmanager
def playback(ros_arguments: Sequence[str], **overrides: Any) -> Iterator[Player]:
    """Start the nodes and a player. Call it inside `own_domain`."""
    if (middleware := get_rmw_implementation_identifier()) not in CONFINABLE:
        raise InputError(
            f"this process has loaded {middleware}, which cannot be kept on this host: "
            f"start it with RMW_IMPLEMENTATION={CONFINABLE[0]}"
        )
    overrides = {**overrides, "use_sim_time": True, "autostart": True}
    with ExitStack() as stack:
        nodes = stack.enter_context(started(NODES, ros_arguments, **overrides))
        node = Node(
            "player",
            context=nodes[0].context,
            use_global_arguments=False,
            start_parameter_services=False,
        )
        stack.callback(node.destroy_node)
        executor = stack.enter_context(executing(node, *nodes))
        yield Player(node, nodes, executor, stack.enter_context(stop_requests()))


class Player:
    """It sends a message only when the nodes have dealt with the last, so none is lost."""

    def __init__(
        self,
        node: Node,
        nodes: Sequence[StageNode],
        executor: SingleThreadedExecutor,
        stop: Event,
    ) -> None:
        self.nodes, self._executor, self._stop = nodes, executor, stop
        self.lost = 0
        self._node = node
        read = {kind for each in nodes for kind in each.inlets}
        self.wanted = [topic for topic in topics.INPUTS if topic.value in read]
        self._clock = node.create_publisher(Clock, "/clock", 1)
        self._now_ns = 0
        self._outputs: list[Output] = []
        self._recorded: Counter[Topic] = Counter()
        for topic in topics.OUTPUTS:
            node.create_subscription(
                message_class(topic.type), topic.name, partial(self._record, topic), 100, raw=True
            )

    def _connect(self, inputs: Collection[Topic]) -> None:
        self._sensors = Sensors(self._node, inputs)
        self._links: list[tuple[Topic, Inlet]] = [
            (topic, inlet)
            for node in self.nodes
            for inlets in node.inlets.values()
            for inlet in inlets
            for topic in (*inputs, *topics.OUTPUTS)
            if (inlet.topic, inlet.type) == (f"/{topic.name}", topic.type)
        ]
        if not self._spin_until(self._connected, _DISCOVERY_S):
            raise InputError("the nodes cannot reach each other over DDS on this host's loopback")

    def play(
        self, inputs: Collection[Topic], arrivals: Iterable[tuple[int, Value]], rate: float
    ) -> Iterator[Output]:
        """Publish each value at its time, at most `rate` times as fast, and yield the outputs."""
        self._connect(inputs)
        due_s, last_ns = time.monotonic(), None
        for now_ns, arrival in with_ticks(arrivals):
            gap_s = 0.0 if last_ns is None else to_s(now_ns - last_ns) / rate
            # After falling behind, it does not rush to catch up by more than a moment.
            due_s = max(due_s + min(max(gap_s, 0.0), _LONGEST_WAIT_S), time.monotonic() - 1)
            self._spin_until(lambda: False, due_s - time.monotonic())
            if arrival is None or last_ns is None or abs(to_s(now_ns - self._now_ns)) > 0.2:
                self._set_clock(now_ns)
            last_ns = now_ns
            if arrival is not None:
                self._sensors.send(arrival)
            if not self._spin_until(lambda: self._under_way() <= self.lost, _DELIVERY_S):
                self.lost = self._under_way()
            outputs, self._outputs = self._outputs, []
            yield from (output._replace(now_ns=now_ns) for output in outputs)

    def feeds(self) -> list[Feed]:
        return [feed for node in self.nodes if node.stage for feed in node.stage.feeds.values()]

    def _set_clock(self, now_ns: int) -> None:
        self._now_ns = now_ns
        self._clock.publish(Clock(clock=Time(nanoseconds=now_ns).to_msg()))
        self._spin_until(
            lambda: all(n.get_clock().now().nanoseconds == now_ns for n in self.nodes), _DELIVERY_S
        )

    def _record(self, topic: Topic, data: bytes) -> None:
        self._recorded[topic] += 1
        self._outputs.append(Output(self._now_ns, topic, data))

    def _connected(self) -> bool:
        listeners = Counter(topic for topic, _ in self._links)
        return self._clock.get_subscription_count() >= len(self.nodes) and all(
            publisher.get_subscription_count() >= listeners[topic]
            for topic, publisher in self._sensors.publishers.items()
        )

    def _under_way(self) -> int:
        """How many deliveries are still to be made."""
        published = {node.OUTPUT: node.published for node in self.nodes}
        sent = {**self._sensors.sent, **published}
        return sum(sent.get(topic, 0) - inlet.received for topic, inlet in self._links) + sum(
            count - self._recorded[topic] for topic, count in published.items()
        )

    def _spin_until(self, done: Callable[[], bool], timeout_s: float) -> bool:
        deadline_s = time.monotonic() + timeout_s
        while not self._stop.is_set():
            if done():
                return True
            if (left_s := deadline_s - time.monotonic()) <= 0:
                return False
            self._executor.spin_once(timeout_sec=min(left_s, 0.05))
        raise KeyboardInterrupt
