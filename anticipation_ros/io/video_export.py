"""Writes stamped images as an MP4 of constant rate, so that its clock is theirs."""

from __future__ import annotations

import statistics
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np

from anticipation_ros.core.arrays import Pixels
from anticipation_ros.core.clock import NS_PER_S, to_s
from anticipation_ros.core.errors import InputError
from anticipation_ros.core.observations import Image
from anticipation_ros.models.segmenter.images import decode_image

MAX_FPS = 240
_MAX_DEFAULT_FPS = 30  # Enough to label by.
_SAMPLE = 16  # The images that the camera's rate is judged from.


class Exported(NamedTuple):
    fps: float
    frames: int
    origin_ns: int  # The stamp at the video's time 0.
    faulty: int  # Images that could not be decoded. The one before stands in for each.


def write_video(images: Iterable[Image], path: Path, fps: float | None) -> Exported:
    """Write images, in the order of their stamps, by default at about their own rate."""
    images = iter(images)
    opening = list(islice(images, _SAMPLE))
    if not opening:
        raise InputError("there are no images")
    intervals_s = [to_s(b.stamp_ns - a.stamp_ns) for a, b in pairwise(opening)]
    period_s = statistics.median(intervals_s or [1.0])
    rate = Fraction(fps or min(max(round(1 / period_s), 1), _MAX_DEFAULT_FPS))
    rate, origin_ns = rate.limit_denominator(1001), opening[0].stamp_ns
    if not 0 < rate <= MAX_FPS:
        raise InputError(f"the rate must be between 0.001 and {MAX_FPS} frames a second")

    frames = faulty = 0
    frame, fault = None, ""
    with path.open("wb") as file, av.open(file, "w", format="mp4") as container:
        # A key frame every second lets a labelling tool seek quickly.
        options = {"preset": "veryfast", "crf": "20", "g": str(max(1, round(rate)))}
        stream = container.add_stream("libx264", rate, options)
        codec = stream.codec_context
        for image, until in shown_until(chain(opening, images), float(rate), period_s):
            try:
                rgb = _even(decode_image(image))
            except InputError as error:
                faulty, fault = faulty + 1, str(error)
            else:
                if frame is None:
                    codec.height, codec.width, _ = rgb.shape
                frame = av.VideoFrame.from_ndarray(rgb, "rgb24")
                frame = frame.reformat(codec.width, codec.height, "yuv420p")
            while frame is not None and frames < until:
                frame.pts, frames = frames, frames + 1
                container.mux(stream.encode(frame))
        if frame is None:
            raise InputError(f"no image can be decoded: {fault}")
        container.mux(stream.encode())
    return Exported(float(rate), frames, origin_ns, faulty)


def shown_until(
    images: Iterable[Image], fps: float, period_s: float
) -> Iterator[tuple[Image, int]]:
    """Yield the images that the video shows, each with the number of the first frame after it.

    A frame shows the newest image of its time. One that is up to half a period late counts too, so
    that jitter neither drops nor doubles frames.
    """
    early_s = min(period_s, 1 / fps) / 2
    held, start, origin_ns = None, 0, 0
    for image in images:
        if held is None:
            origin_ns = image.stamp_ns
        first = int(np.ceil(((image.stamp_ns - origin_ns) / NS_PER_S - early_s) * fps))
        if held is not None and first > start:
            yield held, first
        held, start = image, first
    if held is not None:
        yield held, start + max(1, round(period_s * fps))


def _even(rgb: Pixels) -> Pixels:
    """H.264's usual colour format halves both sides."""
    height, width, _ = rgb.shape
    if height % 2 or width % 2:
        return np.pad(rgb, ((0, height % 2), (0, width % 2), (0, 0)), mode="edge")
    return np.ascontiguousarray(rgb)
