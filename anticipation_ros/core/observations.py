"""What a camera, a network or an operator sends in."""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from anticipation_ros.core.arrays import Floats, Pixels, freeze
from anticipation_ros.core.errors import InputError
from anticipation_ros.core.limits import MAX_FEATURES

COMPRESSED = "compressed"


@dataclass(frozen=True, eq=False)
class Image:
    """A camera frame as it was sent. It is decoded, and so checked, only if it is used."""

    stamp_ns: int
    encoding: str  # As in sensor_msgs/Image, or COMPRESSED for the bytes of a JPEG or PNG file.
    data: Pixels  # (bytes,)
    width: int = 0
    height: int = 0
    step: int = 0
    is_bigendian: bool = False
    codec: str = ""  # FFmpeg's name, if the COMPRESSED bytes are a packet of video.

    @classmethod
    def from_rgb(cls, stamp_ns: int, rgb: Pixels) -> Image:
        if rgb.ndim != 3 or rgb.shape[2] != 3 or rgb.dtype != np.uint8:
            raise InputError(
                f"an image should be height x width x 3 of uint8, but is {rgb.shape} of {rgb.dtype}"
            )
        height, width, _ = rgb.shape
        return cls(
            stamp_ns, "rgb8", np.ascontiguousarray(rgb).reshape(-1), width, height, 3 * width
        )


@dataclass(frozen=True, eq=False)
class Features:
    """A frame described by the user's own network."""

    stamp_ns: int
    vector: Floats  # (size,)

    def __post_init__(self) -> None:
        if len(self.vector) > MAX_FEATURES:
            raise InputError(
                f"there are {len(self.vector)} features, and the limit is {MAX_FEATURES}"
            )
        if not np.isfinite(freeze(self, "vector", None)).all():
            raise InputError("the features hold NaN or infinity")


class EventKind(IntEnum):
    """The constants of ActivityEvent.msg."""

    STARTED = 0
    DONE = 1
    RESET = 2
    TASK = 3
    RETRACT = 4


class Event(NamedTuple):
    stamp_ns: int
    kind: EventKind
    activity: str = ""
