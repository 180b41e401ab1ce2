"""From a recording, through the commands and the live nodes, to a subscriber in this process."""

import json
import signal
import subprocess
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from kitchen import FEATURE_SIZE
from live import cli_command

from anticipation_ros import api
from anticipation_ros.core import topics
from anticipation_ros.evaluation.scores import score_forecasts
from anticipation_ros.io.bags import Bag, write_recording
from anticipation_ros.io.bags.streams import bag_labels
from anticipation_ros.io.datasets import load_dataset
from anticipation_ros.simulation.kitchen import inputs, simulate


def anticipation(*arguments, code=0, **options):
    done = subprocess.run(
        cli_command(*arguments), capture_output=True, text=True, timeout=280, **options
    )
    assert done.returncode == code, done.stderr
    return done


def assert_valid(forecast):
    weights = [timeline.weight for timeline in forecast.timelines]
    assert sum(weights) == pytest.approx(1, abs=1e-4)
    assert weights == sorted(weights, reverse=True)
    for _, task_ends, segments in forecast.timelines:
        assert segments[0].start_s <= 0
        assert all(s.duration_s >= 0 and s.activity in forecast.vocabulary for s in segments)
        assert all(abs(a.end_s - b.start_s) < 1e-2 for a, b in pairwise(segments))
        assert task_ends or segments[-1].end_s >= forecast.horizon_s - 1e-2
    assert (forecast.probabilities.sum(axis=1) < 1 + 1e-4).all()
    assert (np.diff(forecast.started_by, axis=0) > -1e-6).all()


def replayed(graph, data, split, folder, *train_options):
    """Train on a split, and listen while its first test recording is replayed."""
    model, bag = folder / "model", folder / "bag"
    anticipation("train", data, "--split", split, "--out", model, *train_options)
    name = load_dataset(data, split=split).test[0].name
    anticipation("convert", data, name, "--split", split, "--out", bag)
    forecasts = graph.listen()
    replay = graph.start(
        cli_command("replay", bag, "--model", model, "--rate", 20, "--domain", graph.domain)
    )
    while replay.poll() is None:
        graph.wait(0.2)
    assert replay.returncode == 0, replay.output
    return bag_labels(Bag(bag)), forecasts


@pytest.mark.timeout(600)
def test_a_salad_recording_gives_valid_varied_and_useful_timelines(graph, real_data, tmp_path):
    truth, heard = replayed(graph, real_data / "50salads_cnn", 1, tmp_path)
    forecasts = [forecast for forecast in heard if forecast.ok]
    assert len(forecasts) > truth.duration_s
    for forecast in forecasts[::10]:
        assert_valid(forecast)
    orders = [{tuple(s.activity for s in t.segments) for t in f.timelines} for f in forecasts]
    assert np.median([len(distinct) for distinct in orders]) > 10
    ahead = score_forecasts((truth, heard)).ahead
    assert ahead.brier < ahead.frequencies_brier
    assert ahead.accuracy > ahead.frequencies_accuracy


def test_a_new_kitchen_video_gives_timelines_through_the_live_nodes(real_data, tmp_path):
    gtea = real_data / "gtea"
    video = load_dataset(gtea, split=1).test[0]
    anticipation("train", gtea, "--split", 1, "--out", "model", cwd=tmp_path)
    anticipation("convert", gtea, video.name, "--out", "bag", cwd=tmp_path)
    anticipation("replay", "bag", "--model", "model", "--rate", 10, "--out", "out", cwd=tmp_path)
    heard = [m.value() for m in Bag(tmp_path / "out").messages([topics.FUTURE_ACTIVITIES])]
    forecasts = [forecast for forecast in heard if forecast.ok]
    assert len(forecasts) > max(video.duration_s, 0.8 * len(heard))
    for forecast in forecasts[::10]:
        assert_valid(forecast)
    assert len({forecast.current_activity for forecast in forecasts}) > 2


