"""Koppula's features of CAD-120's segments, joined for each entity as S-RNN joins them."""

from __future__ import annotations

from itertools import count, takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from anticipation_ros.core.arrays import Floats, Ints
from anticipation_ros.core.errors import InputError
from anticipation_ros.io.cad120 import read_subjects, reading
from anticipation_ros.models.common.progress import progress

SUB_ACTIVITIES = (
    *("reaching", "moving", "pouring", "eating", "drinking"),
    *("opening", "placing", "closing", "null", "cleaning"),
)
AFFORDANCES = (
    *("movable", "stationary", "reachable", "pourable", "pourto", "containable"),
    *("drinkable", "openable", "placeable", "closeable", "cleanable", "cleaner"),
)
# The widths of each entity's blocks: its own, from the last segment, and its edges.
HUMAN_BLOCKS = (630, 160, 400)  # The edges are summed over the objects.
OBJECT_BLOCKS = (180, 40, 200, 200, 400)  # To other objects, from them, and to the person.
_FOLDER = "features_cad120_ground_truth_segmentation/features_binary_svm_format"


class Segmented(NamedTuple):
    """One video, with a step for each segment and its objects in the order of their ids."""

    video: str
    subject: str
    task: str  # The high-level activity, such as having_meal. It is never an input.
    human: Floats  # (steps, 1190)
    objects: Floats  # (steps, objects, 1020)
    sub_activities: Ints  # (steps,)
    affordances: Ints  # (steps, objects)


def read_segmented(path: Path) -> list[Segmented]:
    videos, tasks = [], {}
    for file in path.glob("annotations/*/*/labeling.txt"):
        with reading(file):
            lines = file.read_text(encoding="utf-8").split()
        tasks.update({line.partition(",")[0]: file.parent.name for line in lines})
    for video, subject in progress(read_subjects(path).items(), "Reading segments"):
        # The data set's index files miss some segments, so the files are walked.
        names = (path / _FOLDER / f"{video}_{step}.txt" for step in count(1))
        steps = [_read_step(file) for file in takewhile(Path.is_file, names)]
        if not steps:
            raise InputError(f"{path / _FOLDER} holds no segment of the video {video}")
        with reading(path / _FOLDER / video):
            fields = map(np.stack, zip(*steps, strict=True))
            videos.append(Segmented(video, subject, tasks[video], *fields))
    return videos


def _read_step(file: Path) -> tuple[Floats, Floats, Ints, Ints]:
    with reading(file):
        header, *lines = (line.split() for line in file.read_text(encoding="utf-8").splitlines())
        n = int(header[0])
        human = [np.zeros(width, np.float32) for width in HUMAN_BLOCKS]
        objects = [np.zeros((n, width), np.float32) for width in OBJECT_BLOCKS]
        affordances = np.zeros(n, int)
        for line in lines[:n]:  # The lines are not in the order of the ids.
            affordances[int(line[1]) - 1] = _label(line[0], AFFORDANCES)
            objects[0][int(line[1]) - 1] = _values(line[2:])
        sub_activity = _label(lines[n][0], SUB_ACTIVITIES)
        human[0][:] = _values(lines[n][2:])
        for line in lines[n + 1 : n * n + 1]:
            objects[2][int(line[2]) - 1] += (edge := _values(line[4:]))
            objects[3][int(line[3]) - 1] += edge
        for line in lines[n * n + 1 : n * n + 1 + n]:
            objects[4][int(line[2]) - 1] = _values(line[3:])
        human[2] = objects[4].sum(axis=0)
    # The file of the pair (k - 1, k) describes segment k. The pair after it would leak the future.
    video, _, step = file.stem.rpartition("_")
    if step != "1":
        with reading(pair := file.with_name(f"{video}_{int(step) - 1}_{step}.txt")):
            _, *lines = (line.split() for line in pair.read_text(encoding="utf-8").splitlines())
            for line in lines[:n]:
                objects[1][int(line[2]) - 1] = _values(line[3:])
            human[1][:] = _values(lines[n][3:])
    return np.concatenate(human), np.hstack(objects), np.array(sub_activity), affordances


def _values(fields: list[str]) -> Floats:
    return np.array([field.partition(":")[2] for field in fields], dtype=np.float32)


def _label(field: str, names: tuple[str, ...]) -> int:
    if not 1 <= int(field) <= len(names):
        raise ValueError(f"there is no label {field}")
    return int(field) - 1
