"""The shipped model on CAD-120's box tracks, as it is and adapted to the other subjects' tracks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from anticipation_ros.core.clock import to_s
from anticipation_ros.core.metrics.interaction import handled
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.status import Status
from anticipation_ros.experiments.cache import Arrays, cached
from anticipation_ros.experiments.cad120.tracks import digest, object_scores
from anticipation_ros.io.model_folder import ModelFolder
from anticipation_ros.models.common.folds import held_apart
from anticipation_ros.models.common.job import Options
from anticipation_ros.models.interaction.beliefs import WINDOW_S
from anticipation_ros.models.interaction.model import TrackModel
from anticipation_ros.models.interaction.restore import restore
from anticipation_ros.models.interaction.training.examples import paced_scenes
from anticipation_ros.training.interaction import train_interaction

COLUMNS = "Answered", "Brier, labelled objects", "Brier, all", "Right object", "Nearest box"
_LEAD_S = 0.5


def run_fold(
    recordings: Sequence[Recording], subject: str, seed: int, cache: Path, *, adapted: bool
) -> Arrays:
    train, test = held_apart(recordings, [r.person for r in recordings], subject)
    folder = ModelFolder.open()

    def compute() -> Arrays:
        if not adapted:
            return play(restore(folder.entry("interaction").stored, "cpu"), test)
        bare = [replace(r, sub_activities=(), affordances={}) for r in train]
        return play(train_interaction(bare, Options(seed=seed)).part, test)

    key = digest(recordings), seed, folder.manifest["parts"]["interaction"]["sha256"]
    return cached(cache, f"{'adapted' if adapted else 'shipped'}-{subject}", key, compute)


def play(model: TrackModel, recordings: Sequence[Recording]) -> Arrays:
    parts = []
    for recording in recordings:
        scenes = paced_scenes(recording)
        outlooks = model.start(0, timelines=False).steps(scenes)
        times_s = np.array([to_s(scene.stamp_ns - recording.origin_ns) for scene in scenes])
        said = np.array([[thing.handled_soon for thing in o.objects] for o in outlooks])
        errors = [
            np.where(truth >= 0, said[:, scenes[0].objects.ids.index(name)] - truth, np.nan)
            for name, segments in recording.affordances.items()
            for truth in [handled(segments, times_s, WINDOW_S)]
        ]
        parts.append(
            {
                **object_scores(recording, times_s, scenes, outlooks),
                "errors": np.concatenate([np.zeros(0), *errors]),
                "answered": np.array([o.health.status is Status.OK for o in outlooks]),
            }
        )
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def row(folds: Sequence[Arrays]) -> list[float]:
    """Pool some subjects. The last two are the shares of reaches named half a second early."""
    pooled = {name: np.concatenate([fold[name] for fold in folds]) for name in folds[0]}
    return [
        float(pooled["answered"].mean()),
        float(np.nanmean(np.square(pooled["errors"]))),
        float(np.square(np.diff(pooled["handled_soon"])).mean()),
        *(pooled["leads"][:, :2] >= _LEAD_S).mean(axis=0).tolist(),
    ]
