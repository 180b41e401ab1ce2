"""Exports of BORIS, the event logger: "aggregated events" and "tabular events".

The columns are those that `export_events.py` and `export_observation.py` write in BORIS 9.12,
and those of the sample exports among the tests of BORIS 7.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from pathlib import Path

from anticipation_ros.io.labels.reading import Reading
from anticipation_ros.io.labels.rows import UNFINISHED, Row, recording_name
from anticipation_ros.io.labels.table import named_records
from anticipation_ros.io.tables import (
    Header,
    Record,
    find_header,
    heading_key,
    parse_seconds,
    some,
    split_rows,
)

_COLUMNS = {
    "observation": ("observationid",),
    "media": ("mediafilename", "mediafile(path)?"),
    "offset": ("timeoffsets",),
    "person": ("subject",),
    "activity": ("behavior",),
    "category": ("behavioralcategory",),
    "type": ("behaviortype", "status"),
    "time": ("time",),
    "start": ("starts",),
    "stop": ("stops",),
}
_NOTHING = ("", "na", "not found", "no focal subject", "not defined", "none")
_UNSORTED = "No category"


def boris_rows(path: Path, lines: Sequence[str], reading: Reading) -> list[Row] | None:
    """Return None if the file is of another kind."""
    if (header := find_header(path, lines, _COLUMNS, _suffices)) is None:
        return None
    modifiers = [
        i
        for i, text in enumerate(header.headings)
        if re.fullmatch(r"modifiers?\d*", heading_key(text))
    ]
    named = "activity" in dict(reading.choices.columns)
    above, found = _above(header, lines), []
    for record in named_records(header, lines, reading):
        parts = [part.strip() for i in modifiers for part in re.split("[|,]", record.texts[i])]
        stated = [part for part in parts if part.casefold() not in _NOTHING]
        behavior = record.cells["activity"]
        if named or behavior.casefold() in ("", UNFINISHED):
            stated = []
        cells = {"activity": "_".join([behavior, *stated]), "whole": "_".join([behavior, *parts])}
        found.append(record._replace(cells={**above, **record.cells, **cells}))
    names, rows = _names(found), []
    sorted_any = any(_stated(record, "category") for record in found)
    for first, last in _stretches(found, reading):
        with reading.noting_faults():
            rows.append(
                Row(
                    first.place,
                    names[first.cells.get("observation", "")],
                    *_span(first, last),
                    first.cells["activity"],
                    person=_stated(first, "person"),
                    task=_stated(first, "task"),
                    category=_stated(first, "category") or _UNSORTED * sorted_any,
                )
            )
    return rows


def _suffices(columns: Mapping[str, int]) -> bool:
    timed = "time" in columns or {"start", "stop"} <= columns.keys()
    return timed and "activity" in columns and ("type" in columns or "observation" in columns)


def _above(header: Header, lines: Sequence[str]) -> dict[str, str]:
    """BORIS 7 states the offset once, above the header."""
    rows = split_rows(header.place.file, lines, header.separator)
    for _, cells in takewhile(lambda row: row[0] < header.place.row, rows):
        if len(cells) > 1 and heading_key(cells[0]) in _COLUMNS["offset"]:
            return {"offset": cells[1]}
    return {}


def _stretches(found: Sequence[Record], reading: Reading) -> Iterator[tuple[Record, Record]]:
    """Yield each state's first and last record. Of the point events, only our mark counts."""
    events, points = [], []
    for record in found:
        if record.cells["activity"].casefold() == UNFINISHED:
            yield record, record
        elif _type(record) == "POINT":
            points.append(record.cells["activity"])
        elif "start" in record.cells:
            yield record, record
        else:
            with reading.noting_faults():
                events.append((_seconds(record, "time"), _type(record) == "START", record))
    if points:
        reading.notes.append(
            f"the point events of {found[0].place.file} last no time, and are left out: "
            f"{some(dict.fromkeys(points))}"
        )
    started: dict[tuple[str, ...], Record] = {}
    for *_, record in sorted(events, key=lambda event: event[:2]):
        key = tuple(record.cells.get(c, "").casefold() for c in ("observation", "person", "whole"))
        first = started.pop(key, None)
        if _type(record) != ("STOP" if first else "START"):
            due = "STOP" if first else "START"
            cause = f"should {due} here, but its type is {_type(record)[:40]!r}"
            reading.faults.append(record.place.error(f"{record.cells['activity']!r} {cause}"))
        elif first:
            yield first, record
        if _type(record) == "START":
            started[key] = record
    for record in started.values():
        reading.faults.append(
            record.place.error(f"{record.cells['activity']!r} starts and never stops")
        )


def _span(first: Record, last: Record) -> tuple[float, float]:
    if first.cells["activity"].casefold() == UNFINISHED:
        return 0.0, 0.0
    if "start" in first.cells:
        return _seconds(first, "start"), _seconds(first, "stop")
    return _seconds(first, "time"), _seconds(last, "time")


def _type(record: Record) -> str:
    return record.cells.get("type", "").upper()


def _stated(record: Record, column: str) -> str:
    text = record.cells.get(column, "")
    return "" if text.casefold() in _NOTHING else text


def _seconds(record: Record, column: str) -> float:
    """BORIS adds an observation's offset to the time in the video."""
    offset = _stated(record, "offset") or "0"
    if (offset_s := parse_seconds(offset.removeprefix("-"))) is None:
        raise record.place.error(f"the time offset should be seconds, not {offset[:40]!r}")
    time = record.cells[column]
    unsigned = Record(record.place, {column: time.removeprefix("-")})
    return round(_sign(time) * unsigned.seconds(column) - _sign(offset) * offset_s, 6)


def _sign(text: str) -> int:
    return -1 if text.startswith("-") else 1


def _names(found: Sequence[Record]) -> dict[str, str]:
    """Name observations after their videos if each has one of its own, else by their ids."""
    pairs = {(r.cells.get("observation", ""), recording_name(_stated(r, "media"))) for r in found}
    videos = dict(pairs)
    if len(pairs) == len(videos) == len(set(videos.values()) - {""}):
        return videos
    return {key: recording_name(key) or found[0].place.file.stem for key in videos}
