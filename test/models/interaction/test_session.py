"""The shipped model, live."""

import subprocess
import sys
from dataclasses import replace
from itertools import islice, pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tracks import delayed, losing, picked, seen_otherwise, with_human, with_objects

from anticipation_ros.core.clock import to_ns, to_s
from anticipation_ros.core.metrics.interaction import handled
from anticipation_ros.core.scene import Human, Objects, Scene
from anticipation_ros.core.status import Reason, Status
from anticipation_ros.core.timeline import labels_at
from anticipation_ros.io.cad120 import read_recordings
from anticipation_ros.io.model_folder import ModelFolder
from anticipation_ros.models.interaction.rollouts import HORIZON_S, SAMPLES, Sampler
from anticipation_ros.models.interaction.torch_ops import TorchOps
from anticipation_ros.models.interaction.training.examples import paced_scenes
from anticipation_ros.simulation.kitchen import simulate

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def play(model, scenes, seed=0, timelines=False):
    session = model.start(seed, timelines)
    return [session.step(scene) for scene in scenes]


def answered(outlooks):
    return np.mean([outlook.health.status is Status.OK for outlook in outlooks])


def assert_claims_nothing(outlook, reason):
    assert outlook.health[:2] == (Status.DEGRADED, reason)
    arrays = outlook.detected, outlook.anticipated, outlook.objects_detected
    assert all(np.isnan(array).all() for array in arrays)
    assert np.isnan([thing[-2:] for thing in outlook.objects]).all()
    assert not outlook.timelines


@pytest.mark.parametrize("seed", [0, 3, 4])
def test_it_follows_runs_that_it_has_not_seen(model, seed):
    run = simulate(seed, tracks_hz=10)
    outlooks = play(model, run.scenes())
    times_s = np.array([to_s(outlook.stamp_ns - run.origin_ns) for outlook in outlooks])
    said = [outlook.summary(0) for outlook in outlooks]
    now, ahead = (np.array(labels_at(run.sub_activities, times_s + s, "")) for s in (0, 1))
    assert answered(outlooks) > 0.97
    assert (now == [s.sub_activity for s in said]).mean() > 0.8
    foreseen = (ahead == [s.sub_activity_ahead for s in said]).mean()
    assert foreseen > (ahead == [s.sub_activity for s in said]).mean()
    cases = [
        (thing.handled_soon, handled(run.affordances[thing.id], times_s[[step]], s.window_s)[0])
        for step, s in list(enumerate(said))[::10]
        for thing in s.objects
    ]
    claims, truth = np.array([case for case in cases if case[1] >= 0]).T
    assert np.nanmean(np.square(claims - truth)) < truth.var() / 2


def test_an_outlook_does_not_contradict_itself(model, scenes):
    for outlook in play(model, scenes, timelines=True):
        assert outlook.detected.sum() == pytest.approx(1, abs=1e-4)
        assert all(0 <= t.handled_now <= t.handled_soon <= 1 for t in outlook.objects)
        weights = [timeline.weight for timeline in outlook.timelines]
        assert sum(weights) == pytest.approx(1)
        assert weights == sorted(weights, reverse=True)
        openings = np.zeros(len(outlook.detected))
        for weight, _, segments in outlook.timelines:
            openings[outlook.sub_activities.index(segments[0].activity)] += weight
            assert segments[0].start_s <= 0 < segments[0].end_s
            assert segments[-1].end_s == pytest.approx(HORIZON_S)
            for one, other in pairwise(segments):
                assert one.end_s == pytest.approx(other.start_s)
                assert one.activity != other.activity
        assert openings == pytest.approx(outlook.detected, abs=1 / SAMPLES)


def test_labels_are_shared_out_to_the_samples_that_they_suit(model):
    sampler, suited = Sampler(model.ops, np.random.default_rng(0)), np.arange(SAMPLES) % 3
    logits = 30 * np.eye(3, dtype=np.float32)[suited, None]
    own = sampler.shared_out(None, logits)[:, 0].argmax(axis=-1)
    assert own.tolist() == suited.tolist()
    told = sampler.shared_out(np.array([0.75, 0.25, 0]), logits)[:, 0]
    assert told.sum(axis=0).tolist() == [9, 3, 0]
    assert suited[told[:, 1] == 1].tolist() == [1, 1, 1]


def test_the_seed_decides_the_timelines_and_nothing_else(model, scenes):
    first, again, other = (play(model, scenes[:25], seed, True)[-1] for seed in (1, 1, 2))
    assert first.timelines == again.timelines != other.timelines
    assert first.objects == other.objects == play(model, scenes[:25])[-1].objects


