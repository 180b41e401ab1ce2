"""`anticipation convert`: one recording of a data set as a bag, labels included."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from anticipation_ros.cli.options import LABEL_OPTIONS, add_shared, label_choices, print_json
from anticipation_ros.core.errors import InputError, suggestion
from anticipation_ros.core.observations import COMPRESSED, Image

_JPEG_QUALITY = 95


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_shared(parser, "data")
    parser.add_argument("name", metavar="NAME", help="the recording's name")
    parser.add_argument("--out", type=Path, required=True, metavar="BAG", help="the bag to write")
    add_shared(parser, *LABEL_OPTIONS, "--split", "--fps", "--remap", "--force", "--json")


def run(arguments: argparse.Namespace) -> int:
    from anticipation_ros.io.bags import Bag, write_recording
    from anticipation_ros.io.bags.streams import holds_video
    from anticipation_ros.io.bags.writer import check_destination
    from anticipation_ros.io.datasets import load_dataset
    from anticipation_ros.io.labels.rows import recording_name

    data, out = arguments.data, arguments.out
    check_destination(out, replace=arguments.force)
    dataset = load_dataset(
        data,
        split=arguments.split,
        fps=arguments.fps,
        remap=arguments.remap,
        choices=label_choices(arguments),
    )
    for note in dataset.notes:
        print(f"Note: {note}.", file=sys.stderr)
    by_name = {recording.name: recording for recording in dataset.recordings}
    if (name := recording_name(arguments.name)) not in by_name:
        raise InputError(f"{data} has no recording {name!r}{suggestion(name, by_name)}")
    recording = by_name[name]
    if any(
        out.resolve() in (b.path.resolve(), b.files[0].resolve().parent)
        for b in (*dataset.bags.values(), *dataset.logs)
    ):
        raise InputError(f"{out} is one of the bags of {data}: choose another path")
    if arguments.split is None and not recording.features and any(data.glob("features/split*")):
        raise InputError(f"the features of {data} differ by split: pass --split")
    if recording.images and (name not in dataset.bags or holds_video(dataset.bags[name])):
        recording = replace(recording, images=partial(_as_jpeg, recording.images))

    messages = write_recording(recording, out, replace=arguments.force)
    topics = [channel.topic for channel in Bag(out).channels]
    if arguments.json:
        print_json({"bag": str(out), "messages": messages, "topics": topics})
    else:
        print(f"Wrote {out}: {messages} messages on {', '.join(topics)}.")
    return 0


def _as_jpeg(frames: Callable[[], Iterator[Image]]) -> Iterator[Image]:
    """A video's frames would take gigabytes a minute if they were raw."""
    import cv2

    from anticipation_ros.models.segmenter.images import decode_image

    for frame in frames():
        bgr = cv2.cvtColor(decode_image(frame), cv2.COLOR_RGB2BGR)
        _, data = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])
        yield Image(frame.stamp_ns, COMPRESSED, np.asarray(data, np.uint8).ravel())
