"""Label tables: a row for each stretch, in seconds or in frame numbers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import dropwhile
from pathlib import Path

from anticipation_ros.core.errors import InputError
from anticipation_ros.io.labels import boris
from anticipation_ros.io.labels.rows import HUMAN, UNFINISHED, Row, recording_name
from anticipation_ros.io.tables import (
    Place,
    Record,
    headed_records,
    opening_rows,
    parse_seconds,
    records,
    split_rows,
)

_IN_SECONDS = "(time)?(s|secs?|seconds|h?h?mmsss?)?"
_BARE = ("start", "end", "activity")
# Headings, without their spaces and punctuation.
COLUMNS = {
    "recording": ("recordings?(id|name)?", "(video|bag|file|clip)(id|name)?", "run|session"),
    "start": (f"(start|begin|onset|from){_IN_SECONDS}",),
    "end": (f"(end|stop|offset|to){_IN_SECONDS}",),
    "duration": (f"duration{_IN_SECONDS}",),
    "start_frame": ("(start|begin|first)frames?|framestart",),
    "end_frame": ("(end|stop|last)frames?|frame(end|stop)",),
    "activity": ("activit(y|ies)(name)?", "labels?", "actions?|behaviou?r", "step|class"),
    "entity": ("entity",),
    "person": ("person(id)?", "(participant|subject|operator)(id)?"),
    "task": ("tasks?(name)?", "recipe"),
    "description": ("descriptions?",),
    "finished": ("finished|completed?",),
    "unfinished": ("unfinished",),
}


def table_rows(path: Path, lines: Sequence[str], fps: float | None) -> list[Row]:
    if (exported := headed_records(path, lines, boris.COLUMNS, boris.suffices)) is not None:
        return boris.boris_rows(list(exported))
    headed = headed_records(path, lines, COLUMNS, _suffices)
    found = _headless(path, lines) if headed is None else list(headed)
    marks = [r for r in found if r.cells["activity"].casefold() == UNFINISHED]
    timed = [r for r in found if r.cells["activity"].casefold() != UNFINISHED]
    in_frames = bool(timed) and "start" not in timed[0].cells
    spans = _frame_spans(path, timed, fps) if in_frames else map(_span, timed)
    rows = [_row(record, *span) for record, span in zip(timed, spans, strict=True)]
    return rows + [_row(mark, 0.0, 0.0) for mark in marks]


def is_finished(record: Record) -> bool | None:
    return False if record.flag("unfinished") else record.flag("finished")


def _suffices(columns: Mapping[str, int]) -> bool:
    times = ({"start", "end"}, {"start", "duration"}, {"start_frame", "end_frame"})
    return "activity" in columns and any(pair <= columns.keys() for pair in times)


def _row(record: Record, start_s: float, end_s: float) -> Row:
    cells = record.cells
    name = recording_name(cells["recording"]) if "recording" in cells else record.place.file.stem
    if not name:
        raise record.place.error("the recording is not named")
    entity = cells.get("entity", "")
    return Row(
        record.place,
        name,
        start_s,
        end_s,
        cells["activity"],
        HUMAN if entity.casefold() == HUMAN else entity,
        cells.get("person", ""),
        is_finished(record),
        task=cells.get("task", ""),
        description=cells.get("description", ""),
    )


def _span(record: Record) -> tuple[float, float]:
    start_s = record.seconds("start")
    if "end" in record.cells:
        return start_s, record.seconds("end")
    return start_s, start_s + record.seconds("duration")


def _frame_spans(
    path: Path, found: Sequence[Record], fps: float | None
) -> Iterator[tuple[float, float]]:
    """Frames count from 1 and include the last, unless the table itself shows otherwise."""
    if fps is None:
        raise InputError(
            f"{path} counts in frames, but has no frame rate: pass --fps, "
            "or head it start,end,activity if its numbers are seconds"
        )
    numbers = [(_frame(r, "start_frame"), _frame(r, "end_frame")) for r in found]
    first = min(1, *(start for start, _ in numbers))
    inclusive = _meetings(found, numbers, 1) >= _meetings(found, numbers, 0)
    return (((start - first) / fps, (end + inclusive - first) / fps) for start, end in numbers)


def _frame(record: Record, column: str) -> float:
    number = parse_seconds(text := record.cells[column])
    if number is None or not number.is_integer() or ":" in text:
        raise record.place.error(f"{column} should be a frame's number, not {text[:40]!r}")
    return number


def _meetings(found: Sequence[Record], spans: Iterable[tuple[float, float]], step: int) -> int:
    """Count the rows that start `step` after the end of another."""
    keyed = [
        (record.cells.get("recording"), record.cells.get("entity"), start, end)
        for record, (start, end) in zip(found, spans, strict=True)
    ]
    ends = {(name, entity, end + step) for name, entity, start, end in keyed if end + step > start}
    return sum((name, entity, start) in ends for name, entity, start, _ in keyed)


def _headless(path: Path, lines: Sequence[str]) -> list[Record]:
    """Read `start, end, activity, ...` or `recording, start, end, activity, person`."""
    shapes = ((sep, _start_column(cells)) for sep, _, cells in opening_rows(path, lines))
    separator, offset = next((shape for shape in shapes if shape[1] is not None), (",", None))
    rows = list(dropwhile(lambda row: len(row[1]) < 3, split_rows(path, lines, separator)))
    if offset is None or _start_column(rows[0][1]) != offset:
        raise Place(path, rows[0][0] if rows else 1).error(
            "it is neither a header that names the columns start, end and activity, "
            "nor two times and an activity"
        )
    names = ("recording", *_BARE, "person") if offset else _BARE
    width = max(len(names), len(rows[0][1]))
    found = list(records(path, rows, {name: i for i, name in enumerate(names)}, width))
    if not _counts_frames(path, found):
        return found
    renamed = {"start": "start_frame", "end": "end_frame"}
    return [Record(r.place, {renamed.get(k, k): v for k, v in r.cells.items()}) for r in found]


def _counts_frames(path: Path, found: Sequence[Record]) -> bool:
    """With no header, frames are known by each row starting one after the last one's end."""
    timed = [r for r in found if r.cells["activity"].casefold() != UNFINISHED]
    spans = [_span(record) for record in timed]
    texts = [record.cells[column] for record in timed for column in ("start", "end")]
    if ":" in "".join(texts) or not all(time.is_integer() for span in spans for time in span):
        return False
    following = _meetings(timed, spans, 1) > _meetings(timed, spans, 0)
    like_labels_csv = "recording" in found[0].cells  # Which is in seconds.
    if not like_labels_csv and (following or [start for start, _ in spans] == [1]):
        return True
    if not following and (like_labels_csv or not all(map(str.isdigit, texts))):
        return False
    raise InputError(
        f"{path} has whole numbers that may be seconds or frames: add a header that calls "
        "their columns start and end, or start_frame and end_frame"
    )


def _start_column(cells: Sequence[str]) -> int | None:
    timed = [parse_seconds(cell) is not None for cell in cells[:4]]
    if timed[:3] == [True, True, False] and cells[2]:
        return 0
    return 1 if timed == [False, True, True, False] else None
