"""A range of frames a line, as Breakfast and GTEA publish their labels."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from anticipation_ros.core.errors import InputError
from anticipation_ros.io.labels.kinds import TABLE
from anticipation_ros.io.labels.reading import Reading
from anticipation_ros.io.labels.rows import Row
from anticipation_ros.io.labels.table import in_frames, rows_of
from anticipation_ros.io.tables import Place, Record

_RANGE = r"(?P<start>-?\d[\d.:]*) ?[-\u2013] ?(?P<end>-?\d[\d.:]*)"
# 31-90 take_cup
_BREAKFAST = re.compile(rf'{_RANGE}["\s,;:|]+(?![\d.:]+\s)(?P<activity>[^"\s,;|][^\t,;|]*)')
# <pour><sugar,cup> (31-90) [1]. A line with one pair of brackets says when an object is in view.
_GTEA = re.compile(rf'(?P<activity>(<[^<>]*> ?)+)["\s,;]*\({_RANGE}\)(["\s,;]*\[\d*\])?')


def range_rows(path: Path, lines: Sequence[str], reading: Reading) -> list[Row] | None:
    """Return None if the file is of another kind."""
    stripped = (
        (n, line.strip(' \t\xa0,;"').replace("\xa0", " ")) for n, line in enumerate(lines, 1)
    )
    texts = ((n, text[:1000]) for n, text in stripped if text and not text.startswith("#"))
    opening = list(islice(texts, 10))
    for form in (_BREAKFAST, _GTEA):
        fitting = [number for number, text in opening if form.fullmatch(text)]
        repeated = len(fitting) > len({text for _, text in opening})  # As labels of frames are.
        if fitting and 2 * len(fitting) >= len(opening) and not repeated:
            break
    else:
        return None
    found = []
    for number, text in (*opening, *texts):
        if match := form.fullmatch(text):
            cells = {column: " ".join(cell.split()) for column, cell in match.groupdict().items()}
            found.append(Record(Place(path, number), cells))
        elif number > fitting[0] or re.search(_RANGE, text.split()[0]):  # Else it is a title.
            reading.faults.append(Place(path, number).error("it is no range of frames and a label"))
    if form is _GTEA:
        return rows_of(
            path,
            [_action(r) for r in found if r.cells["activity"].count("<") > 1],
            reading,
            inclusive=True,
        )
    if (framed := in_frames(found)) is None:
        raise InputError(
            f"{path} has ranges that may be seconds or frames: {TABLE}, "
            "or with start_frame and end_frame for frames"
        )
    return rows_of(path, framed, reading)


def _action(record: Record) -> Record:
    cells = record.cells
    name = "_".join(re.findall(r"[^<>,\s]+", cells["activity"]))
    return Record(
        record.place, {"start_frame": cells["start"], "end_frame": cells["end"], "activity": name}
    )
