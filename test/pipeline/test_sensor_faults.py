"""Faults of a camera and of a feature network: never sure and wrong, never a false alarm."""

from dataclasses import replace
from functools import cache
from itertools import islice

import cv2
import numpy as np
import pytest
from kitchen import FEATURE_SIZE

from anticipation_ros import api
from anticipation_ros.api import Features, Image, Reason, Status
from anticipation_ros.core.clock import to_s
from anticipation_ros.core.observations import COMPRESSED
from anticipation_ros.core.timeline import labels_at
from anticipation_ros.models.common.job import Options
from anticipation_ros.models.segmenter.images import decode_image
from anticipation_ros.pipeline.perception import PerceptionStage
from anticipation_ros.pipeline.settings import PerceptionSettings
from anticipation_ros.simulation.kitchen import simulate
from anticipation_ros.training.activities import ActivityTrainer

SHIPPED = api.load()
RUNS = [simulate(seed, camera_hz=5, feature_size=FEATURE_SIZE) for seed in (1, 3)]
RNG = np.random.default_rng(0)
FAULT_S = 8.0


@cache
def pictures(run):
    return [(image.stamp_ns, decode_image(image)) for image in run.images()]


def filmed(run, change, from_s=FAULT_S):
    for stamp_ns, rgb in pictures(run):
        rgb = change(rgb) if to_s(stamp_ns - run.origin_ns) >= from_s else rgb
        yield Image.from_rgb(stamp_ns, np.clip(rgb, 0, 255).astype(np.uint8))


def watched(model, run, frames, from_s):
    """Return the healths from a time on, and the shares that are OK, right, and sure and wrong."""
    stage = PerceptionStage(model.segmenter, model.forecaster.course(), PerceptionSettings())
    healths, rows = [], []
    for history in (history for frame in frames for history in stage.push(frame)):
        if (time_s := to_s(history.stamp_ns - run.origin_ns)) >= from_s:
            said = history.accounts[0].spans[-1].activity
            share = sum(weight for weight, spans in history.accounts if spans[-1].activity == said)
            ok = history.health.status is Status.OK
            right = [said] == labels_at(run.activities, np.array([time_s]), "SIL")
            healths.append(history.health)
            rows.append((ok, right, ok and share >= 0.5 and not right))
    return healths, *np.mean(rows, axis=0)


def shifted(rgb, share):
    moved = np.float32([[1, 0, share * rgb.shape[1]], [0, 1, share * rgb.shape[0] / 2]])
    return cv2.warpAffine(rgb, moved, rgb.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)


def with_packet(rgb):
    return cv2.rectangle(rgb.copy(), (4, 98), (26, 114), (40, 90, 190), -1)


def jpeg(image):
    _, data = cv2.imencode(".jpg", decode_image(image)[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 80])
    return Image(image.stamp_ns, COMPRESSED, data.ravel())


CAMERA_FAULTS = {
    "red and blue swapped": (lambda rgb: rgb[..., ::-1], "red and blue"),
    "grey": (lambda rgb: np.repeat(rgb.mean(axis=2, keepdims=True), 3, axis=2), "no colour"),
    "upside down": (lambda rgb: rgb[::-1, ::-1], "upside down"),
    "the light off": (lambda rgb: 0.1 * rgb, "dark"),
    "overexposed": (lambda rgb: 5.0 * rgb, "overexposed"),
    "out of focus": (lambda rgb: cv2.blur(rgb, (17, 17)), "blurred"),
    "half covered": (lambda rgb: rgb * (np.arange(rgb.shape[1]) > 80)[:, None], "covered"),
    "a wrong row length": (lambda rgb: np.resize(rgb[:, 3:], rgb.shape), "unlike"),
    "snow": (lambda rgb: RNG.integers(256, size=rgb.shape), "unlike"),
}


@pytest.mark.parametrize(("change", "cause"), CAMERA_FAULTS.values(), ids=CAMERA_FAULTS)
def test_a_faulty_camera_is_not_ok_and_the_cause_is_named(change, cause):
    frames = islice(filmed(RUNS[0], change), 120)
    healths, ok, _, _ = watched(SHIPPED, RUNS[0], frames, FAULT_S + 1)
    assert ok < 0.1
    assert np.mean([cause in health.text for health in healths]) > 0.7, healths[-1]


@pytest.mark.parametrize("buffers", [1, 3])
def test_a_frozen_camera_is_not_ok_within_five_seconds(buffers):
    images = list(islice(RUNS[0].images(), 100))
    stuck = [
        replace(images[40 + n % buffers], stamp_ns=i.stamp_ns) for n, i in enumerate(images[40:])
    ]
    healths, ok, _, _ = watched(SHIPPED, RUNS[0], images[:40] + stuck, FAULT_S + 5)
    assert ok == 0 and healths[-1].reason is Reason.FROZEN_INPUT
    assert "still or frozen" in healths[-1].text


@pytest.mark.parametrize("encode", [lambda image: image, jpeg], ids=["raw", "JPEG"])
def test_a_still_scene_with_sensor_noise_stays_ok(encode):
    _, still = pictures(RUNS[0])[0]
    frames = filmed(RUNS[0], lambda _: still + RNG.normal(0, 2, still.shape), from_s=0)
    assert watched(SHIPPED, RUNS[0], map(encode, islice(frames, 150)), 0)[1] == 1


@pytest.mark.parametrize(
    "change",
    [lambda rgb: rgb, lambda rgb: shifted(rgb, 0.03), with_packet, lambda rgb: 0.8 * rgb],
    ids=["nothing", "a nudge", "a packet on the table", "a cloud"],
)
def test_a_small_lasting_change_is_absorbed_within_seconds(change):
    scores = [watched(SHIPPED, run, filmed(run, change), FAULT_S + 3)[1:] for run in RUNS]
    ok, right, _ = np.mean(scores, axis=0)
    assert ok > 0.9 and right > 0.8


def test_a_model_of_coffee_is_not_sure_of_juice():
    runs = [simulate(seed, recipe="coffee", camera_hz=5, tracks_hz=0) for seed in range(8)]
    trainer, model = ActivityTrainer(runs, Options(backbone="builtin")), api.load()
    model.segmenter, model.forecaster = trainer.segmenter().part, trainer.forecaster().part
    scores = {}
    for recipe in ("coffee", "juice"):
        new = [simulate(seed, recipe=recipe, camera_hz=5) for seed in range(200, 204)]
        scores[recipe] = np.mean([watched(model, r, r.images(), 0)[1:] for r in new], axis=0)
    assert scores["coffee"][0] > 0.9
    assert scores["juice"][2] < 0.2


FEATURE_FAULTS = {
    "all zero": lambda vector: 0 * vector,
    "stuck": lambda _: np.ones(FEATURE_SIZE),
    "unit length": lambda vector: vector / np.linalg.norm(vector),
    "times 255": lambda vector: 255 * vector,
    "after a softmax": lambda vector: np.exp(vector) / np.exp(vector).sum(),
    "an offset": lambda vector: vector + 3,
}


@pytest.mark.parametrize("change", FEATURE_FAULTS.values(), ids=FEATURE_FAULTS)
def test_faulty_features_are_not_ok(loaded, change):
    frames = [Features(f.stamp_ns, change(f.vector)) for f in RUNS[0].features()]
    healths, ok, _, _ = watched(loaded, RUNS[0], frames, 10)
    assert ok < 0.15 and "frame_features" in healths[-1].text
