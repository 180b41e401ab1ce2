"""Writes a model's labels as a table that `train` reads."""

from __future__ import annotations

import csv
from collections.abc import Iterable
from pathlib import Path

from anticipation_ros.core.recording import Recording
from anticipation_ros.core.vocabulary import IDLE
from anticipation_ros.io.atomic import staged
from anticipation_ros.io.tables import as_text


def write_model_labels(path: Path, recordings: Iterable[Recording], *, replace: bool) -> None:
    with (
        staged(path, replace=replace) as draft,
        draft.open("w", encoding="utf-8", newline="") as file,
    ):
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["recording", "start", "end", "activity", "task", "labelled_by"])
        for recording in recordings:
            name, task = as_text(recording.name), as_text(recording.task)
            table.writerows(
                [name, f"{s.start_s:.2f}", f"{s.end_s:.2f}", as_text(s.activity), task, "model"]
                for s in recording.activities
                if s.activity != IDLE
            )
