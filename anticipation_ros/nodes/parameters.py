"""Declares a node's parameters from its settings, and reads them back."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.exceptions import ParameterException
from rclpy.node import Node

from anticipation_ros.core.errors import InputError, suggestion
from anticipation_ros.core.parts import DEVICES
from anticipation_ros.core.settings import Settings, setting


@dataclass(frozen=True)
class NodeSettings(Settings):
    model: str = setting(
        "", "A model folder, `kitchen` or `shipped`. Empty: the command's default."
    )
    device: str = setting("auto", "Where the model runs.", choices=DEVICES)
    autostart: bool = setting(True, "False: wait for a lifecycle manager.")


def declare(node: Node, kind: type[Settings]) -> None:
    for name, default, about in kind.described():
        # Dynamic typing lets 1 stand for 1.0. The settings check the type themselves.
        descriptor = ParameterDescriptor(description=about.description, dynamic_typing=True)
        if about.choices:
            descriptor.additional_constraints = f"One of: {', '.join(about.choices)}"
        if about.bounds and isinstance(default, float):
            low, high = map(float, about.bounds)
            descriptor.floating_point_range = [FloatingPointRange(from_value=low, to_value=high)]
        elif about.bounds:
            low, high = map(int, about.bounds)
            descriptor.integer_range = [IntegerRange(from_value=low, to_value=high, step=1)]
        try:
            node.declare_parameter(name, default, descriptor)
        except ParameterException as error:
            raise InputError(error.args[0].split("Reason: ")[-1]) from None


def warn_of_slips(node: Node) -> None:
    """ROS passes over a misspelt parameter in silence."""
    declared = node.get_parameters_by_prefix("")
    for name in node._parameter_overrides:  # rclpy has no public way to these.
        # A section for all nodes may hold others' parameters, and QoS is declared on activation.
        plain = name not in declared and "." not in name
        if plain and (hint := suggestion(name, declared, least_likeness=0.8)):
            node.get_logger().warning(f"the parameter {name} is not used{hint}")


@contextmanager
def checking_qos(topic: str) -> Iterator[None]:
    """rclpy reads `qos_overrides` as it opens a topic, and raises plain errors for a bad one."""
    try:
        yield
    except (ParameterException, RuntimeError) as error:
        cause = str(error.args[0]).split(", at ")[0]
        raise InputError(f"{topic} cannot be opened with its qos_overrides: {cause}") from None


def read[S: Settings](node: Node, kind: type[S], **changes: Any) -> S:
    """Return the node's settings of one kind, as they would be with some parameters changed."""
    names = [name for name, _, _ in kind.described()]
    return kind(**{name: changes.get(name, node.get_parameter(name).value) for name in names})
