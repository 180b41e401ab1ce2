"""Eight hours through the pipeline: one simulated task after another, each begun by a RESET.

Features come all the time and tracks during one task in five, so that it takes minutes.
"""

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
        outputs = model.pipeline(rate_hz=0.2).play(_arrivals(model))
    costs, sizes = [], []
    for hour in range(1, _HOURS + 1):
        (b_s,) = side_by_side(baseline())
        start_s = time.thread_time()
        next(now_ns for now_ns, _ in outputs if now_ns >= (hour + 1) * _HOUR_NS)
        costs.append((time.thread_time() - start_s) / b_s)
        sizes.append(psutil.Process().memory_info())
    # What is allocated, since the resident size also falls when the kernel reclaims pages.
    grown = sizes[-1].data - sizes[0].data
    work = "Memory, the eighth hour beyond the first"
    yield Row(work, 100 * grown / sizes[0].rss, "%", 5, note=f"{grown / 1e6:.1f} MB")
    note = "each hour: " + ", ".join(f"{cost / costs[0]:.2f}" for cost in costs)
    yield Row("Step time, the eighth hour beside the first", costs[-1] / costs[0], "x", note=note)


def _arrivals(model: api.Model) -> Iterator[tuple[int, object]]:
    tasks = []
    for seed in range(10):
        tracks_hz = model.interaction.rate_hz * (seed % 5 == 0)
        task = kitchen.simulate(
            seed,
            origin_ns=0,
            camera_hz=model.segmenter.rate_hz,
            tracks_hz=tracks_hz,
            feature_size=FEATURE_SIZE,
        )
        tasks.append(list(kitchen.inputs(replace(task, images=None))))
    origin_ns = _HOUR_NS
    for task in cycle(tasks):
        yield origin_ns, api.Event(origin_ns, api.EventKind.RESET)
        for value in task:
            stamp_ns = origin_ns + value.stamp_ns
            yield stamp_ns, replace(value, stamp_ns=stamp_ns)
        origin_ns += task[-1].stamp_ns + api.to_ns(0.2)
