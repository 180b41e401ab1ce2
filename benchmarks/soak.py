"""Eight hours of features and tracks through the pipeline, one simulated task after another."""

from __future__ import annotations

import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import psutil
from models import FEATURE_SIZE, with_segmenter
from timing import Row, baseline, side_by_side

from anticipation_ros import api
from anticipation_ros.simulation import kitchen

_HOURS = 8
_HOUR_NS = api.to_ns(3600)


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        model = api.load(with_segmenter(Path(folder, "model"), "features"))
        pipeline = model.pipeline(rate_hz=1)
    rates = {"camera_hz": model.segmenter.rate_hz, "tracks_hz": model.interaction.rate_hz}
    tasks = [
        list(
            kitchen.inputs(
                kitchen.simulate(k, origin_ns=0, feature_size=FEATURE_SIZE, size=(8, 8), **rates)
            )
        )
        for k in range(10)
    ]

    def arrivals() -> Iterator[tuple[int, object]]:
        origin_ns = _HOUR_NS
        for task in cycle(tasks):
            for value in task:
                if not isinstance(value, api.Image):
                    yield (
                        origin_ns + value.stamp_ns,
                        replace(value, stamp_ns=origin_ns + value.stamp_ns),
                    )
            origin_ns += task[-1].stamp_ns + api.to_ns(0.2)

    costs, sizes, outputs = [], [], pipeline.play(arrivals())
    for hour in range(1, _HOURS + 1):
        (b_s,) = side_by_side(baseline())
        start_s = time.thread_time()
        next(now_ns for now_ns, _ in outputs if now_ns >= (hour + 1) * _HOUR_NS)
        costs.append((time.thread_time() - start_s) / b_s)
        sizes.append(psutil.Process().memory_info().rss)
    grown = sizes[-1] - sizes[0]
    yield Row(
        "Memory, the eighth hour beyond the first",
        100 * grown / sizes[0],
        "%",
        5,
        note=f"{grown / 1e6:.1f} MB",
    )
    yield Row(
        "Step time, the eighth hour beside the second",
        costs[-1] / costs[1],
        "x",
        note=f"the first took {costs[0] / costs[1]:.2f}",
    )
