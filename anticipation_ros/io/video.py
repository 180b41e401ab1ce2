"""Video files, read frame by frame."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from anticipation_ros.core.arrays import Pixels
from anticipation_ros.core.clock import NS_PER_S, to_ns
from anticipation_ros.core.errors import UnreadableError
from anticipation_ros.core.limits import MAX_PIXELS
from anticipation_ros.core.observations import Image

if TYPE_CHECKING:
    from av.container import InputContainer
    from av.video.frame import VideoFrame
    from av.video.stream import VideoStream

VIDEO_SUFFIXES = (".mp4", ".avi", ".mkv", ".mov", ".webm", ".m4v", ".mpg", ".mpeg")


class VideoInfo(NamedTuple):
    fps: float  # The mean, if the rate varies.
    duration_s: float | None  # None: the file does not say.


def video_info(path: Path) -> VideoInfo:
    with _opened(path) as (container, stream):
        if stream.duration and stream.time_base:
            duration_s = float(stream.duration * stream.time_base)
        else:
            duration_s = (container.duration or 0) / 1e6
        return VideoInfo(_rate(stream), duration_s or None)


def read_video(path: str | Path) -> Iterator[Image]:
    """Yield the frames upright, each stamped with its time since the first."""
    with _opened(Path(path)) as (container, stream):
        first_pts, stamp_ns, period_ns = None, None, to_ns(1 / _rate(stream))
        # AVI holds no times of display, so frames that it stores out of order are counted.
        timed = container.format.name != "avi" or not stream.codec_context.has_b_frames
        matrix = None
        for frame in container.decode(stream):
            matrix = matrix or _display_matrix(frame)
            due_ns = 0 if stamp_ns is None else stamp_ns + period_ns
            if timed and frame.pts is not None and frame.time_base:
                first_pts = frame.pts if first_pts is None else first_pts
                shown_ns = round((frame.pts - first_pts) * frame.time_base * NS_PER_S)
                if stamp_ns is None or shown_ns > stamp_ns:
                    due_ns = shown_ns
            stamp_ns = due_ns
            rgb = np.asarray(frame.to_ndarray(format="rgb24"), np.uint8)
            yield Image.from_rgb(stamp_ns, _as_displayed(rgb, matrix))


def _display_matrix(frame: VideoFrame) -> tuple[int, ...]:
    """Return a, b, c and d, by which FFmpeg shows the pixel (x, y) at (ax + cy, bx + dy)."""
    if (side_data := frame.side_data.get("DISPLAYMATRIX")) is None:
        return 1, 0, 0, 1
    a, b, _, c, d = struct.unpack_from("5i", bytes(side_data))
    return a, b, c, d


def _as_displayed(rgb: Pixels, matrix: tuple[int, ...]) -> Pixels:
    """An angle alone cannot tell a turn from a mirror image."""
    across, b, c, down = matrix
    if abs(b) > abs(across):
        rgb, across, down = rgb.swapaxes(0, 1), c, b
    return rgb[:: -1 if down < 0 else 1, :: -1 if across < 0 else 1]


def _rate(stream: VideoStream) -> float:
    return float(stream.average_rate or stream.guessed_rate or 25)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[InputContainer, VideoStream]]:
    import av

    # An open file, since FFmpeg would take a name with a colon for a network address.
    with path.open("rb") as file:
        try:
            with av.open(file, "r", options={"protocol_whitelist": "none"}) as container:
                if not container.streams.video:
                    raise UnreadableError(f"{path} holds no video")
                stream = container.streams.video[0]
                if stream.codec_context.width * stream.codec_context.height > MAX_PIXELS:
                    raise UnreadableError(f"{path} has frames of more than {MAX_PIXELS} pixels")
                yield container, stream
        except av.FFmpegError as error:
            raise UnreadableError(f"{path} cannot be read as a video: {error.strerror}") from None
