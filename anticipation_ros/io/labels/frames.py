"""Label files of one label a frame: one a line, or all on one line, as MS-TCN writes them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from anticipation_ros.core.errors import InputError
from anticipation_ros.io.labels.kinds import TABLE, seeming
from anticipation_ros.io.labels.reading import Reading
from anticipation_ros.io.labels.rows import Row
from anticipation_ros.io.labels.table import COLUMNS
from anticipation_ros.io.tables import Place, find_columns, parse_seconds

_PADDING = ' \t\xa0,;"'
# A separator, or a time among words.
_TABULAR = re.compile(r"[,;|\t]|(^| )\d[\d.:]* +\d[\d.:]* ")
_NAME = re.compile(r"[\w-]+|[^\W\d_]+( [^\W_]+){1,2}")
# An activity outlasts a frame, so labels of frames repeat. Those of any other list do not.
_LEAST_MEAN_FRAMES = 1.5
_FEWEST_ON_A_LINE = 8  # Fewer words are one name.


class _Run(NamedTuple):
    line: int
    label: str  # Empty: blank lines.
    frames: int


def frame_rows(path: Path, lines: Sequence[str], reading: Reading) -> list[Row] | None:
    """Return a row for each run of equal labels, or None if the file is a table."""
    runs = _runs(lines)
    if (along := _along_one_line(runs)) is not None:
        runs = along
    else:
        named = [run for run in runs if run.label]
        if any(_TABULAR.search(run.label) for run in named[1:] or named):  # Or it is a title.
            return None
        while len(named) > 1 and _is_heading(named):
            runs = runs[runs.index(named.pop(0)) + 1 :]
            runs = runs[1:] if runs[0][1:] == ("", 1) else runs  # One blank line sets it off.
    if not (named := [run for run in runs if run.label]):
        return []
    _check_plain(path, lines, named)
    fps = reading.rate(path, "has one label a frame")
    rows, frame, name = [], 0, path.stem
    for line, label, frames in runs:
        start_s, frame = frame / fps, frame + frames
        if label:
            rows.append(Row(Place(path, line), name, start_s, frame / fps, label, fps=fps))
    if blank := sum(run.frames for run in runs if not run.label):
        reading.notes.append(f"{blank} blank lines of {path} count as frames with no activity")
    return rows


def _runs(lines: Sequence[str]) -> list[_Run]:
    """Comments take no time, and nor do the blank lines at the end."""
    runs: list[_Run] = []
    number = 1
    for line, same in groupby(lines):
        count, label = len(list(same)), line.strip(_PADDING)
        label = label if "\t" in label else " ".join(label.split())
        if runs and runs[-1].label == label:
            runs[-1] = runs[-1]._replace(frames=runs[-1].frames + count)
        elif not label.startswith("#"):
            runs.append(_Run(number, label, count))
        number += count
    return runs[:-1] if runs and not runs[-1].label else runs


def _along_one_line(runs: Sequence[_Run]) -> list[_Run] | None:
    """Split the file's last line, if it is many labels with no more than titles above it."""
    named = [run for run in runs if run.label]
    if not 0 < len(named) <= 3 or any(run.frames > 1 for run in named):
        return None
    *titles, last = (run.label for run in named)
    labels = re.split(r"[\s,;]+", last)
    # A short table's last row may repeat itself too, but it mixes times and words.
    if len({parse_seconds(label) is None for label in set(labels)}) > 1:
        return None
    found = [_Run(named[-1].line, label, len(list(same))) for label, same in groupby(labels)]
    if len(labels) < max(_FEWEST_ON_A_LINE, _LEAST_MEAN_FRAMES * len(found)):
        return None
    return found if all(len(title) < 80 for title in titles) else None


def _is_heading(runs: Sequence[_Run]) -> bool:
    """A single first line that is a column's name, or has words where the labels have none."""
    (_, first, count), *rest = runs
    if count > 1 or any(label == first for _, label, _ in rest):
        return False
    if "activity" in find_columns([first], COLUMNS) or _TABULAR.search(first):
        return True
    lasting = [label for _, label, frames in rest if frames > 1]
    return " " in first and bool(lasting) and not any(" " in label for label in lasting)


def _check_plain(path: Path, lines: Sequence[str], runs: Sequence[_Run]) -> None:
    if sum(run.frames for run in runs) >= _LEAST_MEAN_FRAMES * len(runs):
        kind = "numbers" if all(re.fullmatch(r"-?\d*\.\d+", run.label) for run in runs) else ""
    elif len(runs) <= 2 and all(_NAME.fullmatch(run.label) for run in runs):
        kind = ""  # Too short to tell.
    else:
        kind = seeming(lines) or "a list of steps or some other text"
    if kind:
        raise InputError(f"{path} seems to be {kind}, and not one label a frame: {TABLE}")
