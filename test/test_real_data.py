"""The default models on one real split each: through the live nodes, and against a floor.

Each floor lies a few points under the model's score, and a damaged copy must fall below it.
"""

from functools import cache
from itertools import islice

import numpy as np
import pytest
from commands import anticipation, assert_valid, cli_command

from anticipation_ros import api
from anticipation_ros.core import topics
from anticipation_ros.evaluation.outcome import Job
from anticipation_ros.evaluation.run import evaluate
from anticipation_ros.evaluation.scores import score_forecasts
from anticipation_ros.experiments.segmentation import score_segmenter
from anticipation_ros.io.bags import Bag
from anticipation_ros.io.bags.streams import bag_labels
from anticipation_ros.io.datasets import load_dataset
from anticipation_ros.io.model_folder import ModelFolder, save_model
from anticipation_ros.models.forecaster.training.scores import Scorer, true_trials
from anticipation_ros.pipeline.belief.transitions import Transitions


@pytest.fixture(scope="module")
def trained(real_data, tmp_path_factory):
    @cache
    def train(name, split):
        model = tmp_path_factory.mktemp(name) / "model"
        anticipation("train", real_data / name, "--split", split, "--out", model)
        return real_data / name, split, model

    return train


def segmenter_accuracy(model, data):
    course = Transitions(model.course(model.forecaster("cpu")))
    return score_segmenter(model.segmenter("cpu"), course, data.test)["online"]["accuracy"]


def forecaster_accuracy(model, data):
    forecaster = model.forecaster("cpu")
    scorer = Scorer(data.test, forecaster.vocabulary, seed=0)
    return scorer.scores([(forecaster, true_trials(data.test, 600))])["accuracy"]


def sub_activity_f1(model, data):
    return evaluate(Job(model), data, jobs=1).metrics["sub_activity_f1"]


def damaged(model, part, layers, path):
    """A copy in which half of some layers' weights are lost."""
    entries = {name: model.entry(name) for name in model.parts}
    weights, random = entries[part].stored.weights, np.random.default_rng(0)
    for name in sorted(name for name in weights if name.startswith(layers)):
        weights[name] = weights[name] * (random.random(weights[name].shape) < 0.5)
    return save_model(path, entries, model.chain)


@pytest.mark.timeout(600)
@pytest.mark.parametrize(
    ("name", "split", "part", "layers", "score", "floor"),
    [
        ("50salads_cnn", 1, "segmenter", "recogniser.embed", segmenter_accuracy, 0.64),
        ("breakfast", 1, "forecaster", ("next", "length", "log_s"), forecaster_accuracy, 0.70),
        ("cad120", 4, "interaction", "network.", sub_activity_f1, 0.72),
    ],
    ids=["segmenter", "forecaster", "interaction"],
)
def test_a_model_keeps_its_skill(trained, tmp_path, name, split, part, layers, score, floor):
    folder, _, path = trained(name, split)
    model, data = ModelFolder.open(path), load_dataset(folder, split=split)
    sound, worse = score(model, data), score(damaged(model, part, layers, tmp_path / "m"), data)
    assert sound >= floor > worse, (sound, worse)


@pytest.mark.timeout(600)
@pytest.mark.parametrize("fault", ["zero", "unit length", "another network"])
def test_a_salad_model_is_not_ok_on_the_wrong_features(trained, fault):
    folder, _, path = trained("50salads_cnn", 1)
    model, shares = api.load(path), []
    # Each split's features come from a network of its own.
    others = {r.name: r for r in load_dataset(folder, split=2).recordings}
    for recording in load_dataset(folder, split=1).test[:4]:
        stage, ok = model.pipeline().perception, []
        frames = (others[recording.name] if fault == "another network" else recording).features()
        for frame in islice(frames, 1, 200):
            scale = {"zero": 0, "unit length": 1 / np.linalg.norm(frame.vector)}.get(fault, 1)
            stage.push(api.Features(frame.stamp_ns, scale * frame.vector))
            ok.append(stage.health().status is api.Status.OK)
        shares.append(np.mean(ok[60:]))
    assert np.mean(shares) < 0.15


def replayed(graph, data, split, model, folder):
    """Listen while a split's first test recording is replayed."""
    bag = folder / "bag"
    name = load_dataset(data, split=split).test[0].name
    anticipation("convert", data, name, "--split", split, "--out", bag)
    forecasts = graph.listen()
    replay = graph.start(
        cli_command("replay", bag, "--model", model, "--rate", 100, "--domain", graph.domain)
    )
    while replay.poll() is None:
        graph.wait(0.2)
    assert replay.returncode == 0, replay.output
    return bag_labels(Bag(bag)), forecasts


@pytest.mark.timeout(600)
def test_a_salad_recording_gives_valid_varied_and_useful_timelines(graph, trained, tmp_path):
    truth, heard = replayed(graph, *trained("50salads_cnn", 1), tmp_path)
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
    pytest.importorskip("rclpy")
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
def test_a_fourth_subjects_tracks_give_an_outlook_on_future_activities(graph, trained, tmp_path):
    _, forecasts = replayed(graph, *trained("cad120", 4), tmp_path)
    outlooks = [f.short_range for f in forecasts if f.short_range.health.status is api.Status.OK]
    assert len(outlooks) > len(forecasts) / 2
    assert len({outlook.sub_activity for outlook in outlooks}) > 2
    assert all(0 <= o.handled_soon <= 1 for outlook in outlooks for o in outlook.objects)
    assert max(o.handled_soon for outlook in outlooks for o in outlook.objects) > 0.5
    assert forecasts[-1].health.reason is api.Reason.SWITCHED_OFF
