"""From a recording, through the commands and the live nodes, to a subscriber in this process."""

import json
import signal
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from commands import anticipation, assert_valid, cli_command
from kitchen import FEATURE_SIZE

from anticipation_ros import api
from anticipation_ros.core import topics
from anticipation_ros.io.bags import Bag, write_recording
from anticipation_ros.simulation.kitchen import inputs, simulate

pytest.importorskip("rclpy")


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
