"""A segmenter for each split of a data set, trained once and kept, and the frames it reads."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from anticipation_ros.core.arrays import Floats
from anticipation_ros.core.history import Account, History, Span
from anticipation_ros.core.parts import Stored
from anticipation_ros.core.recording import Recording
from anticipation_ros.experiments.cache import Arrays, cached
from anticipation_ros.io.frame_cache import on_disk
from anticipation_ros.models.common.job import Options
from anticipation_ros.models.segmenter.restore import restore
from anticipation_ros.models.segmenter.session import OnlineSegmenter
from anticipation_ros.models.segmenter.training.descriptors import described
from anticipation_ros.models.segmenter.training.fit import fit_segmenter


class Fold(NamedTuple):
    segmenter: OnlineSegmenter
    held_out: Mapping[str, Sequence[History]]


def identity(recordings: Sequence[Recording]) -> list[object]:
    """What tells one set of recordings from another, for a cache."""
    return [
        (
            r.name,
            r.person,
            r.activities,
            r.fingerprint,
            r.features and hash(tuple(float(f.vector.sum()) for f in r.features())),
        )
        for r in recordings
    ]


def trained(train: Sequence[Recording], options: Options, cache: Path) -> Fold:
    def compute() -> Arrays:
        fitted = fit_segmenter(train, replace(options, cache=on_disk))
        stored = fitted.part.store()
        held_out = {
            name: [(history.stamp_ns, history.accounts) for history in histories]
            for name, histories in fitted.held_out.items()
        }
        text = json.dumps([stored.method, stored.config, held_out])
        return {**stored.weights, "json": np.frombuffer(text.encode(), np.uint8)}

    arrays = cached(cache, "segmenter", (identity(train), options), compute)
    method, config, held_out = json.loads(arrays.pop("json").tobytes())
    histories = {
        name: [
            History(
                tuple(
                    Account(weight, tuple(Span(*s) for s in spans)) for weight, spans in accounts
                ),
                stamp_ns=stamp_ns,
            )
            for stamp_ns, accounts in cuts
        ]
        for name, cuts in held_out.items()
    }
    return Fold(restore(Stored(method, config, arrays), options.device), histories)


def frames_of(
    recording: Recording, segmenter: OnlineSegmenter
) -> Iterator[tuple[int, Floats | None]]:
    """Yield what `Session.read` takes, stamped from time 0. Images are described only once."""
    frames = described(recording, segmenter.reader, segmenter.rate_hz, on_disk)()
    for stamp_ns, descriptor, seen in zip(*frames, strict=True):
        yield int(stamp_ns) - recording.origin_ns, descriptor if seen else None
