"""`anticipation segment`: each frame's activity, as it was known when that frame arrived."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from anticipation_ros.cli.options import add_shared, print_json, with_bags_inside
from anticipation_ros.core.clock import Pace, to_s
from anticipation_ros.core.errors import InputError
from anticipation_ros.core.parts import Segmenter
from anticipation_ros.core.vocabulary import UNKNOWN
from anticipation_ros.io.model_folder import ModelFolder
from anticipation_ros.models.common.progress import progress


class _Labels(NamedTuple):
    stamps_ns: list[int]
    labels: list[str]
    faults: int
    first_fault: str


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_shared(parser, "model")
    parser.add_argument(
        "inputs",
        metavar="INPUT",
        type=Path,
        nargs="+",
        help="a video, a bag, a folder of bags, or a .npy array of features",
    )
    add_shared(parser, "--fps", "--remap", "--seed", "--device", "--json")


def run(arguments: argparse.Namespace) -> int:
    from anticipation_ros.io.sources import open_recording

    folder = ModelFolder.open(arguments.model)
    segmenter = folder.segmenter(arguments.device)
    if segmenter is None:
        raise InputError(f"the model {folder.path} has no segmenter")
    for path in with_bags_inside(arguments.inputs):
        recording = open_recording(
            path, arguments.fps, feature_size=segmenter.feature_size, remap=arguments.remap
        )
        frames = recording.stream(segmenter.source)
        found = _label(segmenter, progress(frames() if frames else (), path.name))
        if not found.labels:
            raise InputError(f"{path} holds no {segmenter.source}, which {folder.path} reads")
        if found.faults == len(found.labels):
            raise InputError(f"{path}: {found.first_fault}")
        if found.faults:
            note = (
                f"{found.faults} frames of {path} were skipped; the first since {found.first_fault}"
            )
            print(f"Note: {note}.", file=sys.stderr)
        times_s = [to_s(stamp_ns - recording.origin_ns) for stamp_ns in found.stamps_ns]
        # A bag's labels may have a rate of their own, which is not that of its frames.
        own_fps = None if path.is_dir() or recording.origin_ns else recording.fps
        fps = own_fps or _rate_hz(times_s) or segmenter.rate_hz
        if arguments.json:
            print_json({"input": str(path), "fps": fps, "labels": found.labels, "times_s": times_s})
        else:
            _print(path, found.labels, [*times_s, times_s[-1] + 1 / fps])
    return 0


def _label(segmenter: Segmenter, frames: Iterable[Any]) -> _Labels:
    """A frame that is faulty, or that the segmenter's rate leaves out, keeps the last label."""
    session, pace = segmenter.start(), Pace(segmenter.rate_hz)
    stamps_ns, labels = [], []
    label, faults, first_fault = UNKNOWN, 0, ""
    for frame in frames:
        if pace.due(frame.stamp_ns):
            try:
                label = session.push(frame).activity
                pace.admits(frame.stamp_ns)
            except InputError as error:
                faults, first_fault = faults + 1, first_fault or str(error)
        stamps_ns.append(frame.stamp_ns)
        labels.append(label)
    return _Labels(stamps_ns, labels, faults, first_fault)


def _rate_hz(times_s: list[float]) -> float | None:
    steps_s = np.diff(np.unique(times_s))
    return round(1 / float(np.median(steps_s)), 3) if steps_s.size else None


def _print(path: Path, labels: list[str], edges_s: list[float]) -> None:
    print(f"{path}: {len(labels)} frames")
    start = 0
    for label, frames in groupby(labels):
        end = start + sum(1 for _ in frames)
        print(f"  {edges_s[start]:8.2f} to {edges_s[end]:8.2f} s  {label}")
        start = end
    if set(labels) == {UNKNOWN}:
        print("  This is unlike the segmenter's training data: train one on recordings like it.")
