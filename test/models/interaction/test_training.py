from dataclasses import replace
from functools import cache, partial

import numpy as np
import pytest
from tracks import picked, with_human, with_objects

from anticipation_ros.core.clock import to_s
from anticipation_ros.core.errors import InputError
from anticipation_ros.core.scene import Scene, TrackFormat
from anticipation_ros.core.status import Status
from anticipation_ros.core.timeline import Segment, labels_at
from anticipation_ros.io.model_folder import Entry, save_model
from anticipation_ros.models.common.job import Options
from anticipation_ros.models.interaction.beliefs import Logits
from anticipation_ros.models.interaction.training import fit as interaction
from anticipation_ros.models.interaction.training.batches import to_batch, whole_clips
from anticipation_ros.models.interaction.training.calibration import (
    HeldOut,
    Truths,
    calibrate,
    fit_foresight,
)
from anticipation_ros.models.interaction.training.examples import (
    indices_at,
    make_example,
    object_labels,
)
from anticipation_ros.models.interaction.training.fit import fit_interaction
from anticipation_ros.models.interaction.training.network import frozen_network, predict
from anticipation_ros.simulation.kitchen import simulate

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@cache
def scenes_of(seed):
    return list(simulate(seed, tracks_hz=10).scenes())


def run(seed, change=lambda scene: scene, steps=70, **fields):
    scenes = [change(scene) for scene in scenes_of(seed)[:steps]]
    return replace(simulate(seed), scenes=partial(iter, scenes), **fields)


@pytest.fixture
def hurried(monkeypatch):
    recipes = {name: replace(r, updates=2, batch=3) for name, r in interaction._RECIPES.items()}
    monkeypatch.setattr(interaction, "_RECIPES", recipes)


def last_outlook(model, recording):
    session = model.start(0)
    return [session.step(scene) for scene in recording.scenes()][-1]


def test_it_learns_from_partly_labelled_runs_and_serves_from_a_folder(tmp_path):
    gapped = tuple(s for index, s in enumerate(simulate(0).sub_activities) if index % 4)
    runs = [
        run(0, steps=None, sub_activities=gapped),
        run(6, steps=None, affordances={}),
        run(1, steps=None),
        run(7, sub_activities=(), affordances={}),
    ]
    fitted = fit_interaction(runs, Options())
    assert fitted.scores["sub_activity_f1"] > 3 * fitted.scores["sub_activity_f1_commonest"]
    assert fitted.scores["handled_soon_brier"] < fitted.scores["handled_soon_brier_base_rate"]
    assert "held-out people" in fitted.verdict

    folder = save_model(tmp_path / "model", {"interaction": Entry(fitted.part.store(), {})}, {})
    session, unseen = folder.interaction().start(0, timelines=False), simulate(2)
    said = [session.step(scene).summary(0).sub_activity for scene in scenes_of(2)]
    times_s = np.array([to_s(scene.stamp_ns - unseen.origin_ns) for scene in scenes_of(2)])
    assert np.equal(said, labels_at(unseen.sub_activities, times_s, ""), dtype=object).mean() > 0.5


def in_3d(scene):
    def lifted(points, depth):
        return np.column_stack([points / 100, np.full(len(points), depth)])

    human, objects = scene
    return Scene(
        replace(human, positions=lifted(human.positions, 1.5)),
        replace(objects, centers=lifted(objects.centers, 1.2), sizes=lifted(objects.sizes, 0.1)),
    )


def with_vectors(scene):
    scene = with_human(scene, features=scene.human.positions[-1])
    return with_objects(scene, features=np.tile(scene.objects.sizes, 2))


def vector_alone(scene):
    blank = {"names": (), "positions": np.zeros((0, 2)), "confidence": []}
    return with_human(scene, features=np.nan_to_num(scene.human.positions[-1]), **blank)


