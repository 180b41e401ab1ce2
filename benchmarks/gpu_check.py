"""`make gpu-check`: holds a GPU's answers to the CPU's, and prints how much quicker it is."""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from huggingface_hub.constants import HF_HOME
from models import eager, eager_siglip
from timing import Row, print_table, side_by_side

from anticipation_ros import api
from anticipation_ros.core import topics
from anticipation_ros.core.observations import Image
from anticipation_ros.models.common.devices import resolve_device
from anticipation_ros.models.segmenter.backbone import Backbone, build_network
from anticipation_ros.models.segmenter.camera import DEFAULT_BACKBONE
from anticipation_ros.models.segmenter.hub import fetch
from anticipation_ros.models.segmenter.image_text import SIGLIP
from anticipation_ros.models.segmenter.images import PICTURE_SIZE, decode_image, picture_of
from anticipation_ros.models.segmenter.views import Views
from anticipation_ros.models.segmenter.vision_transformer import VisionTransformer
from anticipation_ros.simulation.kitchen import simulate

sys.path.append(str(Path(__file__).parents[1] / "test"))
from commands import cli_command

DEVICES = ("cuda", "cpu")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backbone", default=DEFAULT_BACKBONE, help="of the model to train")
    backbone = parser.parse_args().backbone
    try:
        resolve_device("cuda", gains_from_gpu=True)
    except api.InputError as error:
        print(f"There is no GPU to check: {str(error).partition(': use')[0]}.", file=sys.stderr)
        return 1
    # Float32 is the reference, and cuDNN would otherwise round it.
    torch.backends.cudnn.allow_tf32 = False
    recording = simulate(90, size=(640, 480), camera_hz=5, tracks_hz=0, recipe="cereals")
    images = list(islice(recording.images(), 100))
    with tempfile.TemporaryDirectory() as name:
        rows = print_table(
            f"{torch.cuda.get_device_name()}, torch {torch.__version__}",
            _rows(Path(name), backbone, images),
        )
    return any(row.met is False for row in rows)


def _rows(folder: Path, backbone: str, images: list[Image]) -> Iterator[Row]:
    yield from _siglip(images[::20])
    yield from _backbone(backbone, images[::20])
    yield from _training(folder, backbone)
    for name, model in (
        ("the model trained on the GPU", folder / "cuda"),
        ("`kitchen`", "kitchen"),
    ):
        yield from _nodes(folder, name, model, images)


def _siglip(images: list[Image]) -> Iterator[Row]:
    frames, found = [decode_image(image) for image in images], []
    for device in reversed(DEVICES):
        embed = Views(VisionTransformer(fetch(SIGLIP), device, exact=device == "cpu")).start()
        found.append([embed(frame, 10.0 * number) for number, frame in enumerate(frames)])
    yield Row("SigLIP: the least cosine with float32 on the CPU", _cosine(*found), "", None, 0.999)
    yield _ratio("SigLIP", lambda: embed(frames[0], 0.0), eager_siglip("cuda"), 0.33)


def _backbone(name: str, images: list[Image]) -> Iterator[Row]:
    cuda, cpu = (Backbone.load(name, device) for device in DEVICES)
    cuda.warm_up()
    pictures = np.array([picture_of(image) for image in images])
    singly = np.concatenate([cuda.grids(picture[None]) for picture in pictures])
    cosine = min(_cosine(cpu.grids(pictures), found) for found in (singly, cuda.grids(pictures)))
    yield Row("The backbone: the least cosine with the CPU", cosine, "", at_least=0.999)
    network = build_network(cpu.config, cpu.weights)
    theirs = eager(network, torch.randn(1, 3, *PICTURE_SIZE[::-1]), "cuda")
    yield _ratio("The backbone", lambda: cuda.grids(picture_of(images[0])[None]), theirs)


