"""`evaluate` on a bag of features and tracks, in one process, and on ten times that bag."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from bags import cost
from models import FEATURE_SIZE, with_segmenter
from timing import Row

from anticipation_ros.core.clock import to_ns
from anticipation_ros.core.observations import Event, EventKind
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.timeline import Segment
from anticipation_ros.io.bags import write_bag
from anticipation_ros.simulation.kitchen import ORIGIN_NS, inputs, simulate


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        model = with_segmenter(folder / "model", "features")
        measured = []
        for tasks in (1, 10):
            length_s = write_tasks(folder / f"bag{tasks}", tasks)
            words = ["evaluate", model, folder / f"bag{tasks}", "--out", folder / "report"]
            measured.append((length_s, *cost(*words)))
    (short_s, short_cpu_s, short_mb), (long_s, long_cpu_s, long_mb) = measured
    work = f"evaluate, {long_s / 60:.0f} min of features at 10 Hz and tracks at 20 Hz"
    note = f"{long_cpu_s:.1f} s on one core, start-up and report included"
    yield Row(f"{work}, beside real time", long_s / long_cpu_s, "x", at_least=100, note=note)
    further = (long_s - short_s) / (long_cpu_s - short_cpu_s)
    yield Row("The same, for each further minute", further, "x", at_least=100)
    note = f"{short_mb:.0f} MB, then {long_mb:.0f} MB"
    yield Row("evaluate: memory at 10x the bag", long_mb / short_mb, "x", 1.2, note=note)


def write_tasks(path: Path, count: int) -> float:
    """Write some simulated tasks one after another as one bag, and return its seconds."""
    activities: list[Segment] = []
    sub_activities: list[Segment] = []
    start_s = 0.0
    with write_bag(path) as bag:
        for seed in range(count):
            origin_ns = ORIGIN_NS + to_ns(start_s)
            task = simulate(seed, origin_ns=origin_ns, feature_size=FEATURE_SIZE)
            bag.write(Event(origin_ns, EventKind.RESET))
            for value in inputs(replace(task, images=None)):
                bag.write(value)
            activities += [s._replace(start_s=s.start_s + start_s) for s in task.activities]
            sub_activities += [s._replace(start_s=s.start_s + start_s) for s in task.sub_activities]
            start_s += task.duration_s
        labels = {"activities": tuple(activities), "sub_activities": tuple(sub_activities)}
        bag.write(Recording(path.name, origin_ns=ORIGIN_NS, **labels))
    return start_s