@pytest.mark.timeout(600)
def test_a_fourth_subjects_tracks_give_an_outlook_on_future_activities(graph, real_data, tmp_path):
    _, forecasts = replayed(graph, real_data / "cad120", 4, tmp_path)
    outlooks = [f.short_range for f in forecasts if f.short_range.health.status is api.Status.OK]
    assert len(outlooks) > len(forecasts) / 2
    assert len({outlook.sub_activity for outlook in outlooks}) > 2
    assert all(0 <= o.handled_soon <= 1 for outlook in outlooks for o in outlook.objects)
    assert max(o.handled_soon for outlook in outlooks for o in outlook.objects) > 0.5
    assert forecasts[-1].health.reason is api.Reason.SWITCHED_OFF


def test_the_demo_shows_timelines_and_a_simulated_score_outside_the_shells_domain(graph):
    forecasts = graph.listen()
    demo = graph.start(cli_command("demo", "--rate", 20))
    while demo.poll() is None:
        graph.wait(0.2)
    assert demo.returncode == 0, demo.output
    assert "|pour_milk" in demo.output and "Simulated score" in demo.output
    assert not forecasts


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    path = tmp_path_factory.mktemp("bags") / "run"
    write_recording(simulate(3, feature_size=FEATURE_SIZE, tracks_hz=0), path)
    return path


def test_a_replay_loses_nothing_and_gives_the_offline_forecasts(bag, feature_model, tmp_path):
    done = anticipation(
        "replay", bag, "--model", feature_model, "--out", tmp_path / "out", "--rate", 100, "--json"
    )
    assert json.loads(done.stdout)["lost"] == 0
    live = {
        f.stamp_ns: f
        for m in Bag(tmp_path / "out").messages([topics.FUTURE_ACTIVITIES])
        if (f := m.value()).ok
    }
    arrivals = ((m.receive_ns, m.value()) for m in Bag(bag).messages([topics.FRAME_FEATURES]))
    outputs = (output for _, output in api.load(feature_model).pipeline().play(arrivals))
    offline = {f.stamp_ns: f for f in outputs if isinstance(f, api.Forecast) and f.ok}
    assert live.keys() == offline.keys() and len(live) > 100
    for stamp_ns, forecast in live.items():
        assert_valid(forecast)
        np.testing.assert_allclose(
            forecast.probabilities, offline[stamp_ns].probabilities, atol=1e-5
        )


def test_a_replay_names_a_bag_that_does_not_fit_and_writes_nothing(feature_model, tmp_path):
    write_recording(simulate(3, feature_size=5, tracks_hz=0), tmp_path / "other")
    done = anticipation(
        "replay",
        "other",
        "--model",
        feature_model,
        "--out",
        "out",
        "--rate",
        100,
        code=2,
        cwd=tmp_path,
    )
    sentence = done.stderr.splitlines()[-1]
    assert "other does not fit" in sentence and "5" in sentence and str(FEATURE_SIZE) in sentence
    assert list(tmp_path.iterdir()) == [tmp_path / "other"]


def test_a_replay_never_overwrites_its_own_bag(bag):
    assert "holds the bag" in anticipation("replay", bag, "--out", bag, "--force", code=2).stderr


def test_an_interrupted_replay_leaves_no_half_bag(graph, bag, feature_model, tmp_path):
    replay = graph.start(
        cli_command("replay", bag, "--model", feature_model, "--out", tmp_path / "to" / "out")
    )
    graph.until(lambda: "Playing" in replay.output)
    assert replay.stop(signal.SIGTERM) == 130
    assert not list((tmp_path / "to").iterdir())


def test_the_papers_models_run_in_the_live_nodes(graph):
    model = Path(__file__).with_name("stored_models") / "format_1_paper"
    size = api.load(model).segmenter.feature_size
    graph.start(
        cli_command("run", "--model", model, "--ros-args", "-p", "rollouts:=25", "-p", "rate_hz:=1")
    )
    forecasts = graph.listen()
    task = replace(simulate(0, recipe="tea", tracks_hz=0, feature_size=size), images=None)
    graph.play(
        list(inputs(task)),
        lambda: forecasts and forecasts[-1].ok,
    )
    assert_valid(forecasts[-1])