def test_torch_gives_the_answers_of_numpy(model, scenes):
    ours, theirs = (
        play(m, scenes[:25], timelines=True)[-1] for m in (model, replace(model, ops=TorchOps()))
    )
    assert theirs.objects_anticipated == pytest.approx(ours.objects_anticipated, abs=1e-4)
    assert [t.weight for t in theirs.timelines] == [t.weight for t in ours.timelines]


def test_memory_follows_the_id_through_another_camera_and_order(model, scenes):
    random = np.random.default_rng(0)
    others = [
        picked(seen_otherwise(s, 4, 100), random.permutation(len(s.objects.ids)))
        for s in scenes[:60]
    ]
    ours, theirs = play(model, scenes[:60])[-1], play(model, others)[-1]
    assert theirs.anticipated == pytest.approx(ours.anticipated, abs=1e-3)
    soon = {thing.id: thing.handled_soon for thing in ours.objects}
    assert {thing.id: thing.handled_soon for thing in theirs.objects} == pytest.approx(
        soon, abs=1e-3
    )


def test_a_stretch_at_once_gives_the_outlooks_of_single_steps(model, scenes):
    eventful = [
        *(picked(s, [] if k < 4 else [k % 2, 2, 1 - k % 2]) for k, s in enumerate(scenes[:25])),
        *(losing(scene, *scene.human.names) for scene in scenes[25:32]),
        *scenes[32:60:3],
        *map(_scrambled, scenes[60:80]),
        *(delayed(scene, 3600) for scene in scenes[80:]),
    ]
    single = play(model, eventful, timelines=True)
    assert len({outlook.health.reason for outlook in single}) == 3
    for one, other in zip(single, model.start(0).steps(eventful), strict=True):
        assert (one.stamp_ns, one.health) == (other.stamp_ns, other.health)
        assert [thing[:4] for thing in one.objects] == [thing[:4] for thing in other.objects]
        assert [t.weight for t in one.timelines] == [t.weight for t in other.timelines]
        for name in ("detected", "anticipated", "objects_detected", "objects_anticipated"):
            np.testing.assert_allclose(getattr(one, name), getattr(other, name), atol=1e-5)


def test_half_the_rate_gives_much_the_same_answers(model, scenes):
    fast, slow = play(model, scenes)[::2], play(model, scenes[::2])
    agree = [a.detected.argmax() == b.detected.argmax() for a, b in zip(fast, slow, strict=True)]
    assert np.mean(agree) > 0.9


def test_after_a_long_gap_it_answers_as_a_new_session_would(model, scenes):
    later = [delayed(scene, 3600) for scene in scenes[100:115]]
    resumed = play(model, [*scenes[:30], *later], timelines=True)[-1]
    assert resumed.detected == pytest.approx(play(model, later)[-1].detected)
    assert resumed.timelines[0].segments[0].start_s > -2


def _crowded(scene):
    rows = np.arange(32) % len(scene.objects.ids)
    return picked(scene, rows, [f"{scene.objects.ids[row]}.{n}" for n, row in enumerate(rows)])


ORDINARY = {
    "no objects": lambda s: picked(s, []),
    "32 objects": _crowded,
    "one hand": lambda s: losing(s, "left_hand"),
    "no hands": lambda s: losing(s, "left_hand", "right_hand"),
    "no head": lambda s: losing(s, "head"),
    "unseen categories": lambda s: with_objects(s, categories=("wok",) * len(s.objects.ids)),
}


@pytest.mark.parametrize("change", ORDINARY.values(), ids=ORDINARY)
def test_ordinary_shortcomings_get_an_answer(model, scenes, change):
    outlooks = play(model, map(change, scenes[:60]), timelines=True)
    assert answered(outlooks) > 0.9
    assert np.isfinite(outlooks[-1].detected).all()
    assert np.isfinite(outlooks[-1].objects_anticipated).all()


def test_a_hidden_object_keeps_its_box_and_one_never_seen_has_no_probability(model, scenes):
    hidden = with_objects(scenes[1], centers=scenes[1].objects.centers * np.nan)
    first, second = play(model, [picked(scenes[0], [0]), hidden])
    assert second.objects[0].center == first.objects[0].center
    assert np.isfinite(second.objects[0].handled_soon)
    assert np.isnan([second.objects[1].handled_soon, *second.objects_detected[1]]).all()


def test_with_nobody_in_view_it_claims_nothing_and_then_recovers(model, scenes):
    gone = [losing(scene, *scene.human.names) for scene in scenes[10:60]]
    outlooks = play(model, [*scenes[:10], *gone, scenes[60]], timelines=True)
    assert_claims_nothing(outlooks[30], Reason.NO_PERSON)
    assert outlooks[-1].timelines


def _scrambled(scene):
    noise = np.random.default_rng(scene.stamp_ns).uniform(0, 160, scene.human.positions.shape)
    return with_human(scene, positions=noise)