def _ratio(name: str, ours: object, theirs: object, at_most: float | None = None) -> Row:
    ours_s, theirs_s = side_by_side(ours, theirs, repeats=200, clock=time.perf_counter)
    note = f"{ours_s * 1e3:.3g} ms against {theirs_s * 1e3:.3g} ms"
    work = f"{name}: a 640x480 frame, beside eager float32 on the GPU"
    return Row(work, ours_s / theirs_s, "x", at_most, note=note)


def _cosine(ours: object, theirs: object) -> float:
    rows = (torch.tensor(np.array(each, np.float32)).flatten(1) for each in (ours, theirs))
    return torch.cosine_similarity(*rows).min().item()


def _training(folder: Path, backbone: str) -> Iterator[Row]:
    """The two draw different random numbers, so their scores on new recordings are compared."""
    for name, count, seed in (("runs", 6, 0), ("new", 3, 50)):
        words = ["--recordings", count, "--seed", seed, "--recipe", "cereals"]
        _run("simulate", "--out", folder / name, *words)
    seconds, scores = [], []
    for device in DEVICES:
        start_s = time.perf_counter()
        options = ["--backbone", backbone, "--device", device]
        _run("train", folder / "runs", "--out", folder / device, *options, cache=folder / device)
        seconds.append(time.perf_counter() - start_s)
        said = _run("evaluate", folder / device, folder / "new", "--out", folder / "r", "--json")
        scores.append(json.loads(said.splitlines()[-1])["metrics"])
    for name in ("accuracy_now", "brier_10s", "handled_brier"):
        ours, theirs = (each[name] for each in scores)
        work = f"Training: the gap in `{name}` on new simulated recordings"
        yield Row(work, abs(ours - theirs), "", 0.08, note=f"{ours:.3f} against {theirs:.3f}")
    note = "{:.0f} s against {:.0f} s".format(*seconds)
    yield Row("Training: its time, beside the CPU's", seconds[0] / seconds[1], "x", note=note)


def _run(*words: object, cache: Path | None = None) -> str:
    own_cache = ["env", f"XDG_CACHE_HOME={cache}.cache", f"HF_HOME={HF_HOME}"] if cache else []
    command = [*own_cache, *cli_command(*words)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, timeout=1800).stdout.decode()


def _nodes(folder: Path, name: str, model: Path | str, images: list[Image]) -> Iterator[Row]:
    (ours, ours_s), (theirs, theirs_s) = (_live(folder, model, d, images) for d in DEVICES)
    work = f"The live nodes on {name}: the mean gap in the current activity's probabilities"
    yield Row(work, np.abs(ours - theirs).sum(axis=1).mean() / 2, "", 0.05)
    note = f"{ours_s * 1e3:.3g} ms against {theirs_s * 1e3:.3g} ms"
    yield Row("From a frame to its forecast, beside the CPU", ours_s / theirs_s, "x", note=note)


def _live(
    folder: Path, model: Path | str, device: str, images: list[Image]
) -> tuple[np.ndarray, float]:
    """Return each frame's probabilities, and the mean wait for them."""
    from live import live_graph

    with live_graph(folder) as graph:
        graph.start(cli_command("run", "--model", model, "--device", device))
        forecasts = graph.listen(topics.FUTURE_ACTIVITIES)
        # The network loads at the first frame. Stamps that then go back start a new session.
        graph.until(
            lambda: (
                graph.send(replace(images[0], stamp_ns=images[-1].stamp_ns + time.monotonic_ns()))
                or graph.wait(0.5)
                or any(forecast.health.has_data for forecast in forecasts)
            )
        )
        rows, start_s = [], time.perf_counter()
        for image in images:
            graph.send(image)
            graph.until(lambda image=image: forecasts[-1].stamp_ns == image.stamp_ns)
            rows.append(forecasts[-1].probabilities[0])
        return np.array(rows), (time.perf_counter() - start_s) / len(images)


if __name__ == "__main__":
    sys.exit(main())
