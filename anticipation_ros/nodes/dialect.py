"""How rclpy wants its messages built."""

from __future__ import annotations

from array import array
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

from anticipation_ros.core.errors import InputError
from anticipation_ros.io import messages


@cache
def message_class(type_name: str) -> Any:
    package, _, name = type_name.split("/")
    try:
        return getattr(import_module(f"{package}.msg"), name)
    except ModuleNotFoundError:
        raise InputError(
            f"{type_name} needs the ROS package {package}, which is not installed"
        ) from None


# rclpy takes an array.array whole, and anything else one checked element at a time.
RCLPY = messages.Dialect(
    message=message_class,
    floats=lambda values: array("f", np.asarray(values, np.float32).tobytes()),
    triple=lambda values: np.array(values, np.float32),
    octets=lambda values: array("B", values.tobytes()),
)


def to_message(value: messages.Value) -> Any:
    return messages.encode(value, RCLPY)
