"""A segmenter for each split of a data set, trained once and kept, and the frames it reads."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from anticipation_ros.core.arrays import Floats
from anticipation_ros.core.clock import to_s
from anticipation_ros.core.evidence import Evidence
from anticipation_ros.core.markov import MarkovChain
from anticipation_ros.core.parts import Forecaster, Stored
from anticipation_ros.core.recording import Recording
from anticipation_ros.experiments.cache import Arrays, cached
from anticipation_ros.io.frame_cache import on_disk
from anticipation_ros.models.common.job import Options
from anticipation_ros.models.forecaster.restore import restore as restore_forecaster
from anticipation_ros.models.segmenter.restore import restore
from anticipation_ros.models.segmenter.session import OnlineSegmenter
from anticipation_ros.models.segmenter.training.descriptors import described
from anticipation_ros.pipeline.belief.transitions import Transitions
from anticipation_ros.training.activities import ActivityTrainer


class Trained(NamedTuple):
    segmenter: OnlineSegmenter
    forecaster: Forecaster | None  # None for the paper's method, whose segmenter decodes alone.
    model: Transitions


def identity(recordings: Sequence[Recording]) -> list[object]:
    """What tells one set of recordings from another, for a cache."""
    return [
        (
            r.name,
            r.person,
            r.task,
            r.activities,
            r.fingerprint,
            r.features and hash(tuple(float(f.vector.sum()) for f in r.features())),
        )
        for r in recordings
    ]


def trained(train: Sequence[Recording], options: Options, cache: Path) -> Trained:
    def compute() -> Arrays:
        trainer = ActivityTrainer(train, options)
        parts = [trainer.segmenter().part.store()]
        if options.method != "paper":
            parts.append(trainer.forecaster().part.store())
        text = json.dumps([(part.method, part.config) for part in parts])
        weights = {f"{n}/{k}": w for n, part in enumerate(parts) for k, w in part.weights.items()}
        return {**weights, "json": np.frombuffer(text.encode(), np.uint8)}

    arrays = cached(cache, "segmenter", (identity(train), options), compute)
    first, *others = (
        Stored(method, config, {k[2:]: w for k, w in arrays.items() if k.startswith(f"{n}/")})
        for n, (method, config) in enumerate(json.loads(arrays["json"].tobytes()))
    )
    forecaster = restore_forecaster(others[0], "cpu") if others else None
    course = (forecaster and forecaster.course()) or MarkovChain.fit(train)
    assert course is not None
    return Trained(restore(first, options.device), forecaster, Transitions(course))


def frames_of(
    recording: Recording, segmenter: OnlineSegmenter
) -> Iterator[tuple[int, Floats | None]]:
    """Yield what `Session.read` takes, stamped from time 0. Images are described only once."""
    frames = described(recording, segmenter.reader, segmenter.rate_hz, on_disk)()
    for stamp_ns, descriptor, seen in zip(*frames, strict=True):
        yield int(stamp_ns) - recording.origin_ns, descriptor if seen else None


def evidence_of(
    segmenter: OnlineSegmenter, frames: Iterable[tuple[int, Floats | None]]
) -> list[tuple[float, Evidence]]:
    session = segmenter.start()
    return [(to_s(ns), segmenter.weigh(session.read(ns, descriptor))) for ns, descriptor in frames]
