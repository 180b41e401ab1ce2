"""The segmenter: a step from features, early and late in a session, and a camera frame."""

from __future__ import annotations

import io
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import count, cycle, islice

import cv2
import numpy as np
import PIL.Image
import torch
import transformers
from models import eager
from timing import Row, in_b, side_by_side

from anticipation_ros.core.clock import to_ns
from anticipation_ros.core.observations import COMPRESSED, Features, Image
from anticipation_ros.core.parts import Segmenter
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.timeline import segments_from_frames
from anticipation_ros.models.common.job import Options
from anticipation_ros.models.segmenter.backbone import build_network
from anticipation_ros.models.segmenter.camera import DEFAULT_BACKBONE
from anticipation_ros.models.segmenter.images import PICTURE_SIZE, decode_image
from anticipation_ros.models.segmenter.restore import restore
from anticipation_ros.pipeline.perception import PerceptionStage
from anticipation_ros.pipeline.settings import PerceptionSettings
from anticipation_ros.simulation.kitchen import simulate
from anticipation_ros.training.activities import fit_segmenter

ACTIVITIES, FEATURES, RATE_HZ = 48, 128, 5


def run() -> Iterator[Row]:
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    yield from _features()
    yield from _camera()


def _stepper(segmenter: Segmenter, frames: list[Features] | list[Image]) -> Callable[[], object]:
    """Return a call that pushes the next frame and asks for the accounts, as the node does."""
    stage = PerceptionStage(segmenter, None, PerceptionSettings())
    loop, stamps_ns = cycle(frames), count(1, to_ns(1 / RATE_HZ))

    def step() -> object:
        frame = next(loop)
        object.__setattr__(frame, "stamp_ns", next(stamps_ns))  # A copy would be timed too.
        return stage.push(frame)

    return step


def _features() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    means, runs = rng.normal(size=(ACTIVITIES, FEATURES)), []
    for number in range(3):
        labels = np.repeat(rng.permutation(ACTIVITIES), 8 * RATE_HZ)
        vectors = means[labels] + 2 * rng.normal(size=(len(labels), FEATURES))
        frames = [Features(to_ns(i / RATE_HZ), vector) for i, vector in enumerate(vectors)]
        segments = segments_from_frames(map(str, labels), RATE_HZ)
        runs.append(Recording(str(number), activities=segments, features=partial(iter, frames)))
    segmenter = fit_segmenter(runs, Options()).part
    early, late = _stepper(segmenter, frames), _stepper(segmenter, frames)
    name = f"One step of the segmenter and the belief, from features, {ACTIVITIES} activities"
    yield in_b(name, early, at_most=0.1, repeats=300)
    for _ in range(8 * 3600 * RATE_HZ):
        late()
    yield in_b("The same after eight hours", late, at_most=0.1, repeats=300)


def _camera() -> Iterator[Row]:
    runs = [simulate(seed, size=(640, 480), camera_hz=RATE_HZ, tracks_hz=0) for seed in (1, 6)]
    images = list(islice(runs[0].images(), 20, 60))  # type: ignore[misc]
    short = [replace(r, activities=r.activities[:2], images=_first(r, 60)) for r in runs]
    stored = fit_segmenter(short, Options(device="cpu")).part.store()
    pixels = torch.randn(1, 3, *PICTURE_SIZE[::-1])
    segmenter = restore(stored, "cpu")
    backbone = segmenter.reader.backbone  # type: ignore[attr-defined]
    trunk = eager(build_network(backbone.config, backbone.weights), pixels, "cpu")
    whole = transformers.AutoModel.from_pretrained(DEFAULT_BACKBONE).eval()
    bare = eager(whole, torch.randn(1, 3, 224, 224), "cpu")
    steps = _stepper(segmenter, images), _stepper(segmenter, [_jpeg(i) for i in images])
    *ours_s, bare_s, trunk_s = side_by_side(*steps, bare, trunk, repeats=30)
    for kind, frame_s in zip(("raw", "JPEG"), ours_s, strict=True):
        for beside, other_s in (
            ("the bare backbone at 224x224", bare_s),
            ("the same layers at the same size, eager", trunk_s),
        ):
            note = f"{frame_s * 1e3:.3g} ms against {other_s * 1e3:.3g} ms"
            work = f"A 640x480 {kind} frame, beside {beside}"
            yield Row(work, frame_s / other_s, "x", 1.0, note=note)


def _first(recording: Recording, frames: int) -> Callable[[], Iterator[Image]]:
    return lambda: islice(recording.images(), frames)  # type: ignore[misc]


def _jpeg(image: Image) -> Image:
    file = io.BytesIO()
    PIL.Image.fromarray(decode_image(image)).save(file, "JPEG", quality=90)
    return Image(0, COMPRESSED, np.frombuffer(file.getvalue(), np.uint8))
