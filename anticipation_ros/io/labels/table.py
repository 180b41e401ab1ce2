"""Label tables: a row for each stretch, in seconds or in frame numbers."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import dropwhile
from pathlib import Path

from anticipation_ros.core.errors import InputError
from anticipation_ros.io.labels.kinds import TABLE, seeming
from anticipation_ros.io.labels.reading import Reading
from anticipation_ros.io.labels.rows import HUMAN, UNFINISHED, Row, recording_name
from anticipation_ros.io.tables import (
    Header,
    Place,
    Record,
    RowError,
    find_columns,
    find_header,
    from_text,
    heading_key,
    listing,
    opening_rows,
    parse_seconds,
    records,
    split_rows,
)

_IN_SECONDS = "(time(stamp)?)?(s|secs?|seconds|h?h?mmsss?|hhmmssms|ssmsec)?"
_IN_MS = "(time(stamp)?)?(ms|msecs?|milliseconds)"
_BARE = ("start", "end", "activity")
# Headings, without their spaces and punctuation.
COLUMNS = {
    "recording": ("recordings?(id|name)?", "(video|bag|file|clip)(id|name)?", "run|session"),
    "start": (f"(start|begin|onset|from){_IN_SECONDS}",),
    "end": (f"(end|stop|offset|to){_IN_SECONDS}",),
    "duration": (f"duration{_IN_SECONDS}",),
    "start_ms": (f"(start|begin|onset){_IN_MS}",),
    "end_ms": (f"(end|stop|offset){_IN_MS}",),
    "duration_ms": (f"duration{_IN_MS}",),
    "start_frame": ("(start|begin|first)frames?|framestart",),
    "end_frame": ("(end|stop|last)frames?|frame(end|stop)",),
    "activity": (
        "activit(y|ies)(name)?",
        "labels?",
        "actions?|behaviou?r",
        "step|class",
        "annotation",
    ),
    "entity": ("entity",),
    "person": ("person(id)?", "(participant|subject|operator)(id)?"),
    "task": ("tasks?(name)?", "recipe"),
    "description": ("descriptions?",),
    "labelled_by": ("labell?edby",),
    "category": ("tier(name)?", "category"),
    "finished": ("finished|completed?",),
    "unfinished": ("unfinished",),
}
# The pairs of columns that give times, the most wanted first.
_TIMES = (
    ("start", "end"),
    ("start", "duration"),
    ("start_ms", "end_ms"),
    ("start_ms", "duration_ms"),
    ("start_frame", "end_frame"),
)
_TIME_COLUMNS = {column for pair in _TIMES for column in pair}


def headed_rows(path: Path, lines: Sequence[str], reading: Reading) -> list[Row] | None:
    """Return None if no header names the columns that are needed."""
    header = find_header(path, lines, _names(reading), lambda found: not _missing(found))
    if header is None:
        return None
    found = named_records(header, lines, reading)
    times = time_columns(header.columns)
    unused = _TIME_COLUMNS.difference(times)
    return rows_of(
        path,
        [r._replace(cells={k: v for k, v in r.cells.items() if k not in unused}) for r in found],
        reading,
    )


def headless_rows(path: Path, lines: Sequence[str], reading: Reading) -> list[Row] | None:
    """Read `start, end, activity, ...` or `recording, start, end, activity, person`."""
    shapes = ((sep, _start_column(cells)) for sep, _, cells in opening_rows(path, lines))
    separator, offset = next((shape for shape in shapes if shape[1] is not None), (",", None))
    if offset is None:
        return None
    rows = list(dropwhile(lambda row: len(row[1]) < 3, split_rows(path, lines, separator)))
    if _start_column(rows[0][1]) != offset:
        return None
    names = ("recording", *_BARE, "person") if offset else _BARE
    width = max(len(names), len(rows[0][1]))
    columns = {name: i for i, name in enumerate(names)}
    if (found := in_frames(list(records(path, rows, columns, width, reading.faults)))) is None:
        raise InputError(
            f"{path} has whole numbers that may be seconds or frames: add a header that calls "
            "their columns start and end, or start_frame and end_frame"
        )
    return rows_of(path, found, reading)


def refusal(path: Path, lines: Sequence[str], reading: Reading) -> InputError:
    """Say what keeps a file from being a table."""
    names = _names(reading)
    worded = [
        Header(Place(path, number), separator, cells, find_columns(cells, names))
        for separator, number, cells in opening_rows(path, lines)
        if len(cells) > 1 and all(parse_seconds(cell) is None for cell in cells)
    ]
    # A title, split at its spaces, is the last thing to take for a header.
    header = max(
        worded, key=lambda h: (len(h.columns), h.separator != " ", len(h.headings)), default=None
    )
    if header is None or not (header.columns or header.separator != " "):
        if kind := seeming(lines):
            return InputError(f"{path} seems to be {kind}: {TABLE}")
        return InputError(
            f"{path} has neither a header that names the columns start, end and activity, "
            "nor rows of two times and an activity"
        )
    _named_columns(header, reading)
    missing = _missing(header.columns)
    return header.place.error(
        f"there is no {' and no '.join(missing)} column among the headings "
        f"{listing(header.headings)}: name {'it' if len(missing) == 1 else 'each'}, "
        f"as in --column {missing[0]}=HEADING"
    )


def named_records(header: Header, lines: Sequence[str], reading: Reading) -> list[Record]:
    """Return the rows under a header, with the columns that the user has named."""
    named = _named_columns(header, reading)
    taken = {index for indices in named.values() for index in indices}
    own = {c: i for c, i in header.columns.items() if c not in named and i not in taken}
    if "activity" in header.columns and "activity" not in {*own, *named}:
        raise header.place.error("--column gives the activity's column another use: name that too")
    return [
        record._replace(
            cells={
                **record.cells,
                **{
                    c: "_".join(filter(None, (record.texts[i] for i in at)))
                    for c, at in named.items()
                    if at
                },
            }
        )
        for record in header._replace(columns=own).records(lines, reading.faults)
    ]


def rows_of(
    path: Path, found: Sequence[Record], reading: Reading, *, inclusive: bool = False
) -> list[Row]:
    """`inclusive`: a range of frames is known to include its last."""
    span: Callable[[Record], tuple[float, float]] = _span
    if found and "start_frame" in found[0].cells:
        span = _frame_span(path, found, reading, inclusive=inclusive)
    rows = []
    for record in found:
        with reading.noting_faults():
            is_mark = record.cells["activity"].casefold() == UNFINISHED
            rows.append(_row(record, *((0.0, 0.0) if is_mark else span(record))))
    return rows


def time_columns(columns: Mapping[str, int]) -> tuple[str, ...]:
    return next((pair for pair in _TIMES if set(pair) <= columns.keys()), ())


def in_frames(found: Sequence[Record]) -> Sequence[Record] | None:
    """With no header, frames are known by each row starting one after the last one's end.

    Return the records with their columns named for their unit, or None if that is unclear.
    """
    timed = _readable(found, _span)
    texts = [record.cells[column] for record, _ in timed for column in ("start", "end")]
    if ":" in "".join(texts) or not all(time.is_integer() for _, span in timed for time in span):
        return found
    following = _meetings(timed, 1) > _meetings(timed, 0)
    like_labels_csv = "recording" in found[0].cells  # Which is in seconds.
    if not like_labels_csv and (following or [start for _, (start, _) in timed] == [1]):
        return [record.renamed(start="start_frame", end="end_frame") for record in found]
    if not timed or (not following and (like_labels_csv or not all(map(str.isdigit, texts)))):
        return found
    return None


def is_finished(record: Record) -> bool | None:
    return False if record.flag("unfinished") else record.flag("finished")


def _names(reading: Reading) -> dict[str, Sequence[str]]:
    """Return the headings to look for. Those that the user names replace the usual ones."""
    named = dict(reading.choices.columns)
    names: dict[str, Sequence[str]] = dict(COLUMNS)
    if times := {column for column in _TIME_COLUMNS if named.get(column)}:
        beside = {column for pair in _TIMES if times & set(pair) for column in pair}
        beside -= {"end", "end_ms"} - times if times & {"duration", "duration_ms"} else set()
        names |= dict.fromkeys(_TIME_COLUMNS - beside, ())
    for column, heading in named.items():
        keys = (heading_key(heading), heading_key(heading.partition("+")[0]))
        names[column] = [re.escape(key) for key in keys if key]
    return names


def _named_columns(header: Header, reading: Reading) -> dict[str, list[int]]:
    """`verb+noun` joins two columns, and an empty heading leaves its column out."""
    keys = [heading_key(heading) for heading in header.headings]
    named = {}
    for column, heading in reading.choices.columns:
        parts = [heading] if heading_key(heading) in keys else heading.split("+")
        parts = [part for part in parts if heading_key(part)]
        if absent := [part for part in parts if heading_key(part) not in keys]:
            raise header.place.error(
                f"--column names {absent[0]!r}, but the headings are {listing(header.headings)}"
            )
        named[column] = [keys.index(heading_key(part)) for part in parts]
    return named


def _missing(columns: Mapping[str, int]) -> list[str]:
    times = min(([column for column in pair if column not in columns] for pair in _TIMES), key=len)
    return times + ["activity"] * ("activity" not in columns)


def _row(record: Record, start_s: float, end_s: float) -> Row:
    cells = record.cells
    name = recording_name(from_text(cells.get("recording", record.place.file.stem)))
    if not name:
        raise record.place.error("the recording is not named")
    entity = cells.get("entity", "")
    return Row(
        record.place,
        name,
        start_s,
        end_s,
        from_text(cells["activity"]),
        HUMAN if entity.casefold() == HUMAN else entity,
        cells.get("person", ""),
        is_finished(record),
        task=from_text(cells.get("task", "")),
        description=cells.get("description", ""),
        by_model=cells.get("labelled_by", "").casefold() == "model",
        tier=cells.get("tier", ""),
        category=cells.get("category", ""),
    )


def _span(record: Record) -> tuple[float, float]:
    unit, per_s = ("_ms", 1000) if "start_ms" in record.cells else ("", 1)
    start = record.seconds(f"start{unit}")
    if f"end{unit}" in record.cells:
        return start / per_s, record.seconds(f"end{unit}") / per_s
    return start / per_s, (start + record.seconds(f"duration{unit}")) / per_s


def _frame_span(
    path: Path, found: Sequence[Record], reading: Reading, *, inclusive: bool
) -> Callable[[Record], tuple[float, float]]:
    """Frames count from 1 and include the last, unless the table itself shows otherwise."""
    fps = reading.rate(
        path, "has frame numbers", ", or head them start and end if they are seconds"
    )

    def numbers(record: Record) -> tuple[float, float]:
        return _frame(record, "start_frame"), _frame(record, "end_frame")

    timed = _readable(found, numbers)
    first = min([1, *(start for _, (start, _) in timed)])
    inclusive = inclusive or _meetings(timed, 1) >= _meetings(timed, 0)

    def span(record: Record) -> tuple[float, float]:
        start, end = numbers(record)
        return (start - first) / fps, (end + inclusive - first) / fps

    return span


def _readable(
    found: Iterable[Record], span: Callable[[Record], tuple[float, float]]
) -> list[tuple[Record, tuple[float, float]]]:
    """Return the records that have times, with those. The others' faults are reported later."""
    timed = []
    for record in found:
        if record.cells["activity"].casefold() != UNFINISHED:
            with suppress(RowError):
                timed.append((record, span(record)))
    return timed


def _frame(record: Record, column: str) -> float:
    number = parse_seconds(text := record.cells[column])
    if number is None or not number.is_integer() or ":" in text:
        raise record.place.error(f"{column} should be a frame's number, not {text[:40]!r}")
    return number


def _meetings(timed: Iterable[tuple[Record, tuple[float, float]]], step: int) -> int:
    """Count the rows that start `step` after the end of another."""
    keyed = [
        (record.cells.get("recording"), record.cells.get("entity"), start, end)
        for record, (start, end) in timed
    ]
    ends = {(name, entity, end + step) for name, entity, start, end in keyed if end + step > start}
    return sum((name, entity, start) in ends for name, entity, start, _ in keyed)


def _start_column(cells: Sequence[str]) -> int | None:
    timed = [parse_seconds(cell.removeprefix("-")) is not None for cell in cells[:4]]
    if timed[:3] == [True, True, False] and cells[2]:
        return 0
    return 1 if timed == [False, True, True, False] else None
