"""How a process of nodes starts and stops. It imports nothing heavy, so that it can act first."""

from __future__ import annotations

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from threading import Event

from anticipation_ros.core import ros_wheels
from anticipation_ros.core.errors import InputError
from anticipation_ros.models.common.threads import default_to_one_thread
from anticipation_ros.nodes.environment import middleware_fault

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def prepare(exit_code: int = 0) -> None:
    """Call before the heavy imports. Until `stop_requests`, a signal ends the process at once."""
    for number in _SIGNALS:
        signal.signal(number, lambda *_: os._exit(exit_code))
    default_to_one_thread()


def require_ros() -> None:
    """A pip install on a Python that has no rclpy gives everything but the nodes."""
    if not all(find_spec(name) for name in ("rclpy", "anticipation_ros.msg")):
        raise InputError(
            "this command needs ROS 2: source it and build the package with colcon, "
            f"or install the package with pip on {ros_wheels.NEED}"
        )


def load_ros() -> None:
    """Import rclpy, which fixes the middleware for good. On the wrong Python, this fails first."""
    if fault := middleware_fault():
        raise InputError(fault)
    import_module("rclpy")


@contextmanager
def stop_requests() -> Iterator[Event]:
    """Yield an event that SIGINT and SIGTERM set. Later ones are ignored, as the process ends."""
    stop = Event()
    for number in _SIGNALS:
        signal.signal(number, lambda *_: stop.set())
    try:
        yield stop
    finally:
        stop.set()
        # A terminal and a launch file may each pass on the same Ctrl-C.
        for number in _SIGNALS:
            signal.signal(number, signal.SIG_IGN)
