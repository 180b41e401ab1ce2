"""Models that the benchmarks train for themselves."""

from __future__ import annotations

from pathlib import Path

from anticipation_ros.io.model_folder import Entry, ModelFolder, save_model
from anticipation_ros.models.common.job import Options
from anticipation_ros.simulation.kitchen import simulate
from anticipation_ros.training.activities import fit_segmenter

FEATURE_SIZE = 128


def with_segmenter(path: Path, source: str, runs: int = 15) -> Path:
    """Write the shipped model with another segmenter: of features, or on the default backbone."""
    recordings = [
        simulate(2000 + k, feature_size=FEATURE_SIZE, recipe=None if runs > 5 else "cereals")
        for k in range(runs)
    ]
    shipped = ModelFolder.open()
    entries = {part: shipped.entry(part) for part in shipped.parts}
    entries["segmenter"] = Entry(fit_segmenter(recordings, Options(source=source)).part.store(), {})
    return save_model(path, entries, shipped.chain).path
