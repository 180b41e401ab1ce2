"""`anticipation segment`: each frame's activity, as it was known when that frame arrived."""

from __future__ import annotations

import argparse
import sys
from itertools import groupby
from pathlib import Path

import numpy as np

from anticipation_ros.cli.options import add_shared, print_json, with_bags_inside
from anticipation_ros.core.clock import to_s
from anticipation_ros.core.errors import InputError
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.timeline import Segment
from anticipation_ros.core.vocabulary import UNKNOWN, task_index
from anticipation_ros.io.atomic import check_free
from anticipation_ros.io.labels.writing import write_model_labels
from anticipation_ros.io.model_folder import ModelFolder
from anticipation_ros.models.common.progress import progress
from anticipation_ros.pipeline.labelling import label_frames


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_shared(parser, "model")
    parser.add_argument(
        "inputs",
        metavar="INPUT",
        type=Path,
        nargs="+",
        help="a video, a bag, a folder of bags, or a .npy array of features",
    )
    parser.add_argument(
        "--out",
        type=Path,
        metavar="CSV",
        help="also write a label table to correct and train on, which uses the whole recording",
    )
    add_shared(parser, "--task", "--fps", "--remap", "--seed", "--device", "--force", "--json")


def run(arguments: argparse.Namespace) -> int:
    from anticipation_ros.io.sources import open_recording

    folder = ModelFolder.open(arguments.model)
    segmenter = folder.segmenter(arguments.device)
    if segmenter is None:
        raise InputError(f"the model {folder.path} has no segmenter")
    course, task, labelled = folder.course(folder.forecaster("cpu")), arguments.task, []
    if task is not None:
        task_index(course.tasks if course else (), task)
    if arguments.out:
        if arguments.out.is_dir():
            raise InputError(f"{arguments.out} is a folder, and --out names a file")
        check_free(arguments.out, replace=arguments.force)
    for path in with_bags_inside(arguments.inputs):
        recording = open_recording(
            path, arguments.fps, feature_size=segmenter.feature_size, remap=arguments.remap
        )
        frames = recording.stream(segmenter.source)
        if frames and (problem := segmenter.pending(wait=True)):
            raise InputError(problem)
        found = label_frames(
            segmenter, course, progress(frames() if frames else (), path.name), task
        )
        if not found.online:
            raise InputError(f"{path} holds no {segmenter.source}, which {folder.path} reads")
        if found.faults >= len(found.online):
            raise InputError(f"{path}: {found.fault}")
        if found.faults:
            note = f"{found.faults} frames of {path} were skipped; the last since {found.fault}"
            print(f"Note: {note}.", file=sys.stderr)
        times_s = [to_s(stamp_ns - recording.origin_ns) for stamp_ns in found.stamps_ns]
        # A bag's labels may have a rate of their own, which is not that of its frames.
        own_fps = None if path.is_dir() or recording.origin_ns else recording.fps
        fps = own_fps or _rate_hz(times_s) or segmenter.rate_hz
        edges_s = [*times_s, times_s[-1] + 1 / fps]
        tasks = dict(zip(found.last.tasks, found.last.task_probabilities, strict=False))
        if arguments.json:
            said = {"labels": found.online, "times_s": times_s, "task_probabilities": tasks}
            print_json({"input": str(path), "fps": fps, **said})
        else:
            print(f"{path}: {len(found.online)} frames")
            _print(_segments(found.online, edges_s), tasks, found.last.health.text)
        likeliest = max(tasks, key=tasks.__getitem__, default="")
        segments = _segments(found.revised, edges_s)
        labelled.append(Recording(recording.name, task=likeliest, activities=segments))
    if arguments.out:
        names = [recording.name.casefold() for recording in labelled]
        if len(set(names)) < len(names):
            raise InputError("two inputs have the same name, so one table cannot label both")
        write_model_labels(arguments.out, labelled, replace=arguments.force)
        print(f"Wrote {arguments.out}: correct it before you train on it.", file=sys.stderr)
    return 0


def _rate_hz(times_s: list[float]) -> float | None:
    steps_s = np.diff(np.unique(times_s))
    return round(1 / float(np.median(steps_s)), 3) if steps_s.size else None


def _segments(labels: list[str], edges_s: list[float]) -> tuple[Segment, ...]:
    segments, start = [], 0
    for label, frames in groupby(labels):
        end = start + sum(1 for _ in frames)
        start_s = max(0.0, edges_s[start])
        segments.append(Segment(label, start_s, max(0.0, edges_s[end] - start_s)))
        start = end
    return tuple(segments)


def _print(segments: tuple[Segment, ...], tasks: dict[str, float], reason: str) -> None:
    for segment in segments:
        print(f"  {segment.start_s:8.2f} to {segment.end_s:8.2f} s  {segment.activity}")
    if {segment.activity for segment in segments} == {UNKNOWN}:
        print(f"  This is unlike the segmenter's training data: {reason}")
    elif tasks:
        task = max(tasks, key=tasks.__getitem__)
        print(f"  The likeliest task at the end: {task} ({tasks[task]:.0%})")
