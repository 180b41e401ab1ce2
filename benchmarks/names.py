"""Recognition by name on real video, beside eager float32 SigLIP 2 at 3 frames a second."""

from __future__ import annotations

import os
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

import cv2
import psutil
from bags import cost
from models import eager_siglip
from timing import Row, side_by_side
from topics import busy_cores

from anticipation_ros import api
from anticipation_ros.core import topics
from anticipation_ros.core.observations import Image
from anticipation_ros.io import messages
from anticipation_ros.io.video import read_video, video_info
from anticipation_ros.models.segmenter.images import decode_image
from anticipation_ros.simulation import kitchen

sys.path.append(str(Path(__file__).parents[1] / "test"))
from commands import cli_command
from live import live_graph, node_command

_PLAY_S, _EAGER_HZ, _CAMERA_HZ = 25, 3, 30


def run() -> Iterator[Row]:
    data = Path(os.environ.get("ANTICIPATION_DATA", ""), "gtea")
    if not (videos := sorted(data.glob("videos/*"))):
        print("ANTICIPATION_DATA names no folder with gtea/videos.", file=sys.stderr)
        return
    eager = eager_siglip("cpu")

    def beside_eager(work: str, cores: float, at_most: float | None = 0.25) -> Row:
        (eager_s,) = side_by_side(eager, repeats=5, turns=1)
        note = f"{cores:.2f} cores against {_EAGER_HZ * eager_s:.2f}"
        return Row(work, cores / (_EAGER_HZ * eager_s), "x", at_most, note=note)

    for some, at_most in ((videos[:1], None), (videos, 0.25)):
        length_s = sum(video_info(video).duration_s for video in some)
        seconds, megabytes = cost("segment", "kitchen", *some, "--device", "cpu")
        work = f"`segment` on {length_s:.0f} s of video, start-up included, in {megabytes:.0f} MB"
        yield beside_eager(work, seconds / length_s, at_most)

    frames = _until(read_video(videos[0]))
    with tempfile.TemporaryDirectory() as name:
        node = node_command("perception", model="kitchen", device="cpu")
        cores, _, ready_s = _load(Path(name), node, frames)
        yield beside_eager("The `perception` node on that video", cores)
        yield Row("From its start until it recognises", ready_s, "s")
        graph = cli_command("run", "--model", "kitchen", "--device", "cpu")
        cores, megabytes, _ = _load(Path(name), graph, _with_tracks(frames))
    yield Row("The whole graph on `kitchen`: 640x480 and tracks at 30 Hz", cores, "cores", 1)
    yield Row("Its peak of memory, in one process", megabytes, "MB", 1500)


def _until(values: Iterator[messages.Value], origin_ns: int = 0) -> list[messages.Value]:
    return list(takewhile(lambda value: value.stamp_ns - origin_ns < api.to_ns(_PLAY_S), values))


def _with_tracks(frames: list[Image]) -> list[messages.Value]:
    """The real video as a 640x480 camera, with a simulated tracker."""
    pictures = [cv2.resize(decode_image(frame), (640, 480)) for frame in frames]
    recording, count = kitchen.simulate(5, tracks_hz=_CAMERA_HZ), _PLAY_S * _CAMERA_HZ
    images = [
        Image.from_rgb(
            recording.origin_ns + api.to_ns(k / _CAMERA_HZ), pictures[k * len(pictures) // count]
        )
        for k in range(count)
    ]
    return _until(kitchen.inputs(replace(recording, images=images.__iter__)), recording.origin_ns)


def _load(folder: Path, command: list[str], values: list[messages.Value]) -> tuple[float, ...]:
    """Return the cores and the megabytes that it takes, and the seconds until it was ready."""
    with live_graph(folder) as graph:
        start_s, process = time.monotonic(), psutil.Process(graph.start(command).pid)
        histories = graph.listen(topics.OBSERVED_ACTIVITIES)
        graph.play(values, until=lambda: histories and histories[-1].accounts)
        ready_s = time.monotonic() - start_s
        cores = busy_cores(graph, process, values)
        status = Path(f"/proc/{process.pid}/status").read_text()
        return cores, int(status.split("VmHWM:")[1].split()[0]) / 1000, ready_s
