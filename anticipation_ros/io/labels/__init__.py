"""Label files: a table, a BORIS export, or one label a line for each frame."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from pathlib import Path

from anticipation_ros.core.errors import InputError
from anticipation_ros.core.timeline import Segment
from anticipation_ros.io.labels.choices import NO_CHOICES, Choices
from anticipation_ros.io.labels.frames import frame_rows
from anticipation_ros.io.labels.rows import Labelled, Row, assemble
from anticipation_ros.io.labels.spelling import respelt
from anticipation_ros.io.labels.table import table_rows
from anticipation_ros.io.tables import read_lines


def read_label_file(
    path: str | Path,
    fps: float | None,
    known: Collection[str] = (),
    choices: Choices = NO_CHOICES,
    notes: list[str] | None = None,
) -> tuple[Segment, ...]:
    """Return one recording's activities, spelt as in `known` where they are among them."""
    found = read_labels([Path(path)], fps, known)
    if len(found) > 1:
        raise InputError(f"{path} labels {len(found)} recordings, where one is expected")
    if not found[0].recording.activities:
        raise InputError(f"{path} labels no activity")
    return found[0].recording.activities


def read_labels(
    paths: Iterable[Path], fps: float | None, known: Collection[str] = (), *, closed: bool = False
) -> list[Labelled]:
    """Return the recordings that some files label. `closed` allows no activity outside `known`."""
    rows = [row for path in paths for row in _rows(path, fps)]
    return assemble(respelt(rows, known, closed=closed))


def _rows(path: Path, fps: float | None) -> list[Row]:
    if path.is_dir():
        raise InputError(f"{path} is a folder, where a file of labels is expected")
    lines = read_lines(path)
    rows = frame_rows(path, lines, fps)
    if not (rows := table_rows(path, lines, fps) if rows is None else rows):
        raise InputError(f"{path} holds no labels")
    return rows
