"""Label files of one line a frame."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from anticipation_ros.core.errors import InputError
from anticipation_ros.io.labels.rows import Row
from anticipation_ros.io.labels.table import COLUMNS
from anticipation_ros.io.tables import Place, find_columns

_PADDING = ' \t\xa0,;"'
# A separator, or a time among words.
_TABULAR = re.compile(r"[,;|\t]|(^| )\d[\d.:]* +\d[\d.:]* ")


def frame_rows(path: Path, lines: Sequence[str], fps: float | None) -> list[Row] | None:
    """Return a row for each run of equal lines, or None if the file is a table."""
    runs: list[tuple[int, str, int]] = []  # Each has its first line's number, a label and a count.
    number = 1
    for line, run in groupby(lines):
        count = len(list(run))
        if (label := line.strip(_PADDING)) and not label.startswith("#"):
            if runs and _TABULAR.search(label):  # The first line may be a title.
                return None
            runs.append((number, " ".join(label.split()), count))
        number += count
    if len(runs) == 1 and _TABULAR.search(lines[runs[0][0] - 1].strip(_PADDING)):
        return None
    while len(runs) > 1 and _is_heading(runs):
        del runs[0]
    if not runs:
        return []
    if fps is None:
        raise InputError(f"{path} has one label a frame, but no frame rate: pass --fps")
    rows, frame, name = [], 0, path.stem
    for number, label, count in runs:
        start_s, frame = frame / fps, frame + count
        rows.append(Row(Place(path, number), name, start_s, frame / fps, label, fps=fps))
    return rows


def _is_heading(runs: Sequence[tuple[int, str, int]]) -> bool:
    """A single first line that is a column's name, or has words where the labels have none."""
    (_, first, count), *rest = runs
    if count > 1 or any(label == first for _, label, _ in rest):
        return False
    if "activity" in find_columns([first], COLUMNS) or _TABULAR.search(first):
        return True
    return " " in first and not any(" " in label for _, label, frames in rest if frames > 1)
