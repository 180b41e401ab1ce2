"""The files that lie beside a data set's labels: the mapping, people, splits and decoded labels."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from anticipation_ros.core.errors import InputError, suggestion
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.timeline import Segment
from anticipation_ros.io.datasets.public import person_in, task_in
from anticipation_ros.io.labels import read_labels
from anticipation_ros.io.labels.rows import recording_name
from anticipation_ros.io.labels.spelling import MAPPING
from anticipation_ros.io.labels.table import COLUMNS, is_finished
from anticipation_ros.io.tables import Place, find_header, read_lines

PEOPLE = "people.csv"
_NO_LABELS = (MAPPING, PEOPLE, "readme.txt", "license.txt", "notes.txt")


def label_files(folder: Path) -> list[Path]:
    return sorted(
        file
        for file in folder.glob("[!.]*")  # macOS leaves a hidden twin of each file on other disks.
        if file.suffix.lower() in (".txt", ".csv", ".tsv", ".labels")
        and file.name.lower() not in _NO_LABELS
    )


def read_mapping(root: Path) -> tuple[str, ...]:
    """Return the activities of mapping.txt: one a line, after a number or not."""
    if not (root / MAPPING).is_file():
        return ()
    lines = (re.sub(r"^\d+[\s,;]+(?=\S)", "", line) for _, line in _entries(root / MAPPING))
    return tuple(dict.fromkeys(" ".join(line.split()) for line in lines))


def with_people(root: Path, recordings: Sequence[Recording]) -> list[Recording]:
    """Fill in people and tasks from people.csv, or else from the recordings' names."""
    by_name = {r.name.casefold(): r for r in recordings}
    if (file := root / PEOPLE).is_file():
        header = find_header(
            file,
            lines := read_lines(file),
            COLUMNS,
            lambda found: "recording" in found and not found.keys().isdisjoint({"person", "task"}),
        )
        if header is None:
            raise InputError(
                f"{file} has no header that names the columns recording and person or task"
            )
        rows = header.records(lines)
        spellings: dict[str, str] = {}
        tasks: dict[str, str] = {}
        listed = {recording_name(row.cells["recording"]).casefold(): row for row in rows}
        unlisted = [key for key in by_name if key not in listed]
        for key, row in listed.items():
            if old := by_name.get(key):
                person, task = (
                    row.cells.get("person") or old.person,
                    row.cells.get("task") or old.task,
                )
                by_name[key] = replace(
                    old,
                    person=spellings.setdefault(person.casefold(), person),
                    task=tasks.setdefault(task.casefold(), task),
                    finished=old.finished and is_finished(row) is not False,
                )
            elif unlisted:  # Otherwise the labels are just a part of the data set.
                raise row.place.error(f"there are no labels of {key!r}{suggestion(key, unlisted)}")
    return [
        replace(r, person=r.person or person_in(r.name), task=r.task or task_in(r.name))
        for r in by_name.values()
    ]


def split_numbers(root: Path) -> tuple[int, ...]:
    names = (re.fullmatch(r"test\.split(\d+)\.bundle", f.name) for f in root.glob("splits/*"))
    return tuple(sorted(int(name[1]) for name in names if name))


def read_split(root: Path, split: int, names: Collection[str]) -> tuple[list[str], list[str]]:
    """Return the names of a split's training and test recordings."""
    test = _bundle(root / "splits" / f"test.split{split}.bundle", names)
    if not (file := root / "splits" / f"train.split{split}.bundle").is_file():
        return [name for name in names if name not in test], list(test)
    train = _bundle(file, names)
    if both := [name for name in train if name in test]:
        raise train[both[0]].error(f"{both[0]} is also a test recording of split {split}")
    return list(train), list(test)


def read_decoded(folder: Path, fps: float | None) -> dict[str, tuple[Segment, ...]]:
    found = read_labels(label_files(folder), fps, read_mapping(folder.parents[2]))
    return {labelled.recording.name: labelled.recording.activities for labelled in found}


def with_recognised(
    root: Path, recordings: Iterable[Recording], split: int | None, fps: float | None
) -> list[Recording]:
    """Add what the other splits' recognisers, which had not seen a recording, made of it."""
    folders = [
        f for f in sorted(root.glob("decoded/split*/obs-*")) if f.parent.name != f"split{split}"
    ]
    cuts = [read_decoded(folder, fps) for folder in folders]
    return [
        replace(r, recognised=tuple(cut[r.name] for cut in cuts if r.name in cut))
        for r in recordings
    ]


def _bundle(file: Path, names: Collection[str]) -> dict[str, Place]:
    listed = {}
    for place, line in _entries(file):
        # Only the base name counts: the folders in published split files lead nowhere.
        if (name := recording_name(line)) not in names:
            raise place.error(f"there are no labels of {name}{suggestion(name, names)}")
        listed[name] = place
    if not listed:
        raise InputError(f"{file} lists no recording")
    return listed


def _entries(file: Path) -> Iterator[tuple[Place, str]]:
    for number, line in enumerate(read_lines(file), 1):
        if (line := line.strip()) and not line.startswith("#"):
            yield Place(file, number), line
