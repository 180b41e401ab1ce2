"""Every kind of label file is read as rows, which are checked and joined into recordings here."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from anticipation_ros.core.limits import MAX_NAME_LENGTH, MAX_RECORDING_S
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.timeline import Segment
from anticipation_ros.core.vocabulary import IDLE
from anticipation_ros.io.labels.choices import Choices
from anticipation_ros.io.labels.reading import Reading
from anticipation_ros.io.tables import Place, listing

HUMAN = "human"  # The entity of a sub-activity.
UNFINISHED = "unfinished"  # As a label, it marks its recording and takes no time.
# Two labels this close are taken to meet: BORIS stops one 1 ms before it starts the next.
_SEAM_S = 0.005
_ENDINGS = re.compile(
    r"\.(mp4|avi|mkv|mov|webm|m4v|mpe?g|npy|txt|csv|tsv|eaf|db3|mcap)(\.zstd|\.labels)?$", re.I
)


class Row(NamedTuple):
    place: Place
    recording: str
    start_s: float
    end_s: float
    label: str
    entity: str = ""  # Empty: an activity. HUMAN: a sub-activity. Else an object's id.
    person: str = ""
    finished: bool | None = None  # None: not stated.
    fps: float | None = None  # Set if there was one label a frame.
    task: str = ""
    description: str = ""  # Of the activity.
    by_model: bool = False
    # What tells parallel labels apart, besides the person.
    tier: str = ""
    category: str = ""
    annotator: str = ""


class Labelled(NamedTuple):
    recording: Recording
    last: Row  # The row that ends last, to name if the recording turns out shorter.


def recording_name(text: str) -> str:
    """A recording may be named by its file, with any folder before it."""
    return _ENDINGS.sub("", re.split(r"[/\\]", text.rstrip("/\\"))[-1])


def sound(rows: Iterable[Row], reading: Reading) -> list[Row]:
    """Return the rows that have a name and possible times, and note the others as faults."""
    kept = []
    for row in rows:
        with reading.noting_faults():
            _check(row)
            kept.append(row)
    return kept


def assemble(rows: Iterable[Row], reading: Reading) -> list[Labelled]:
    by_recording = defaultdict(list)
    for row in rows:
        by_recording[row.recording].append(row)
    found = []
    for name in sorted(by_recording):
        with reading.noting_faults():
            found.append(_labelled(name, by_recording[name], reading))
    return found


def checked(recording: Recording, file: Path) -> Recording:
    """Hold labels that came from no file of rows to the same rules. A segment counts as a row."""
    levels = {"": recording.activities, HUMAN: recording.sub_activities}
    levels |= {f"object {name}": labels for name, labels in recording.affordances.items()}
    reading = Reading(choices=Choices(overlap_s=0.0))
    for entity, segments in levels.items():
        rows = [
            Row(Place(file, number), recording.name, s.start_s, s.end_s, s.activity, entity)
            for number, s in enumerate(segments, 1)
        ]
        levels[entity] = _segments(sound(rows, reading), reading)
    reading.raise_faults()
    activities, sub_activities, *affordances = levels.values()
    return replace(
        recording,
        activities=activities,
        sub_activities=sub_activities,
        affordances=dict(zip(recording.affordances, affordances, strict=True)),
    )


def _labelled(name: str, rows: Sequence[Row], reading: Reading) -> Labelled:
    person, task = _the_one(rows, "person"), _the_one(rows, "task")
    by_entity = defaultdict(list)
    for row in rows:
        if row.label.casefold() != UNFINISHED:
            by_entity[row.entity].append(row)
    levels = {entity: _segments(by_entity[entity], reading) for entity in sorted(by_entity)}
    if not any(levels.values()):
        raise rows[0].place.error(f"no label of {name} lasts any time")
    recording = Recording(
        name,
        person=person,
        task=task,
        descriptions={row.label: row.description for row in by_entity[""] if row.description},
        fps=rows[0].fps,
        finished=not any(r.finished is False or r.label.casefold() == UNFINISHED for r in rows),
        activities=levels.pop("", ()),
        sub_activities=levels.pop(HUMAN, ()),
        affordances=levels,
    )
    timed = (row for entity_rows in by_entity.values() for row in entity_rows)
    return Labelled(recording, max(timed, key=lambda row: row.end_s))


def _the_one(rows: Sequence[Row], column: str) -> str:
    """Return what a recording's rows say in a column, where some may say nothing."""
    named = [(getattr(row, column), row) for row in rows if getattr(row, column)]
    for value, row in named:
        if value != named[0][0]:
            cure = (
                f"pick one of {listing(dict(named))} with --tier"
                if column == "person"
                else f"pass --column {column}= to ignore that column"
            )
            raise row.place.error(
                f"{row.recording} is of {value[:80]!r} here and of {named[0][0][:80]!r} in row "
                f"{named[0][1].place.row}, but a recording follows one {column}: {cure}"
            )
    return named[0][0] if named else ""


