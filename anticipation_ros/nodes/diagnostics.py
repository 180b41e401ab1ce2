"""Tells people how a node fares: on /diagnostics, and in the log."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from anticipation_ros.core.clock import to_s
from anticipation_ros.core.observations import Image
from anticipation_ros.core.status import Health, Reason, Status
from anticipation_ros.models.common.devices import device_caveat
from anticipation_ros.nodes.inlet import Inlet
from anticipation_ros.pipeline.feed import Feed
from anticipation_ros.pipeline.stage import Stage

_PERIOD_S = 1.0
_WARNING_PERIOD_S = 10.0


class Diagnostics:
    def __init__(
        self, node: Node, stage: Stage[Any, Any], inlets: Mapping[type, Sequence[Inlet]]
    ) -> None:
        self._node, self._stage, self._inlets = node, stage, inlets
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._steps_s: list[float] = []
        self._counted = {kind: feed.received for kind, feed in stage.feeds.items()}
        self._started_s = self._reported_s = time.monotonic()
        self._warned_s: dict[object, float] = {}

    def record_step(self, seconds: float) -> None:
        self._steps_s.append(seconds)

    def poll(self) -> None:
        """Report, if it is time to."""
        now_s = time.monotonic()
        elapsed_s = now_s - self._reported_s
        if elapsed_s < _PERIOD_S:
            return
        self._reported_s = now_s
        report = DiagnosticArray(status=[self._of_node()])
        report.status += [
            self._of_input(kind, feed, elapsed_s) for kind, feed in self._stage.feeds.items()
        ]
        if Image in self._stage.feeds and (caveat := device_caveat()):
            report.status.append(self._status("device", Health(text=caveat), device="cpu"))
            report.status[-1].level = DiagnosticStatus.WARN
        report.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(report)

    def close(self) -> None:
        self._node.destroy_publisher(self._publisher)

    def _of_node(self) -> DiagnosticStatus:
        health, steps_s, self._steps_s = self._stage.health(), self._steps_s, []
        if not self._node.get_clock().now().nanoseconds:
            self._warn("clock", "use_sim_time is set, and nothing has come on /clock")
        if health.reason not in (Reason.NONE, Reason.SWITCHED_OFF):
            self._warn(health.reason, f"{health.status.name}: {health.text}")
        return self._status(
            "status",
            health,
            status=health.status.name,
            reason=health.reason.name,
            steps=len(steps_s),
            step_mean_ms=f"{1e3 * sum(steps_s) / max(1, len(steps_s)):.2f}",
            step_max_ms=f"{1e3 * max(steps_s, default=0):.2f}",
        )

    def _of_input(self, kind: type, feed: Feed, elapsed_s: float) -> DiagnosticStatus:
        inlets, now_ns = self._inlets[kind], self._stage.now_ns
        count, self._counted[kind] = feed.received - self._counted[kind], feed.received
        health = feed.health(now_ns) if feed.required else Health()
        obstacle = next(filter(None, (inlet.obstacle() for inlet in inlets)), None)
        if (
            trouble := Health(Status.OK, Reason.NO_INPUT, obstacle)
            if obstacle
            else feed.trouble(now_ns)
        ):
            health = trouble._replace(status=health.status)
        if health.reason is not Reason.NONE and health.text != self._stage.health().text:
            self._warn((kind, health.reason), health.text)
        silent_ns = feed.silent_ns(now_ns)
        return self._status(
            inlets[0].topic,
            health,
            rate_hz=f"{count / elapsed_s:.1f}",
            age_s="nan" if silent_ns is None else f"{to_s(silent_ns):.2f}",
            received=feed.received,
            lost=sum(inlet.lost for inlet in inlets),
            skipped=feed.skipped,
            dropped=feed.dropped,
            zero_stamps=feed.restamped,
            last_drop=feed.problem or "",
        )

    def _status(self, name: str, health: Health, **values: object) -> DiagnosticStatus:
        if health.reason in (Reason.NONE, Reason.SWITCHED_OFF):
            level = DiagnosticStatus.OK
        else:
            level = (
                DiagnosticStatus.ERROR if health.status is Status.STALE else DiagnosticStatus.WARN
            )
        node = f"{self._node.get_namespace().rstrip('/')}/{self._node.get_name()}"
        return DiagnosticStatus(
            level=level,
            name=f"{node[1:]}: {name}",
            message=health.text or "OK",
            hardware_id=node,
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )

    def _warn(self, cause: object, text: str) -> None:
        """Each cause is throttled by itself, and none is raised before input had time to come."""
        now_s = time.monotonic()
        due_s = self._warned_s.get(cause, self._started_s + self._stage.settings.timeout_s)
        if now_s >= due_s:
            self._warned_s[cause] = now_s + _WARNING_PERIOD_S
            self._node.get_logger().warning(text)
