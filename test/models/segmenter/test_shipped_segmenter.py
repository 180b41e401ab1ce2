import subprocess
import sys
from itertools import islice

import numpy as np
import pytest
from toy_task import accuracy, labels

from anticipation_ros.core.errors import InputError
from anticipation_ros.core.observations import Image
from anticipation_ros.io.model_folder import ModelFolder
from anticipation_ros.io.video import read_video
from anticipation_ros.models.segmenter.images import decode_image
from anticipation_ros.simulation.kitchen import simulate

RNG = np.random.default_rng(0)


@pytest.fixture(scope="module")
def segmenter():
    return ModelFolder.open().segmenter("cpu")


def seen(seed, change=lambda rgb: rgb):
    for image in islice(simulate(seed).images(), 0, None, 2):
        rgb = np.clip(change(decode_image(image)), 0, 255).astype(np.uint8)
        yield Image.from_rgb(image.stamp_ns, rgb)


@pytest.mark.parametrize(
    "change",
    [lambda rgb: rgb, lambda rgb: 0.8 * rgb + RNG.normal(0, 4, rgb.shape)],
    ids=["as drawn", "dim and noisy"],
)
def test_it_follows_simulated_runs_that_it_never_saw(segmenter, change):
    runs = {seed: simulate(seed) for seed in range(3)}
    scores = [
        accuracy(segmenter, seen(s, change), r.activities, r.origin_ns) for s, r in runs.items()
    ]
    assert np.mean(scores) > 0.8


@pytest.mark.parametrize(
    "change",
    [
        lambda rgb: 0.1 * rgb,
        lambda rgb: np.full_like(rgb, 150),
        lambda rgb: np.full_like(rgb, (150, 60, 50)),
        lambda rgb: RNG.integers(256, size=rgb.shape),
    ],
    ids=["darkness", "paper on the lens", "a finger on the lens", "snow"],
)
def test_a_view_of_nothing_is_unknown(segmenter, change):
    assert set(labels(segmenter, islice(seen(0, change), 20))) == {"unknown"}


def test_every_real_home_is_unknown(segmenter, real_data):
    videos = sorted((real_data / "clips" / "videos").iterdir())
    assert len(videos) == 23
    for video in videos:
        assert set(labels(segmenter, islice(read_video(video), 0, None, 3))) == {"unknown"}, video


def test_a_truncated_image_leaves_no_trace(segmenter):
    images, plain, upset = list(islice(seen(0), 30)), segmenter.start(), segmenter.start()
    for image in images:
        with pytest.raises(InputError):
            upset.push(Image(image.stamp_ns, "rgb8", image.data[:99], 160, 120, 480))
        np.testing.assert_equal(plain.push(image), upset.push(image))


def test_it_needs_neither_torch_nor_transformers():
    code = (
        "import sys; from anticipation_ros.io.model_folder import ModelFolder;"
        "ModelFolder.open().segmenter().start(); sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, timeout=120)
