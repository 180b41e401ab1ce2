"""CAD-120's labels (Koppula, Gupta and Saxena 2013) with its box tracks (Zhuo et al. 2019)."""

from __future__ import annotations

import csv
import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from anticipation_ros.core.clock import NS_PER_S, to_ns
from anticipation_ros.core.errors import InputError
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.scene import Human, Objects, Scene
from anticipation_ros.core.timeline import Segment
from anticipation_ros.io.labels import read_labels

FPS = 30.0
# The middle of the head's box and of its upper edge, then the middles of the hands' boxes.
KEYPOINTS = ("head", "head_top", "right_hand", "left_hand")
_BODY_TRACKS = ("head_1", "hand_1", "hand_2")  # hand_1 is mostly the right hand.
_ORIGIN_NS = NS_PER_S  # In ROS, a stamp of zero means that there is none.


def is_cad120(path: Path) -> bool:
    return (path / "annotations").is_dir() and (path / "folds").is_dir()


def read_subjects(path: Path) -> dict[str, str]:
    """Return each video's subject, in the order of the subjects' names."""
    if not is_cad120(path):
        raise InputError(f"{path} is no CAD-120 folder: it needs annotations/ and folds/")
    subjects = {}
    for file in sorted((path / "folds").glob("*.txt")):
        with reading(file):
            subjects.update(dict.fromkeys(file.read_text(encoding="utf-8").split(), file.stem))
    if not subjects:
        raise InputError(f"{path / 'folds'} lists no video")
    return subjects


def read_recordings(path: Path) -> list[Recording]:
    """Return the videos that have a subject. Their scenes hold every tracked object.

    A `labels.csv` in the folder gives steps and tasks to the videos that it lists.
    """
    subjects = read_subjects(path)
    labels: dict[str, list[tuple[float, float, list[str]]]] = defaultdict(list)
    for file in sorted(path.glob("annotations/*/*/labeling.txt")):
        with reading(file):
            for video, first, last, *names in _rows(file):
                labels[video].append(((int(first) - 1) / FPS, int(last) / FPS, names))
    tracks: dict[str, dict[str, int]] = defaultdict(dict)
    with reading(file := path / "tracks" / "object_map.csv"):
        for video, number, _, track, *_ in _rows(file)[1:]:
            tracks[video][track] = int(number)
    recordings = []
    for video, subject in subjects.items():
        boxes = path / "tracks" / "boxes" / f"{video}.csv"
        with reading(path / "annotations"):
            recordings.append(
                Recording(
                    video,
                    subject,
                    _ORIGIN_NS,
                    FPS,
                    sub_activities=_segments(labels[video], 0),
                    affordances={
                        track: _segments(labels[video], number)
                        for track, number in tracks[video].items()
                    },
                    scenes=partial(_read_scenes, boxes),
                    fingerprint=hashlib.sha256(boxes.read_bytes()).hexdigest(),
                )
            )
    return _with_steps(recordings, path / "labels.csv")


def _with_steps(recordings: list[Recording], file: Path) -> list[Recording]:
    if not file.is_file():
        return recordings
    # A spreadsheet takes the leading zero off a video's name.
    steps = {
        found.recording.name.lstrip("0"): found.recording for found in read_labels([file], FPS)
    }
    if unknown := steps.keys() - {recording.name.lstrip("0") for recording in recordings}:
        raise InputError(f"{file} labels {steps[min(unknown)].name}, which no subject has")
    return [
        replace(r, activities=own.activities, task=own.task, finished=own.finished)
        if (own := steps.get(r.name.lstrip("0")))
        else r
        for r in recordings
    ]


@contextmanager
def reading(file: Path) -> Iterator[None]:
    """Name the file that does not parse."""
    try:
        yield
    except (ValueError, LookupError, csv.Error) as error:
        raise InputError(f"{file} is not as CAD-120 has it: {error}") from None


def _rows(file: Path) -> list[list[str]]:
    return [row for row in csv.reader(file.read_text(encoding="utf-8").splitlines()) if row]


def _segments(rows: Sequence[tuple[float, float, list[str]]], column: int) -> tuple[Segment, ...]:
    segments, end_s = [], 0.0
    for start_s, stop_s, names in sorted(rows):
        start_s, end_s = max(start_s, end_s), stop_s  # Two labels may share a frame.
        segments.append(Segment(names[column], start_s, end_s - start_s))
    return tuple(segments)


def _read_scenes(file: Path) -> Iterator[Scene]:
    with reading(file):
        header, *rows = _rows(file)
        tracks = [column.removesuffix(".x") for column in header[1::4]]
        table = np.array(rows, dtype=np.float32).reshape(len(rows), len(header))
        boxes = table[:, 1:].reshape(len(rows), len(tracks), 4)  # x, y, width, height
        head, *hands = (tracks.index(track) for track in _BODY_TRACKS)
    seen = (boxes[..., 2:] > 0).all(axis=-1, keepdims=True)
    sizes = np.where(seen, boxes[..., 2:], 0)  # (frames, tracks, 2)
    centers = np.where(seen, boxes[..., :2] + sizes / 2, np.nan)
    points = centers[:, [head, head, *hands]]  # (frames, keypoints, 2)
    points[:, 1, 1] -= sizes[:, head, 1] / 2
    confidence = ~np.isnan(points[..., 0])
    things = [index for index, track in enumerate(tracks) if track not in _BODY_TRACKS]
    ids = tuple(tracks[index] for index in things)
    categories = tuple(track.rpartition("_")[0] for track in ids)
    centers, sizes, no_features = centers[:, things], sizes[:, things], np.zeros((len(ids), 0))
    for row, frame in enumerate(table[:, 0].tolist()):
        stamp_ns = _ORIGIN_NS + to_ns((frame - 1) / FPS)
        yield Scene(
            Human(stamp_ns, KEYPOINTS, points[row], confidence[row]),
            Objects(stamp_ns, ids, categories, centers[row], sizes[row], no_features),
        )
