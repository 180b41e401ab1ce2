from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from toy_task import SIZE, accuracy, fitted, recording, script

from anticipation_ros.core.clock import to_ns
from anticipation_ros.core.errors import InputError, UnreadableError
from anticipation_ros.core.observations import Features, Image
from anticipation_ros.core.recording import Recording
from anticipation_ros.io.frame_cache import on_disk
from anticipation_ros.models.common.job import Options
from anticipation_ros.models.segmenter.camera import ImageReader
from anticipation_ros.models.segmenter.readers import FeatureReader
from anticipation_ros.models.segmenter.restore import restore
from anticipation_ros.models.segmenter.training.descriptors import choose_rate_hz, described
from anticipation_ros.models.segmenter.training.network import Lstm
from anticipation_ros.models.segmenter.training.paper import _Gru
from anticipation_ros.simulation.kitchen import simulate
from anticipation_ros.training.activities import fit_segmenter


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


def lamp(colours, opened=None):
    """Two seconds of each flat colour."""
    if opened is not None:
        opened.append(True)
    for index, colour in enumerate(np.repeat(colours, 20, axis=0)):
        yield Image.from_rgb(to_ns(index / 10), np.full((8, 8, 3), colour, np.uint8))


def test_held_out_people_are_scored_beside_a_baseline():
    scores = fitted().scores
    assert scores["accuracy"] > 0.75 > 0.3 > scores["commonest_accuracy"]
    assert scores["unfamiliar"] < 0.02
    assert "held-out people" in fitted().verdict


def test_the_forecaster_gets_each_recordings_beliefs_up_to_its_end():
    for seed in range(8):
        *_, last = fitted().held_out[f"run{seed}"]
        assert last.stamp_ns / 1e9 == pytest.approx(recording(seed).duration_s, abs=0.5)
        assert len(last.accounts) > 1


def test_it_learns_from_tracks_and_activity_labels_alone():
    runs = [simulate(seed, recipe="tea", camera_hz=0, tracks_hz=5) for seed in range(7)]
    segmenter = restore(fit_segmenter(runs[1:], Options()).part.store(), "cpu")
    assert segmenter.track_format.dimensions == 2
    assert accuracy(segmenter, runs[0].scenes(), runs[0].activities, runs[0].origin_ns) > 0.7


def test_one_recording_trains_an_untested_model():
    images = partial(lamp, [(200, 0, 0), (0, 0, 200)] * 2)
    run = Recording("lamp", activities=script([("red", 2), ("blue", 2)] * 2), images=images)
    result = fit_segmenter([run], Options(backbone="builtin"))
    assert "untested" in result.verdict
    assert accuracy(result.part, list(images())[::2], run.activities) > 0.8


def test_images_are_read_once_until_they_change():
    opened = []
    run = Recording("lamp", images=partial(lamp, [(9, 9, 9)], opened), fingerprint="a")
    for fingerprint in "aab":
        load = described(replace(run, fingerprint=fingerprint), ImageReader(None), 5, on_disk)
        assert len(load().stamps_ns) == 10
    assert len(opened) == 2


def test_a_faulty_frame_is_skipped_but_a_faulty_recording_is_named():
    good = list(recording(0).features())
    frames = [*good[:5], Features(good[5].stamp_ns, np.zeros(3)), *good[6:]]
    run = Recording("odd", features=lambda: iter(frames))
    assert len(described(run, FeatureReader(SIZE), 4, on_disk)().seen) == len(good) - 1
    with pytest.raises(UnreadableError, match=r"odd.*12 numbers"):
        described(run, FeatureReader(3), 4, on_disk)


@pytest.mark.parametrize(("source_hz", "rate_hz"), [(30, 5), (29.97, 4.995), (7, 3.5), (3, 3)])
def test_the_rate_is_a_whole_fraction_of_the_sources(source_hz, rate_hz):
    frames = [Features(to_ns(index / source_hz), np.zeros(1)) for index in range(40)]
    assert choose_rate_hz([Recording("a", features=lambda: iter(frames))], "features") == rate_hz


@pytest.mark.parametrize(
    ("run", "options", "cause"),
    [
        (
            recording(0),
            Options(source="images", backbone="builtin"),
            "no labelled recording has images",
        ),
        (replace(recording(0), activities=script([("cut", 30)])), Options(), "fewer than two"),
    ],
)
def test_data_that_cannot_teach_is_refused(run, options, cause):
    with pytest.raises(InputError, match=cause):
        fit_segmenter([run], options)


def test_the_live_networks_compute_what_torch_trained():
    inputs = np.random.default_rng(0).normal(size=(9, 6)).astype(np.float32)
    lstm, gru = Lstm(6, 4, 2.0, 10), _Gru(6, 4, 2.0)
    ensemble = lstm.exported()
    memory = ensemble.blank()
    for frame, expected in zip(inputs, lstm.probabilities(inputs), strict=True):
        probabilities, memory = ensemble.step(frame, memory)
        np.testing.assert_allclose(probabilities, expected, atol=1e-5)
    windows = inputs.reshape(3, 3, 6)
    expected = gru(torch.from_numpy(windows)).softmax(dim=1).detach()
    np.testing.assert_allclose(gru.exported().posteriors(windows), expected, atol=1e-5)
