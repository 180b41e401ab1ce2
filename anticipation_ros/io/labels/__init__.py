"""Label files: tables, annotation tools' exports, ranges of frames, or a label for each frame."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from pathlib import Path

from anticipation_ros.core.errors import InputError, suggestion
from anticipation_ros.core.timeline import Segment
from anticipation_ros.io.labels import boris, elan, frames, kinds, label_studio, ranges, table
from anticipation_ros.io.labels.choices import NO_CHOICES, Choices
from anticipation_ros.io.labels.reading import Reading
from anticipation_ros.io.labels.rows import Labelled, Row, assemble, sound
from anticipation_ros.io.labels.spelling import respelt
from anticipation_ros.io.labels.tiers import picked
from anticipation_ros.io.tables import read_lines, some

# Each returns None for a file that is not of its kind.
_READERS = (
    label_studio.json_rows,
    ranges.range_rows,
    frames.frame_rows,
    boris.boris_rows,
    elan.column_rows,
    table.headed_rows,
    table.headless_rows,
    elan.annotation_rows,
)


def read_label_file(
    path: str | Path,
    fps: float | None,
    known: Collection[str] = (),
    choices: Choices = NO_CHOICES,
    notes: list[str] | None = None,
) -> tuple[Segment, ...]:
    """Return one recording's activities, spelt as in `known` where they are among them."""
    found = read_labels([Path(path)], fps, known, choices=choices, notes=notes)
    if len(found) > 1:
        raise InputError(f"{path} labels {len(found)} recordings, where one is expected")
    if not found[0].recording.activities:
        raise InputError(f"{path} labels no activity")
    return found[0].recording.activities


def read_labels(
    paths: Iterable[Path],
    fps: float | None,
    known: Collection[str] = (),
    *,
    closed: bool = False,
    choices: Choices = NO_CHOICES,
    notes: list[str] | None = None,
) -> list[Labelled]:
    """Return the recordings that some files label. `closed` allows no activity outside `known`.

    What the user should hear is added to `notes`.
    """
    for column, _ in choices.columns:
        if column not in table.COLUMNS:
            hint = suggestion(column, table.COLUMNS) or f", which are {', '.join(table.COLUMNS)}"
            raise InputError(f"--column names {column!r}, which is none of our columns{hint}")
    reading = Reading(fps, choices, [] if notes is None else notes)
    rows = [row for path in paths for row in _rows(path, reading)]
    rows = sound(picked(rows, reading), reading)
    with reading.noting_faults():
        rows = respelt(rows, known, closed=closed)
    found = assemble(rows, reading)
    reading.raise_faults()
    if settled := reading.settled:
        place, longest_s = max(settled, key=lambda overlap: overlap[1])
        reading.notes.append(
            f"labels overlap in {len(settled)} place{'s' * (len(settled) > 1)}, by up to "
            f"{longest_s:g} s ({place}), and there the one that starts later counts"
        )
    if unchecked := sorted({row.recording for row in rows if row.by_model}):
        reading.notes.append(
            f"rows of {some(unchecked)} are still model-labelled, so they hold that model's "
            "mistakes: correct them, and then clear their labelled_by"
        )
    return found


def labelled_until_s(path: Path, fps: float, choices: Choices = NO_CHOICES) -> float:
    """Return when a file's last label ends at this rate, without judging the labels."""
    return max((row.end_s for row in _rows(path, Reading(fps, choices))), default=0.0)


def _rows(path: Path, reading: Reading) -> list[Row]:
    if path.is_dir():
        raise InputError(f"{path} is a folder, where a file of labels is expected")
    lines, faults = read_lines(path), len(reading.faults)
    kinds.refuse_markup(path, lines)
    for reader in _READERS:
        if (rows := reader(path, lines, reading)) is not None:
            if not rows and len(reading.faults) == faults:
                raise InputError(f"{path} holds no labels")
            return rows
    raise table.refusal(path, lines, reading)
