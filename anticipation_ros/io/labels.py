"""Label files."""

from __future__ import annotations

from itertools import groupby
from pathlib import Path

from anticipation_ros.core.timeline import Segment


def read_label_file(path: str | Path, fps: float) -> tuple[Segment, ...]:
    segments, start = [], 0
    for label, run in groupby(Path(path).read_text("utf-8-sig").splitlines()):
        frames = len(list(run))
        segments.append(Segment(label, start / fps, frames / fps))
        start += frames
    return tuple(segments)
