"""Starts nodes in this process and spins them."""

from __future__ import annotations

import gc
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from threading import Event
from typing import Any

import rclpy
from rclpy._rclpy_pybind11 import RCLInvalidROSArgsError, UnknownROSArgsError
from rclpy.context import Context
from rclpy.exceptions import NameValidationException, ParameterException
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions

from anticipation_ros.core.errors import InputError
from anticipation_ros.nodes.forecast import ForecastNode
from anticipation_ros.nodes.interaction import InteractionNode
from anticipation_ros.nodes.perception import PerceptionNode
from anticipation_ros.nodes.process import stop_requests

NODES = (PerceptionNode, InteractionNode, ForecastNode)


@contextmanager
def started(
    kinds: Iterable[Any], ros_arguments: Sequence[str], default_model: str = "", **overrides: Any
) -> Iterator[list[Any]]:
    """Yield started nodes. Overrides other than None win over the arguments' parameters.

    `default_model` is for a node that none of those gives a model. It is no parameter file, since
    one of the user's that leaves `model` empty would win over it.
    """
    context = Context()
    try:
        rclpy.init(
            args=list(ros_arguments),
            context=context,
            signal_handler_options=SignalHandlerOptions.NO,
        )
    except (RCLInvalidROSArgsError, UnknownROSArgsError, rclpy._rclpy_pybind11.RCLError) as error:
        cause = str(error).split(", at ")[0].strip()
        raise InputError(f"ROS refuses its arguments: {cause}") from None
    given = [Parameter(name, value=value) for name, value in overrides.items() if value is not None]
    with ExitStack() as stack:
        stack.callback(context.try_shutdown)
        nodes = []
        for kind in kinds:
            try:
                nodes.append(kind(context=context, parameter_overrides=given))
            except NameValidationException as error:
                raise InputError(" ".join(str(error).split()).rstrip("^ ")) from None
            except ParameterException as error:  # Of one that rclpy declares itself.
                raise InputError(error.args[0]) from None
            stack.callback(nodes[-1].destroy_node)
            if nodes[-1].has_parameter("model") and not nodes[-1].get_parameter("model").value:
                nodes[-1].set_parameters([Parameter("model", value=default_model)])
            nodes[-1].start()
        yield nodes


@contextmanager
def executing(*nodes: Node) -> Iterator[SingleThreadedExecutor]:
    executor = SingleThreadedExecutor(context=nodes[0].context)
    for node in nodes:
        executor.add_node(node)
    try:
        yield executor
    finally:
        executor.shutdown()


def spin(nodes: Sequence[Node]) -> None:
    """Spin until a signal. Each node has a thread, so a slow backbone holds up no other node."""
    # A full collection would walk every library and model, and hold a frame up by 15 ms or more.
    gc.collect()
    gc.freeze()
    with ThreadPoolExecutor(len(nodes)) as threads, stop_requests() as stop:
        workers = [threads.submit(_spin, node, stop) for node in nodes[1:]]
        _spin(nodes[0], stop)
        for worker in workers:
            worker.result()


def _spin(node: Node, stop: Event) -> None:
    try:
        with executing(node) as executor:
            while not stop.is_set():
                executor.spin_once(timeout_sec=0.2)
    finally:
        stop.set()
