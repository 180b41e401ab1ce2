"""Label Studio's exports of a video's timeline: JSON and JSON-MIN."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, unquote

from anticipation_ros.core.errors import InputError
from anticipation_ros.io.labels.kinds import TABLE
from anticipation_ros.io.labels.reading import Reading
from anticipation_ros.io.labels.rows import Row, recording_name
from anticipation_ros.io.tables import Place
from anticipation_ros.io.video import VIDEO_SUFFIXES

_JSON = re.compile(r'\s*(\{\s*["}]|\[\s*[\[{"\]\d])')


def json_rows(path: Path, lines: Sequence[str], reading: Reading) -> list[Row] | None:
    """Return None if the file is no JSON."""
    if not _JSON.match("".join(lines[:20])):
        return None
    try:
        content = json.loads("\n".join(lines))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} seems to be JSON, but cannot be read as that: {error}") from None
    rows, bare = [], 0
    for number, task in enumerate(content if isinstance(content, list) else [content], 1):
        place = Place(path, number, "task")
        regions = list(_regions(task))
        bare += not regions
        for annotator, control, value in regions:
            with reading.noting_faults():
                rows += [
                    row._replace(annotator=annotator, tier=control)
                    for row in _rows(place, task, value, reading)
                ]
    if not rows and not reading.faults:
        raise InputError(
            f"{path} is JSON, but no export of Label Studio with labels on a timeline: {TABLE}"
        )
    if bare:
        reading.notes.append(f"{bare} tasks of {path} have no labels on their timelines")
    return rows


def _regions(task: Any) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """Yield each region's annotator, control tag and value. A model's predictions are left out."""
    match task:
        case {"data": dict(), "annotations": list(annotations)}:
            kept = [a for a in annotations if isinstance(a, dict) and not a.get("was_cancelled")]
            people = [_name(annotation.get("completed_by")) for annotation in kept]
            for person, annotation in zip(people, kept, strict=True):
                own = person if people.count(person) == 1 else f"{person}/{annotation.get('id')}"
                results = annotation.get("result")
                for result in results if isinstance(results, list) else ():
                    if isinstance(result, dict) and _is_region(result.get("value")):
                        yield own, _name(result.get("from_name")), result["value"]
        case dict():  # JSON-MIN has one for each annotation, with its values under their tags.
            for control, values in task.items():
                for value in filter(_is_region, values if isinstance(values, list) else [values]):
                    yield _name(task.get("annotator")), control, value


def _name(value: Any) -> str:
    value = value.get("email") or value.get("id") if isinstance(value, dict) else value
    return "" if value is None else str(value)


def _is_region(value: Any) -> bool:
    """Of frames, or of seconds on the sound track, which has a channel where text has none."""
    return isinstance(value, dict) and (
        "ranges" in value or {"start", "end", "channel"} <= value.keys()
    )


def _rows(
    place: Place, task: dict[str, Any], value: dict[str, Any], reading: Reading
) -> Iterator[Row]:
    labels = value.get("timelinelabels") or value.get("labels")
    if not (isinstance(labels, list) and labels):
        raise place.error("a region has no label")
    name, label = _recording(place, task), "_".join(" ".join(str(part).split()) for part in labels)
    ranges = value.get("ranges", [value])
    for span in ranges if isinstance(ranges, list) else [ranges]:
        match span:
            case {"start": int() | float() as start, "end": int() | float() as end} if (
                max(abs(start), abs(end)) < 1e12
            ):
                if "ranges" in value:  # Frames count from 1, and include the last.
                    cure = ", with the frameRate of the project's Video tag (24 if it has none)"
                    fps = reading.rate(place.file, "has frame numbers", cure)
                    start, end = (start - 1) / fps, end / fps
                yield Row(place, name, start, end, label)
            case _:
                raise place.error(f"{label[:80]!r} needs a number for its start and for its end")


def _recording(place: Place, task: dict[str, Any]) -> str:
    data = task["data"] if isinstance(task.get("data"), dict) else task
    for text in (value for value in data.values() if isinstance(value, str)):
        address, _, query = text.partition("?")
        # Local storage is served as /data/local-files/?d=PATH.
        file = parse_qs(query).get("d", [unquote(address)])[0]
        if file.lower().endswith(VIDEO_SUFFIXES):
            name = recording_name(file)
            # An upload gets eight random digits before its name.
            return re.sub(r"^[0-9a-f]{8}-", "", name) if "upload/" in address else name
    raise place.error("its data names no video file")