def _check(row: Row) -> None:
    if not 0 < len(row.label) <= MAX_NAME_LENGTH:
        raise row.place.error(f"the activity needs a name of 1 to {MAX_NAME_LENGTH} characters")
    if row.end_s < row.start_s:
        raise row.place.error(
            f"{row.label!r} ends at {row.end_s:g} s, before its start at {row.start_s:g} s"
        )
    if not (row.start_s >= 0 and row.end_s <= MAX_RECORDING_S):
        raise row.place.error(
            f"{row.label!r} lasts from {row.start_s:g} to {row.end_s:g} s, but times count from "
            f"the recording's start and are at most {MAX_RECORDING_S:.0f} s"
        )


class _Piece(NamedTuple):
    row: Row
    start_s: float
    end_s: float


def _segments(rows: Sequence[Row], reading: Reading) -> tuple[Segment, ...]:
    """Order one entity's rows, join equal neighbours, and make the gaps in activities idle."""
    pieces: list[_Piece] = []
    for row in sorted(rows, key=lambda row: (row.start_s, -row.end_s)):
        with reading.noting_faults():
            _lay(row, pieces, reading)
    spans: list[tuple[str, float, float]] = []

    def add(label: str, start_s: float, end_s: float) -> None:
        if spans and spans[-1][0] == label and spans[-1][2] == start_s:
            start_s = spans.pop()[1]
        spans.append((label, start_s, end_s))

    reached_s = 0.0
    for row, start_s, end_s in pieces:
        if start_s > reached_s and not row.entity:
            add(IDLE, reached_s, start_s)
        add(row.label, start_s, reached_s := end_s)
    return tuple(Segment(label, start_s, end_s - start_s) for label, start_s, end_s in spans)


def _lay(row: Row, pieces: list[_Piece], reading: Reading) -> None:
    """Lay a row over those that started before it: while two overlap, the later one counts."""
    first = len(pieces)
    while first and pieces[first - 1].end_s > row.start_s + _SEAM_S:
        first -= 1
    reached_s = pieces[first - 1].end_s if first else 0.0
    start_s = row.start_s if row.start_s > reached_s + _SEAM_S else reached_s
    if row.end_s <= max(start_s, row.start_s):
        return
    before, after, settled = [], [], []
    for piece in pieces[first:]:
        shared_s = round(min(piece.end_s, row.end_s) - max(piece.start_s, start_s), 6)
        hidden = piece.row.start_s >= start_s and piece.row.end_s <= row.end_s
        if shared_s > max(_SEAM_S, reading.choices.overlap_s) or hidden:
            raise row.place.error(
                _overlap(
                    row, piece.row, shared_s, curable=not hidden and reading.choices.overlap_s > 0
                )
            )
        if shared_s > _SEAM_S:
            settled.append((row.place, shared_s))
        if piece.start_s < start_s:
            before.append(piece._replace(end_s=start_s))
        if piece.end_s > row.end_s:
            after.append(piece._replace(start_s=max(piece.start_s, row.end_s)))
    pieces[first:] = [*before, _Piece(row, start_s, row.end_s), *after]
    reading.settled += settled


def _overlap(row: Row, before: Row, shared_s: float, *, curable: bool) -> str:
    file, number, unit = before.place
    elsewhere = "" if file == row.place.file else f" of {file}"
    cure = f" (--overlap {math.ceil(10 * shared_s) / 10:g} would let the later one count)"
    return (
        f"{row.label!r} starts at {row.start_s:g} s and overlaps {before.label!r} in {unit} "
        f"{number}{elsewhere}, which ends at {before.end_s:g} s{cure * curable}"
    )
