"""ELAN's tab-delimited text, with a column for each tier or a row for each annotation.

The layouts are those of `ExportTabDelimited` and `Transcription2TabDelimitedText` in its source.
"""

from __future__ import annotations

import re
import statistics
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

from anticipation_ros.core.errors import InputError
from anticipation_ros.io.labels.reading import Reading
from anticipation_ros.io.labels.rows import Row
from anticipation_ros.io.labels.table import COLUMNS, rows_of, time_columns
from anticipation_ros.io.tables import (
    Place,
    Record,
    find_columns,
    heading_key,
    opening_rows,
    parse_seconds,
    records,
    split_rows,
)

_TIME = re.compile(r"(begintime|endtime|duration)(hhmmssms|ssmsec|msec|.*(pal|ntsc).*)")
_FILES = ("file", "filepath", "filename")
_NO_TIERS = (*_FILES, "cvdescription", "entrydescription", "")
_TIME_CODE = re.compile(r"\d+:\d\d:\d\d[:;]\d\d")  # In frames, at a rate that is not stated.
_OFFSET = re.compile(r'"?#.* -- offset: [1-9]')


class _Layout(NamedTuple):
    """A row's cells: up to two names, then two or three times in each format, then the value."""

    names: int
    formats: int
    times: int

    @property
    def value(self) -> int:
        return self.names + self.formats * self.times


def column_rows(path: Path, lines: Sequence[str], reading: Reading) -> list[Row] | None:
    """Read the export with a header, or return None if the file is of another kind."""
    header = next((row for row in opening_rows(path, lines) if _is_header(row[2])), None)
    if header is None or reading.choices.columns:
        return None
    separator, number, headings = header
    keys = [heading_key(heading) for heading in headings]
    timed = find_columns([h if _TIME.fullmatch(heading_key(h)) else "" for h in headings], COLUMNS)
    if not (times := time_columns(timed)):
        raise Place(path, number).error(
            "ELAN's export needs the begin and end times, as ss.msec, hh:mm:ss.ms or msec"
        )
    tiers = {
        i: headings[i] for i, k in enumerate(keys) if k not in _NO_TIERS and not _TIME.fullmatch(k)
    }
    columns = {name: timed[name] for name in times}
    if named := [index for index, key in enumerate(keys) if key in _FILES]:
        columns["recording"] = named[0]
    body = [
        row
        for row in _body(path, lines, separator, reading)
        if row[0] > number and row[2] != headings
    ]
    files = {line: file for line, file, _ in body}
    found = []
    for record in records(
        path, ((n, cells) for n, _, cells in body), columns, len(headings), reading.faults
    ):
        cells = {
            **record.cells,
            "recording": record.cells.get("recording") or files[record.place.row],
        }
        found += [
            Record(record.place, {**cells, "tier": tier, "activity": _value(record.texts[index])})
            for index, tier in tiers.items()
            if record.texts[index]
        ]
    return _once(rows_of(path, found, reading))


def annotation_rows(path: Path, lines: Sequence[str], reading: Reading) -> list[Row] | None:
    """Read the export with no header, or return None if the file is of another kind."""
    layouts = (
        (sep, n, _layout(cells)) for sep, n, cells in opening_rows(path, lines) if sep != " "
    )
    separator, first, layout = next((found for found in layouts if found[2]), ("", 0, None))
    if layout is None:
        return None
    # Above the first row that fits may stand a title, which is short, or a bad row, which is not.
    body = [
        r
        for r in _body(path, lines, separator, reading)
        if r[0] >= first or len(r[2]) >= layout.value
    ]
    if body[0][0] < first and not any(parse_seconds(cell) is not None for cell in body[0][2]):
        return None  # It is a header, so this is some other table.
    found = []
    for number, file, cells in body:
        cells += [""] * (layout.value + 1 - len(cells))
        tier, person, *_ = [*cells[: layout.names], "", ""]
        named = [cell for cell in cells[layout.value + 1 :] if cell.lower().endswith(".eaf")]
        own = {"start": cells[layout.names], "end": cells[layout.names + layout.formats]}
        own |= {"tier": tier, "person": person, "activity": _value(cells[layout.value])}
        found.append(Record(Place(path, number), {**own, "recording": (*named, file)[0]}))
    return rows_of(path, _with_unit(path, found), reading)