STRANGE = {
    "noise": _scrambled,
    "upside down": lambda s: with_human(s, positions=s.human.positions * (1, -1)),
    "objects in other units": lambda s: Scene(s.human, seen_otherwise(s, 6).objects),
    "no hand": lambda s: with_human(s, names=(*s.human.names[:3], "a", "b")),
}


@pytest.mark.parametrize("change", STRANGE.values(), ids=STRANGE)
def test_strange_tracks_get_a_status_and_no_answer(model, scenes, change):
    outlooks = play(model, map(change, scenes[:30]), timelines=True)
    assert answered(outlooks) < 0.1
    assert_claims_nothing(outlooks[-1], Reason.UNFAMILIAR_INPUT)


def _as_named(*names):
    """Keep the simulated head, shoulders and hands that get a name."""
    rows = [row for row, name in enumerate(names) if name]
    return lambda s: with_human(
        s,
        names=tuple(filter(None, names)),
        positions=s.human.positions[rows],
        confidence=s.human.confidence[rows],
    )


SKELETONS = {
    "COCO": _as_named("nose", "left_shoulder", "right_shoulder", "left_wrist", "right_wrist"),
    "OpenPose": _as_named("Nose", "LShoulder", "RShoulder", "LWrist", "RWrist"),
    "Kinect": _as_named("HEAD", "SHOULDER_LEFT", "SHOULDER_RIGHT", "HAND_LEFT", "HAND_RIGHT"),
    "a head and hands": _as_named("head", "", "", "hand_1", "hand_2"),
    "wrists alone": _as_named("", "", "", "left_wrist", "right_wrist"),
    "shares of the image": lambda s: seen_otherwise(s, np.array([1 / 160, 1 / 120])),
}


@pytest.mark.parametrize("change", SKELETONS.values(), ids=SKELETONS)
def test_any_skeleton_with_a_hand_tells_what_is_handled(model, scenes, change):
    ours, theirs = (model.start(0, False).steps(s) for s in (scenes, map(change, scenes)))
    chances = [[thing.handled_now for o in each for thing in o.objects] for each in (ours, theirs)]
    assert answered(theirs) > 0.9
    assert np.corrcoef(np.nan_to_num(chances))[0, 1] > 0.7


def test_a_taught_model_finds_its_keypoints_under_other_names_or_says_so(scenes):
    folder = Path(__file__).parents[2] / "stored_models" / "format_1"
    taught = ModelFolder.open(folder).interaction("cpu")
    own, coco = (play(taught, s)[-1] for s in (scenes[:20], map(SKELETONS["COCO"], scenes[:20])))
    assert own.objects == coco.objects
    without_trunk = play(taught, map(SKELETONS["wrists alone"], scenes[:20]))[-1]
    assert_claims_nothing(without_trunk, Reason.UNFAMILIAR_INPUT)


def test_it_answers_in_a_real_kitchen(model, real_data):
    for recording in read_recordings(real_data / "cad120")[::16]:
        assert answered(play(model, islice(paced_scenes(recording), 50))) > 0.8


NUMBERS = st.sampled_from([np.nan, 0, 1e-30, 1, 40, 90, -1e9, 1e9])


@st.composite
def wild_scenes(draw, names):
    def points(count):
        return np.reshape(draw(st.lists(NUMBERS, min_size=2 * count, max_size=2 * count)), (-1, 2))

    stamp_ns, scenes = 0, []
    for gap_s in draw(st.lists(st.sampled_from([0.08, 0.1, 0.9, 2.5, 1e5]), max_size=6)):
        stamp_ns += to_ns(gap_s)
        ids = tuple(draw(st.lists(st.sampled_from("abc"), unique=True)))
        boxes = points(len(ids)), points(len(ids)), np.zeros((len(ids), 0))
        human = Human(stamp_ns, names, points(len(names)), np.ones(len(names)))
        scenes.append(Scene(human, Objects(stamp_ns, ids, ids, *boxes)))
    return scenes


@given(st.data())
def test_any_tracks_give_probabilities_or_a_status(model, data):
    trusting = replace(model, familiarity=model.familiarity._replace(limits=np.full(4, np.inf)))
    scenes = data.draw(wild_scenes(model.track_format.keypoints))
    for scene, outlook in zip(scenes, play(trusting, scenes, timelines=True), strict=True):
        assert tuple(thing.id for thing in outlook.objects) == scene.objects.ids
        if scene.human.present:
            assert outlook.anticipated.sum() == pytest.approx(1, abs=1e-4)
        else:
            assert_claims_nothing(outlook, Reason.NO_PERSON)


def test_the_live_path_imports_no_torch():
    code = (
        "import sys; from anticipation_ros.io.model_folder import ModelFolder;"
        "from anticipation_ros.simulation.kitchen import simulate;"
        "ModelFolder.open().interaction().start(0).step(next(simulate(0).scenes()));"
        "sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], timeout=120, check=False).returncode == 0
