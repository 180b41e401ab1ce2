"""How each library wants a message and its arrays built."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from anticipation_ros.core.arrays import Floats, Pixels


class Dialect(NamedTuple):
    message: Callable[[str], Callable[..., Any]]  # From a type's full name to its constructor.
    floats: Callable[[Floats], Any]  # For a float32[] field. A grid comes with two dimensions.
    triple: Callable[[Any], Any]  # For a float32[3] field.
    octets: Callable[[Pixels], Any]  # For a uint8[] field.


JSON = Dialect(
    message=lambda _: dict,
    floats=lambda array: array.astype(float).round(7).tolist(),
    triple=list,
    octets=lambda array: array.tolist(),
)


def typestore_dialect(typestore: Any) -> Dialect:
    """The dialect of the `rosbags` library, for a type store that knows our messages."""
    return Dialect(
        message=typestore.types.__getitem__,
        floats=lambda array: np.asarray(array, np.float32).ravel(),
        triple=lambda values: np.array(values, np.float32),
        octets=np.asarray,
    )
