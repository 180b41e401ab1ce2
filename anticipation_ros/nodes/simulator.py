"""The `simulator` node: one simulated task after another, on the node's clock."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

from rclpy.node import Node

from anticipation_ros.core import topics
from anticipation_ros.core.clock import to_ns
from anticipation_ros.core.observations import Event, EventKind
from anticipation_ros.core.settings import Settings, setting
from anticipation_ros.nodes import parameters
from anticipation_ros.nodes.sensors import Sensors
from anticipation_ros.simulation import kitchen

TOPICS = (topics.IMAGE, topics.HUMAN, topics.OBJECTS, topics.EVENTS)


@dataclass(frozen=True)
class SimulatorSettings(Settings):
    seed: int = setting(0, "Picks the first task; the next ones follow it.", (0, 2**31 - 1))


class SimulatorNode(Node):
    def __init__(self, **options: Any) -> None:
        super().__init__("simulator", **options)
        parameters.declare(self, SimulatorSettings)
        self._sensors = Sensors(self, TOPICS)
        self._inputs = self._tasks(parameters.read(self, SimulatorSettings).seed)
        self._next: Any = None

    def start(self) -> None:
        self.create_timer(0.025, self._play)

    def _play(self) -> None:
        now_ns = self.get_clock().now().nanoseconds
        self._next = self._next or next(self._inputs)
        while self._next.stamp_ns <= now_ns:
            self._sensors.send(self._next)
            self._next = next(self._inputs)

    def _tasks(self, first_seed: int) -> Iterator[Any]:
        for seed in count(first_seed):
            origin_ns = self.get_clock().now().nanoseconds + to_ns(0.2)
            self.get_logger().info(f"acting out the simulated task {seed}")
            yield Event(origin_ns - to_ns(0.1), EventKind.RESET)
            yield from kitchen.inputs(kitchen.simulate(seed, origin_ns=origin_ns))
