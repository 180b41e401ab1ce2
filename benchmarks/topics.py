"""The live nodes: latency beside bare relays, the load with a camera, and the time to exit."""

from __future__ import annotations

import signal
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import chain, islice, pairwise, takewhile
from pathlib import Path

import numpy as np
import psutil
from models import FEATURE_SIZE, with_segmenter
from timing import Row

from anticipation_ros import api
from anticipation_ros.core import topics
from anticipation_ros.io import messages
from anticipation_ros.io.bags.cdr import serialize
from anticipation_ros.nodes.dialect import message_class, to_message
from anticipation_ros.simulation import kitchen

sys.path.append(str(Path(__file__).parents[1] / "test"))
from commands import cli_command
from live import NODES, Graph, live_graph, node_command

_FRAMES = 1000
_LOAD_S = 20


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with live_graph(folder) as graph:
            yield from _latency(graph, with_segmenter(folder / "features", "features"), folder)
        camera = with_segmenter(folder / "camera", "images", runs=3)
        with live_graph(folder) as graph:
            yield from _load(graph, camera)
        for number in (signal.SIGINT, signal.SIGTERM):
            yield _exit(folder, camera, number)


def _latency(graph: Graph, model: Path, folder: Path) -> Iterator[Row]:
    loaded = api.load(model)
    runs = (
        kitchen.simulate(
            k,
            origin_ns=api.to_ns(1000 * (k + 1)),
            camera_hz=loaded.segmenter.rate_hz,
            feature_size=FEATURE_SIZE,
        )
        for k in range(50)
    )
    frames = list(islice(chain.from_iterable(each.features() for each in runs), _FRAMES))
    pipeline = loaded.pipeline()
    outputs, costs_s = [], []
    for frame in frames:
        start_s = time.thread_time()
        outputs += pipeline.push(frame)
        costs_s.append(time.thread_time() - start_s)
    for percent in (50, 99):
        work = f"Feature in to forecast out without ROS, CPU time, percentile {percent}"
        yield Row(work, 1e3 * np.percentile(costs_s[20:], percent), "ms")
    hops = (topics.FRAME_FEATURES, topics.OBSERVED_ACTIVITIES, topics.FUTURE_ACTIVITIES)
    for source, target in pairwise(hops):
        sizes = sorted((serialize(o) for o in outputs[::5] if isinstance(o, target.value)), key=len)
        (folder / target.name).write_bytes(sizes[len(sizes) // 2])
        graph.start(
            [
                sys.executable,
                Path(__file__).with_name("relay.py"),
                source.name,
                target.name,
                folder / target.name,
            ]
        )
    for name in NODES:
        graph.start(node_command(name, "--log-level", "error", model=model))

    heard: dict[tuple[str, int], float] = {}
    delays_s: dict[str, list[float]] = {"": [], "/bare": []}
    for space in delays_s:

        def hear(message: object, space: str = space) -> None:
            heard.setdefault((space, messages.stamp_ns(message.header.stamp)), time.perf_counter())

        graph.node.create_subscription(
            message_class(hops[-1].type), f"{space}/{hops[-1].name}", hear, 10
        )
        graph.publisher(hops[0], space)
    graph.wait(5)
    for frame in frames:
        for space, delays in delays_s.items():
            message, key = to_message(frame), (space, frame.stamp_ns)
            start_s = time.perf_counter()
            graph.publisher(hops[0], space).publish(message)
            delays.append(graph.until(lambda key=key: heard.get(key)) - start_s)
            graph.wait(0.01)
    for percent, most in ((50, None), (99, 3)):
        ours_s, bare_s = (np.percentile(delays[20:], percent) for delays in delays_s.values())
        work = f"Feature in to `/future_activities` out, percentile {percent}, beside bare relays"
        yield Row(
            work,
            ours_s / bare_s,
            "x",
            most,
            note=f"{ours_s * 1e3:.1f} ms against {bare_s * 1e3:.1f} ms",
        )


def _camera_and_tracks(seconds: float) -> list[messages.Value]:
    recording = kitchen.simulate(5, size=(640, 480), camera_hz=30, tracks_hz=30)
    end_ns = recording.origin_ns + api.to_ns(seconds)
    return list(takewhile(lambda value: value.stamp_ns < end_ns, kitchen.inputs(recording)))


def busy_cores(graph: Graph, process: psutil.Process, values: list[messages.Value]) -> float:
    """Play the values in real time, and return the cores that the process takes meanwhile."""
    busy_s, start_s = sum(process.cpu_times()[:2]), time.monotonic()
    graph.play(values)
    return (sum(process.cpu_times()[:2]) - busy_s) / (time.monotonic() - start_s)


def _load(graph: Graph, model: Path) -> Iterator[Row]:
    process = psutil.Process(graph.start(cli_command("run", "--model", model)).pid)
    histories = graph.listen(topics.OBSERVED_ACTIVITIES)
    graph.until(lambda: histories)
    values = _camera_and_tracks(_LOAD_S)
    graph.play(values[:200])
    histories.clear()
    cores = busy_cores(graph, process, values)
    rate_hz, taken_hz = (
        api.load(model).segmenter.rate_hz,
        len({h.stamp_ns for h in histories}) / _LOAD_S,
    )
    yield Row(
        "Frames taken of a 640x480 camera at 30 Hz, of the default backbone's rate",
        100 * taken_hz / rate_hz,
        "%",
        at_least=98,
        note=f"{rate_hz:g} Hz",
    )
    yield Row("The whole graph with that camera and tracks at 30 Hz", cores, "cores", 1.5)
    yield Row("Its memory, in one process", process.memory_info().rss / 1e6, "MB", 600)


def _exit(folder: Path, model: Path, number: signal.Signals) -> Row:
    """The signal comes amid input, to the nodes in one process and then in three."""
    waits_s = []
    together = [cli_command("run", "--model", model)]
    for commands in (together, [node_command(name, model=model) for name in NODES]):
        with live_graph(folder) as graph:
            processes = [graph.start(command) for command in commands]
            graph.until(lambda: all(f"{name}: status" in graph.diagnostics for name in NODES))
            graph.play(_camera_and_tracks(2))
            start_s = time.monotonic()
            for process in processes:
                process.send_signal(number)
            assert not any(process.wait(30) for process in processes)
            waits_s.append(time.monotonic() - start_s)
    note = "{:.2f} s in one process, {:.2f} s in three".format(*waits_s)
    return Row(f"From {number.name} until the nodes have exited", max(waits_s), "s", 2, note=note)
