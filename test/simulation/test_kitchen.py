import pickle
from itertools import islice, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from anticipation_ros.core.errors import InputError
from anticipation_ros.core.observations import Features, Image
from anticipation_ros.core.scene import Human, Objects
from anticipation_ros.core.timeline import labels_at
from anticipation_ros.simulation.kitchen import inputs, simulate
from anticipation_ros.simulation.script import ACTIVITIES, RECIPES, write_script

seeds = st.integers(0, 10**6)


@given(seeds, st.sampled_from(sorted(RECIPES)))
def test_every_level_of_labels_covers_the_run_without_gaps(seed, recipe):
    run = simulate(seed, recipe=recipe)
    assert run.activities == write_script(seed, recipe).activities
    assert run.activities[0].activity == run.activities[-1].activity == "SIL"
    for segments in (run.activities, run.sub_activities, *run.affordances.values()):
        assert segments[0].start_s == 0
        assert segments[-1].end_s == pytest.approx(run.duration_s)
        assert all(a.end_s == pytest.approx(b.start_s) for a, b in pairwise(segments))
        assert all(segment.duration_s > 0 for segment in segments)


def test_most_runs_last_40_to_90_seconds_and_only_some_need_milk():
    runs = [write_script(seed).activities for seed in range(100)]
    assert sum(40 <= run[-1].end_s <= 90 for run in runs) >= 75
    milk_s = [s.start_s for run in runs for s in run if s.activity == "pour_milk"]
    assert 40 <= len(milk_s) <= 70
    assert np.std(milk_s) > 5


def test_the_activities_are_named_as_in_breakfast(real_data):
    assert set(ACTIVITIES) <= set((real_data / "breakfast/mapping.txt").read_text().split())


def test_a_seed_gives_the_same_streams_also_in_a_worker_process():
    run = simulate(3, feature_size=8)
    copy = pickle.loads(pickle.dumps(run))
    for ours, theirs in islice(zip(inputs(run), inputs(copy), strict=True), 60):
        np.testing.assert_equal(vars(ours), vars(theirs))
    assert run.fingerprint != simulate(3, size=(80, 60)).fingerprint


def test_inputs_come_in_stamp_order_from_the_origin_at_the_given_rates():
    run = simulate(1, origin_ns=5, size=(64, 48), camera_hz=2, tracks_hz=3, feature_size=4)
    values = list(inputs(run))
    stamps = [value.stamp_ns for value in values]
    assert stamps[0] == 5 and stamps == sorted(stamps)
    for kind, rate_hz in {Image: 2, Features: 2, Human: 3, Objects: 3}.items():
        count = sum(isinstance(value, kind) for value in values)
        assert count == pytest.approx(rate_hz * run.duration_s, abs=1)
    assert next(run.images()).data.size == 64 * 48 * 3


def test_a_pouring_object_is_in_a_hand_and_a_tracker_sometimes_loses_it():
    run = simulate(0, recipe="cereals")
    scenes = list(run.scenes())
    times_s = np.arange(len(scenes)) / 20
    distances = [
        np.linalg.norm(
            s.human.positions - s.objects.centers[s.objects.ids.index("milk_1")], axis=1
        )[s.human.seen].min()
        for s, role in zip(scenes, labels_at(run.affordances["milk_1"], times_s, ""), strict=True)
        if role == "pourable" and "milk_1" in s.objects.ids
    ]
    assert np.median(distances) < 3
    assert 0 < np.mean([len(s.objects.ids) < len(run.affordances) for s in scenes]) < 0.4
    assert any(len(labels) == 1 for labels in run.affordances.values()), "no distractor"


def test_a_misspelt_recipe_is_named():
    with pytest.raises(InputError, match="did you mean 'coffee'"):
        simulate(0, recipe="cofee")