def one_keypoint(scene):
    return with_human(scene, names=("tip",), positions=scene.human.positions[-1:], confidence=[1])


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (in_3d, (3, 5, 0, 0)),
        (with_vectors, (2, 5, 2, 4)),
        (vector_alone, (2, 0, 2, 0)),
        (one_keypoint, (2, 1, 0, 0)),
        (partial(picked, rows=[]), (2, 5, 0, 0)),
    ],
)
def test_every_kind_of_tracks_trains_and_runs(hurried, change, expected):
    runs = [run(0, change), run(1, change)]
    model = fit_interaction(runs, Options()).part
    dimensions, keypoints, *sizes = expected
    assert model.track_format == TrackFormat(dimensions, model.track_format.keypoints, *sizes)
    assert len(model.track_format.keypoints) == keypoints
    outlook = last_outlook(model, runs[0])
    assert outlook.health.status is Status.OK
    assert outlook.anticipated.sum() == pytest.approx(1, abs=1e-4)
    assert outlook.timelines


def test_without_affordances_handling_is_unknown(hurried):
    fitted = fit_interaction([run(0, affordances={}), run(1, affordances={})], Options("paper"))
    outlook = last_outlook(fitted.part, run(0))
    assert not fitted.part.architecture.peak_pooling
    assert outlook.affordances == ()
    assert np.isfinite(outlook.detected).all()
    assert np.isnan([thing.handled_soon for thing in outlook.objects]).all()
    assert "NaN" in fitted.verdict


@pytest.mark.parametrize(("at_rest", "told"), [("Untouched", True), ("ruhend", False)])
def test_handling_is_told_only_if_the_name_for_rest_is_known(hurried, at_rest, told):
    def renamed(seed):
        affordances = {
            name: tuple(
                s._replace(activity=at_rest if s.activity == "stationary" else "in_use")
                for s in segments
            )
            for name, segments in simulate(seed).affordances.items()
        }
        return run(seed, affordances=affordances)

    fitted = fit_interaction([renamed(0), renamed(1)], Options())
    outlook = last_outlook(fitted.part, run(0))
    assert np.isfinite(outlook.objects_detected).all()
    assert all(np.isfinite(thing.handled_now) == told for thing in outlook.objects)
    assert ("'stationary'" in fitted.verdict) != told


def test_an_unlabelled_object_is_at_rest_only_if_it_never_moves():
    recording = simulate(0)
    idle = {name for name, segments in recording.affordances.items() if len(segments) == 1}
    kept, moved = "bowl_1", "milk_1"
    partly = replace(recording, affordances={kept: recording.affordances[kept]})
    labels = object_labels(partly, scenes_of(0), "stationary")
    assert idle
    assert all(labels[name][0].activity == "stationary" for name in idle)
    assert moved not in labels


def test_the_same_seed_gives_the_same_weights(hurried):
    first, again, other = (
        fit_interaction([run(0, steps=40), run(1, steps=40)], Options(seed=seed)).part.weights
        for seed in (1, 1, 2)
    )
    assert all(np.array_equal(first[name], again[name]) for name in first)
    assert not np.array_equal(first["human.q_y.weight"], other["human.q_y.weight"])


def test_training_sees_what_the_live_session_sees(hurried):
    model = fit_interaction([run(0), run(1)], Options()).part
    weights = {name: members[0] for name, members in model.weights.items()}
    lone = replace(model, weights={name: weight[None] for name, weight in weights.items()})
    recording = run(0, steps=61)
    scenes = list(recording.scenes())
    example = make_example(recording, scenes, model.track_format, model.reader.physique, (), ())
    batch = to_batch(next(whole_clips(example, model.reader, 1)), model.reader)
    logits, _ = predict(frozen_network(model.architecture, weights), batch)
    offline = model.calibration.apply(
        Logits(*(part[-1] for part in logits)), np.ones(len(model.affordances))
    )
    assert last_outlook(lone, recording).anticipated == pytest.approx(
        offline.anticipated[0], abs=1e-5
    )


def test_calibration_undoes_overconfidence():
    random = np.random.default_rng(0)
    logits, soon = random.normal(0, 2, (4000, 3)), random.normal(0, 2, (4000, 1))
    labels = (logits + random.gumbel(size=logits.shape)).argmax(axis=1)
    happened = (soon[:, 0] + random.logistic(size=4000) > 0).astype(int)
    handling = np.array([False, True, True])
    said = Logits(*[3 * logits] * 2, *[3 * (logits + handling)] * 2, 2 * soon + 2)
    held = HeldOut(said, Truths(*[labels] * 4, happened, happened), None, None)
    sharpness, offsets = calibrate(held, handling)
    assert sharpness == pytest.approx([1 / 3] * 4 + [1 / 2], rel=0.1)
    assert offsets == pytest.approx([0, 0, -1, -1, -1], abs=0.15)