def _is_header(cells: Sequence[str]) -> bool:
    """With a column that names each row's tier, it is a table like any other."""
    keys = [heading_key(cell) for cell in cells]
    begins = any(key.startswith("begin") and _TIME.fullmatch(key) for key in keys)
    return begins and not {"tier", "tiername"} & set(keys)


def _body(
    path: Path, lines: Sequence[str], separator: str, reading: Reading
) -> Iterator[tuple[int, str, list[str]]]:
    """Yield each row's number, the name of its file, and its cells."""
    if any(map(_OFFSET.match, lines)):
        reading.notes.append(
            f"the media of {path} has an offset, and its times are those of the video only if "
            "ELAN was told to add the master media's offset"
        )
    file = path.name
    for number, cells in split_rows(path, lines, separator, comments=True):
        if len(cells) == 1 and cells[0].lower().endswith(".eaf"):  # Above each file's rows.
            file = cells[0].removeprefix("#")
        elif len(cells) > 1 or not cells[0].startswith("#"):
            yield number, file, cells


def _value(text: str) -> str:
    return re.sub(r" \[a\d+\]$", "", text)  # The annotation's id.


def _layout(cells: Sequence[str]) -> _Layout | None:
    """Return the layout in which a row's times agree with each other."""
    for times, formats, names in product((3, 2), (4, 3, 2, 1), (2, 1, 0)):
        layout = _Layout(names, formats, times)
        # With two lone times and fewer names, it is a table of ours.
        if len(cells) < layout.value or (formats * times == 2 and names < 2):
            continue
        groups = [cells[i : i + formats] for i in range(names, layout.value, formats)]
        agreed = [number for number in map(_agreed, groups) if number is not None]
        if len(agreed) < times or not (cells[0] and agreed[0] < agreed[1]):
            continue
        if times == 3 and abs(agreed[1] - agreed[0] - agreed[2]) > 0.002:
            continue
        if formats * times > 2 or (len(cells) > 4 and parse_seconds(cells[4]) is None):
            return layout
    return None


def _agreed(cells: Sequence[str]) -> float | None:
    """Return the first of one time's formats, if the others say the same in seconds or in ms."""
    if (first := parse_seconds(cells[0])) is None:
        return None
    for cell in cells[1:]:
        other = parse_seconds(cell)
        if not _TIME_CODE.fullmatch(cell) and (
            other is None or min(abs(other - first), abs(other / 1000 - first)) > 0.002
        ):
            return None
    return first


def _with_unit(path: Path, found: Sequence[Record]) -> Sequence[Record]:
    """ELAN writes seconds with a point, and milliseconds without. A spreadsheet drops the point."""
    pairs = [(record.cells["start"], record.cells["end"]) for record in found]
    if not all(re.fullmatch(r"-?\d*", text) for pair in pairs for text in pair):
        return found
    lengths = [int(end) - int(start) for start, end in pairs if start.isdigit() and end.isdigit()]
    if statistics.median(lengths or [0]) < 200:
        raise InputError(
            f"{path} has whole numbers that may be seconds or milliseconds: use ELAN's export "
            "as it was written, or add a header that names the columns start, end and activity"
        )
    return [record.renamed(start="start_ms", end="end_ms") for record in found]


def _once(rows: Sequence[Row]) -> list[Row]:
    """ELAN may repeat a value in the rows of the other tiers' annotations that it spans."""
    kept: dict[tuple[str, str, str], list[Row]] = {}
    for row in sorted(rows, key=lambda row: (row.start_s, -row.end_s)):
        same = kept.setdefault((row.recording, row.tier, row.label), [])
        if not (same and row.start_s <= row.end_s <= same[-1].end_s):
            same.append(row)
    return sorted((row for same in kept.values() for row in same), key=lambda row: row.place.row)
