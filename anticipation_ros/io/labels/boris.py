"""Exports of BORIS, the event logger: "aggregated events" and "tabular events".

The columns are those that `export_events.py` and `export_observation.py` write in BORIS 9.12.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from anticipation_ros.io.labels.rows import UNFINISHED, Row, recording_name
from anticipation_ros.io.tables import Record, parse_seconds

COLUMNS = {
    "observation": ("observationid",),
    "media": ("mediafilename", "mediafile(path)?"),
    "offset": ("timeoffsets",),
    "subject": ("subject",),
    "behavior": ("behavior",),
    "type": ("behaviortype", "status"),
    "time": ("time",),
    "start": ("starts",),
    "stop": ("stops",),
}
_NOTHING = ("", "na", "not found", "no focal subject")


def suffices(columns: Mapping[str, int]) -> bool:
    timed = "time" in columns or {"start", "stop"} <= columns.keys()
    return timed and "behavior" in columns and ("type" in columns or "observation" in columns)


def boris_rows(found: Sequence[Record]) -> list[Row]:
    names = _names(found)
    return [
        Row(
            first.place,
            names[first.cells.get("observation", "")],
            start_s,
            end_s,
            first.cells["behavior"],
            person=_stated(first, "subject"),
        )
        for first, start_s, end_s in _stretches(found)
    ]


def _stretches(found: Sequence[Record]) -> Iterator[tuple[Record, float, float]]:
    """Yield each state's first record and times. Of the point events, only our mark counts."""
    events = []
    for record in found:
        if record.cells["behavior"].casefold() == UNFINISHED:
            yield record, 0.0, 0.0
        elif _type(record) == "POINT":
            continue
        elif "start" in record.cells:
            yield record, _seconds(record, "start"), _seconds(record, "stop")
        else:
            events.append(record)
    started: dict[tuple[str, ...], Record] = {}
    for record in sorted(events, key=lambda r: (_seconds(r, "time"), _type(r) == "START")):
        key = tuple(
            record.cells.get(c, "").casefold() for c in ("observation", "subject", "behavior")
        )
        first = started.pop(key, None)
        if _type(record) != ("STOP" if first else "START"):
            raise record.place.error(
                f"{record.cells['behavior']!r} should {'STOP' if first else 'START'} here, "
                f"but its type is {_type(record)[:40]!r}"
            )
        if first:
            yield first, _seconds(first, "time"), _seconds(record, "time")
        else:
            started[key] = record
    for record in started.values():
        raise record.place.error(f"{record.cells['behavior']!r} starts and never stops")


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
