"""Tasks and stated events: through the command line, the API and the topics, at two sizes."""

from __future__ import annotations

import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from bags import cost
from timing import Row

from anticipation_ros import api
from anticipation_ros.core import topics

sys.path.append(str(Path(__file__).parents[1] / "test"))
from commands import cli_command
from live import live_graph

_STEPS, _RUNS, _EVENTS = 8, 10, 300
_BY_NAME = ("--source", "images")


def run() -> Iterator[Row]:
    for tasks in (3, 30):
        with tempfile.TemporaryDirectory() as name:
            yield from _rows(Path(name), tasks)


def _rows(folder: Path, tasks: int) -> Iterator[Row]:
    size, table, model = f"{tasks} tasks", folder / "typed.csv", folder / "model"
    recipes = _write_runs(table, tasks)
    (so_far := folder / "so_far.csv").write_text(f"start,end,activity\n0,5,{recipes[0][0]}\n")
    trigger = ["--activity", recipes[0][3], "--lead", 5]
    jobs = {
        f"`train`, {_RUNS} typed runs of each": ["train", table, "--out", model],
        "`train --source images`": ["train", table, "--out", folder / "named", *_BY_NAME],
        "`forecast --task`": ["forecast", model, so_far, "--task", "task 0"],
        "`evaluate --tell-task --activity`, one run of each": [
            *("evaluate", model, folder / "new.csv", "--out", folder / "report"),
            *("--tell-task", "--jobs", 1, *trigger),
        ],
    }
    _write_runs(folder / "new.csv", tasks, runs=1)
    for work, words in jobs.items():
        seconds, megabytes = cost(*words)
        yield Row(f"{work}, {size}", seconds, "s", note=f"{megabytes:.0f} MB")

    events, pipeline, costs_s = list(_events(recipes)), api.load(model).pipeline(), []
    for event in events:
        start_s = time.thread_time()
        pipeline.push(event, event.stamp_ns)
        costs_s.append(time.thread_time() - start_s)
    note = f"the slowest {max(costs_s) * 1e3:.0f} ms"
    yield Row(f"An event to its forecast, API, {size}", _median_ms(costs_s), "ms", note=note)

    with live_graph(folder) as graph:
        graph.start(cli_command("run", "--model", model, "--ros-args", "--log-level", "error"))
        forecasts, waits_s = graph.listen(), []
        graph.publisher(topics.EVENTS)
        graph.until(lambda: forecasts)
        for event in events[:50]:
            graph.wait(0.15)
            start_s, stamp_ns = time.perf_counter(), time.time_ns()
            graph.send(event._replace(stamp_ns=stamp_ns))
            graph.until(lambda stamp_ns=stamp_ns: forecasts[-1].stamp_ns >= stamp_ns)
            waits_s.append(time.perf_counter() - start_s)
    yield Row(f"An event to its forecast, topics, {size}", _median_ms(waits_s), "ms")


def _median_ms(seconds: list[float]) -> float:
    return 1e3 * statistics.median(seconds)


def _write_runs(path: Path, tasks: int, runs: int = _RUNS) -> list[list[str]]:
    """Each task takes its steps from a stock that grows with the tasks. Return their steps."""
    stock, rng = [f"use thing {number}" for number in range(4 * tasks)], np.random.default_rng(0)
    recipes = [rng.choice(stock, _STEPS, replace=False).tolist() for _ in range(tasks)]
    lines, rng = ["recording,start,end,activity,person,task"], np.random.default_rng(runs)
    for task, run in np.ndindex(tasks, runs):
        edges_s = np.cumsum([0, *rng.lognormal(2, 0.3, _STEPS)]).round(1)
        for step, start_s, end_s in zip(recipes[task], edges_s, edges_s[1:], strict=False):
            lines.append(f"{path.stem}{task}_{run},{start_s},{end_s},{step},p{run % 5},task {task}")
    path.write_text("\n".join(lines))
    return recipes


def _events(recipes: list[list[str]]) -> Iterator[api.Event]:
    """One session that never ends: each task is told, and each of its steps started and done."""
    said: list[tuple[api.EventKind, str]] = []
    for task, steps in enumerate(recipes):
        said.append((api.EventKind.TASK, f"task {task}"))
        said += [(kind, s) for s in steps for kind in (api.EventKind.STARTED, api.EventKind.DONE)]
        said += [(api.EventKind.RETRACT, steps[-1]), (api.EventKind.DONE, steps[-1])]
    for number, (kind, name) in enumerate(islice(cycle(said), _EVENTS), 1):
        yield api.Event(api.to_ns(4 * number), kind, name)
