"""`forecast`, `segment` and `replay` from the shell, start-up included, on two sizes of input."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from bags import cost
from models import FEATURE_SIZE, with_segmenter
from timing import Row

from anticipation_ros.io.bags import write_recording
from anticipation_ros.simulation.kitchen import simulate


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        model = with_segmenter(folder / "model", "features")
        recording = simulate(7, feature_size=FEATURE_SIZE)
        vectors = np.array([frame.vector for frame in recording.features()])[:300]
        labels = [folder / f"{k}.txt" for k in range(100)]
        for k, file in enumerate(labels):
            file.write_text("SIL\n" * (10 + k) + "take_cup\n" * 40)
        for laps in (2, 120):
            np.save(folder / f"{laps}.npy", np.tile(vectors, (laps, 1)))
        write_recording(simulate(7), folder / "bag")
        jobs = {
            "`forecast`, one label file": ["forecast", "shipped", labels[0], "--fps", 10],
            "`forecast`, 100 label files": ["forecast", "shipped", *labels, "--fps", 10],
            "`segment`, a minute of features": ["segment", model, folder / "2.npy", "--fps", 10],
            "`segment`, an hour of features": ["segment", model, folder / "120.npy", "--fps", 10],
            f"`replay`, {recording.duration_s:.0f} s of images and tracks, flat out": [
                "replay",
                folder / "bag",
                "--rate",
                1000,
            ],
        }
        for work, words in jobs.items():
            seconds, megabytes = cost(*words)
            yield Row(work, seconds, "s", note=f"{megabytes:.0f} MB")