def test_foresight_is_trusted_only_at_the_horizons_where_it_told_something():
    random = np.random.default_rng(0)
    logits = random.normal(0, 2, (4000, 3, 3))
    labels = (logits + random.gumbel(size=logits.shape)).argmax(axis=-1)
    labels[:, 1], labels[:, 2] = random.choice(3, 4000, p=[0.7, 0.2, 0.1]), -1
    foresight = fit_foresight(HeldOut(None, Truths(*[labels[:, 0]] * 6), 2 * logits, labels))
    assert foresight.sharpness[0] == pytest.approx(0.5)
    assert foresight.trust == pytest.approx([1, 0, 0], abs=0.06)
    said = foresight.apply(2 * logits[None])
    assert np.abs(said[:, 1] - [0.7, 0.2, 0.1]).max() < 0.06
    assert np.abs(said[:, 2] - 1 / 3).max() < 0.03  # No recording was so long.


def test_timelines_keep_to_what_is_foretold_after_a_store(hurried, tmp_path):
    model = fit_interaction([run(0), run(1)], Options()).part
    usual = np.zeros_like(model.foresight.usual)
    usual[:, :2] = 0.75, 0.25
    model = replace(model, foresight=model.foresight._replace(trust=0 * usual[:, 0], usual=usual))
    folder = save_model(tmp_path / "model", {"interaction": Entry(model.store(), {})}, {})
    for outlook in folder.interaction().start(0).steps(scenes_of(0)[:30]):
        shares = np.zeros((4, len(model.sub_activities)))
        for weight, _, segments in outlook.timelines:
            said = indices_at(segments, np.array([2, 5, 10, 17]), model.sub_activities)
            shares[range(4), said] += weight
        assert shares == pytest.approx(usual[:4])


def test_held_out_outlooks_owe_nothing_to_the_recordings_labels(hurried):
    first, second = run(0), run(1)
    names = [segment.activity for segment in first.sub_activities]
    swapped = zip(first.sub_activities, names[1:] + names[:1], strict=True)
    other = replace(first, sub_activities=tuple(s._replace(activity=n) for s, n in swapped))
    ours, theirs = (fit_interaction([r, second], Options()) for r in (first, other))
    name = "human.q_y.weight"
    assert np.array_equal(ours.blind[first][name], theirs.blind[other][name])
    assert not any(np.array_equal(w, ours.blind[first][name]) for w in ours.part.weights[name])
    assert len(ours.held_out(first)) == 70


@pytest.mark.parametrize(
    ("runs", "cause"),
    [
        (lambda: [run(0)], "fewer than two recordings"),
        (
            lambda: [run(s, sub_activities=(Segment("a", 0, 5),)) for s in (0, 1)],
            "two sub-activities",
        ),
        (lambda: [run(0), run(1, in_3d)], "came in 3-D, but the first tracks have 2-D"),
        (lambda: [run(s, partial(with_human, confidence=[0] * 5)) for s in (0, 1)], "nobody"),
    ],
)
def test_data_that_cannot_teach_it_is_refused(runs, cause):
    with pytest.raises(InputError, match=cause):
        fit_interaction(runs(), Options())


@pytest.mark.parametrize(
    ("now", "ahead", "warning"),
    [(80, 60, None), (64, 20, "do not rely on its look ahead"), (7, 20, "do not rely on it.")],
)
def test_the_verdict_says_when_a_baseline_is_not_beaten(now, ahead, warning):
    scores = {
        "sub_activity_f1": now,
        "sub_activity_f1_commonest": 7,
        "sub_activity_ahead_f1": ahead,
        "sub_activity_ahead_f1_hold": 31,
    }
    verdict = interaction._verdict(scores, (), "people")
    assert warning in verdict if warning else "rely" not in verdict
