"""`check`, `convert`, `export` and label reading, on a usual input and on ten times that."""

from __future__ import annotations

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from timing import Row

from anticipation_ros.core.clock import to_ns
from anticipation_ros.core.observations import Image
from anticipation_ros.io.bags import write_bag
from anticipation_ros.simulation.kitchen import inputs, simulate

# Each job runs in a process of its own, which reports its CPU time and its peak of memory.
_MEASURED = """
import contextlib, json, re, sys, time
from anticipation_ros.cli.main import main
from anticipation_ros.io.datasets import load_dataset
with contextlib.redirect_stdout(None):
    code = main(sys.argv[1:]) if sys.argv[1] != "load" else not load_dataset(sys.argv[2], fps=30)
peak_kb = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
print(json.dumps([time.process_time(), int(peak_kb) / 1000]))
sys.exit(code)
"""
_GROWTH = 10


def cost(*arguments: object) -> list[float]:
    """Run a command, and return its seconds of CPU and its peak megabytes."""
    words = [sys.executable, "-c", _MEASURED, *map(str, arguments)]
    return json.loads(subprocess.run(words, check=True, stdout=subprocess.PIPE, timeout=900).stdout)


def run() -> Iterator[Row]:
    jobs = {
        "check, 1 min of images and tracks": _check,
        "convert, 2 min of 2048 features at 15 fps": _convert,
        "export, 5 s of 640x480 at 30 fps": _export,
        "export --overlay, 5 s of images and tracks": _overlay,
        "load an ELAN export of 10,000 rows": _elan,
        "load a BORIS export of 10,000 rows": _boris,
        "load 10,000 regions of Label Studio": _label_studio,
        "load 10,000 frame ranges": _ranges,
        "load a table of 10,000 rows": _table,
        "load 50 files of 10,000 frame labels": _frames,
    }
    for work, prepare in jobs.items():
        measured = []
        for scale in (1, _GROWTH):
            with tempfile.TemporaryDirectory() as folder:
                measured.append(cost(*prepare(Path(folder), scale)))
        (usual_s, usual_mb), (large_s, large_mb) = measured
        note = f"{usual_s:.2f} s, then {large_s:.2f} s, start-up included"
        yield Row(f"{work}: time at 10x", large_s / usual_s, "x", _GROWTH, note=note)
        # Labels are held in memory. Everything else streams.
        most = _GROWTH if work.startswith("load") else 1.2
        note = f"{usual_mb:.0f} MB, then {large_mb:.0f} MB"
        yield Row(f"{work}: memory at 10x", large_mb / usual_mb, "x", most, note=note)


def _check(folder: Path, scale: int) -> list[object]:
    values = list(inputs(simulate(0)))
    lap_ns = values[-1].stamp_ns - values[0].stamp_ns + to_ns(0.05)
    with write_bag(folder / "bag") as bag:
        for lap in range(scale):
            for value in values:
                bag.write(replace(value, stamp_ns=value.stamp_ns + lap * lap_ns))
    return ["check", folder / "bag"]


def _convert(folder: Path, scale: int) -> list[object]:
    (folder / "labels.csv").write_text(f"recording,start,end,activity\na,0,{120 * scale},stir\n")
    # Features x frames, as most of the field stores them, is the slower way to read.
    np.save(folder / "a.npy", np.random.default_rng(0).random((2048, 1800 * scale), np.float32))
    return ["convert", folder, "a", "--fps", 15, "--out", folder / "bag"]


def _export(folder: Path, scale: int) -> list[object]:
    recording = simulate(0, size=(640, 480), camera_hz=30)
    assert recording.images
    frames: Iterator[Image] = recording.images()
    with write_bag(folder / "bag") as bag:
        for _, image in zip(range(150 * scale), frames, strict=False):
            bag.write(image)
    return ["export", folder / "bag"]


def _overlay(folder: Path, scale: int) -> list[object]:
    values = list(inputs(simulate(0)))
    with write_bag(folder / "bag") as bag:
        for value in values:
            if value.stamp_ns - values[0].stamp_ns < to_ns(5 * scale):
                bag.write(value)
    return ["export", folder / "bag", "--overlay", "shipped"]


def _steps(scale: int) -> Iterator[tuple[int, int, str]]:
    """One long recording, in seconds or in frames."""
    return ((row + 1, row + 2, f"step_{row % 17}") for row in range(10_000 * scale))


def _elan(folder: Path, scale: int) -> list[object]:
    header = "Begin Time - ss.msec\tEnd Time - ss.msec\tActivity\n"
    rows = (f"{start}.000\t{end}.000\t{name}\n" for start, end, name in _steps(scale))
    (folder / "run.txt").write_text(header + "".join(rows))
    return ["load", folder]


def _boris(folder: Path, scale: int) -> list[object]:
    header = "Observation id,Subject,Behavior,Modifier #1,Behavior type,Start (s),Stop (s)\n"
    rows = (f"run,p1,{name},cup,STATE,{start},{end}\n" for start, end, name in _steps(scale))
    (folder / "labels.csv").write_text(header + "".join(rows))
    return ["load", folder]


def _label_studio(folder: Path, scale: int) -> list[object]:
    regions = [
        {"ranges": [{"start": 30 * start, "end": 30 * end - 1}], "timelinelabels": [name]}
        for start, end, name in _steps(scale)
    ]
    task = {"id": 1, "video": "run.mp4", "videoLabels": regions}
    (folder / "labels.json").write_text(json.dumps([task]))
    return ["load", folder]


def _ranges(folder: Path, scale: int) -> list[object]:
    rows = (f"{30 * start - 29}-{30 * start} {name}\n" for start, _, name in _steps(scale))
    (folder / "run.labels").write_text("".join(rows))
    return ["load", folder]


def _table(folder: Path, scale: int) -> list[object]:
    rows = (
        f"run_{row // 20},{row % 20 * 4.5},{row % 20 * 4.5 + 4},step_{row % 17},p{row // 200}\n"
        for row in range(10_000 * scale)
    )
    (folder / "labels.csv").write_text("recording,start,end,activity,person\n" + "".join(rows))
    return ["load", folder]


def _frames(folder: Path, scale: int) -> list[object]:
    (folder / "groundTruth").mkdir()
    for number in range(50 * scale):
        text = "".join(f"step_{step}\n" * 500 for step in range(20))
        (folder / "groundTruth" / f"run_{number}.txt").write_text(text)
    return ["load", folder]
