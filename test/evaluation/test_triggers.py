from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from anticipation_ros.core.recording import Recording
from anticipation_ros.core.timeline import segments_from_frames
from anticipation_ros.evaluation.recommendation import recommend
from anticipation_ros.evaluation.triggers import Question, answer, score_triggers, too_soon

MILK = Question("m", lead_s=20, tolerance_s=4)


def run(labels, **more):
    """Each letter lasts ten seconds."""
    return Recording("run", activities=segments_from_frames(labels, 0.1), **more)


@pytest.mark.parametrize(
    ("labels", "fired_s", "expected", "wait_s"),
    [
        ("aaaamb", [20], {"on_time": 1}, 0),
        ("aaaamb", [24], {"on_time": 1}, 4),
        ("aaaamb", [15, 20], {"early": 1}, 0),
        ("aaaamb", [30], {"late": 1}, 10),
        ("aaaamb", [], {"missed": 1}, 20),
        ("aaaamb", [42], {"missed": 1}, 20),
        ("aaaamb", [20, 21, 55, 56], {"on_time": 1, "false": 1}, 0),
        ("aaamaaam", [10, 35, 60], {"on_time": 1, "late": 1}, 5),
        ("aaab", [5, 6], {"false": 1}, np.nan),
    ],
)
def test_each_start_is_judged_by_the_first_trigger_before_it(labels, fired_s, expected, wait_s):
    counts = score_triggers(MILK, run(labels), np.array(fired_s))._asdict()
    del counts["standing_s"]
    assert counts.pop("wait_s") == pytest.approx(wait_s, nan_ok=True)
    assert {name: count for name, count in counts.items() if count} == expected


@pytest.mark.parametrize(("fired_s", "false"), [(5, 1), (30, 0)])
def test_a_trigger_near_the_end_of_an_unfinished_recording_is_not_false(fired_s, false):
    assert score_triggers(MILK, run("aaab", finished=False), np.array([fired_s])).false == false


@given(st.text("abm", min_size=1, max_size=12), st.lists(st.floats(0, 120), max_size=8))
def test_every_start_is_counted_once(labels, fired_s):
    counts = score_triggers(MILK, run(labels), np.sort(fired_s))
    assert sum(counts[:4]) == sum(s.activity == "m" for s in run(labels).activities)


def test_thresholds_stand_beside_a_timer_and_the_step_before():
    runs = [run("abbm"), run("aaabbm"), run("aaaaabbm"), run("acccc")]
    rising = np.array([(0, 0.1), (10, 0.5), (20, np.nan), (25, 0.9)])
    rules = {r.name: r for r in answer(MILK, runs, [rising, *[np.zeros((0, 2))] * 3])}
    assert rules["10"].triggers[:5] == (0, 1, 0, 2, 0)
    assert rules["50"].triggers[:5] == (1, 0, 0, 2, 0)
    assert rules["90"].triggers[:5] == (0, 0, 1, 2, 0)
    assert rules["timer"].description == "a timer, 30 s into the task"
    assert rules["timer"].triggers[:5] == (1, 1, 0, 1, 1)
    assert rules["step_before"].description == "when b truly starts"
    assert rules["step_before"].triggers[:5] == (3, 0, 0, 0, 0)


def test_starts_that_no_rule_could_meet_are_counted():
    assert too_soon(MILK, [run("am"), run("aam")]) == 1


def recommended(cases, question=MILK):
    """Each case has a run's labels, and the times and probabilities of its forecasts."""
    runs = [replace(run(labels), name=f"run{n}") for n, (labels, _) in enumerate(cases)]
    signals = [np.array(signal, float).reshape(-1, 2) for _, signal in cases]
    return recommend(question, runs, answer(question, runs, signals))


# The first two need the milk. In the last, the forecasts briefly take it to be coming.
CASES = [
    ("aaabm", [(5, 0.1), (18, 0.3), (30, 0.9)]),
    ("aaaaaabm", [(5, 0.1), (48, 0.3), (60, 0.9)]),
    ("aaab", [(10, 0.35)]),
]


@pytest.mark.parametrize(("needless_s", "threshold"), [(None, 0.9), (19, 0.3), (0, 0.3)])
def test_the_threshold_weighs_waiting_against_needless_trips(needless_s, threshold):
    metrics = recommended(CASES, MILK._replace(needless_cost_s=needless_s)).metrics
    assert metrics["recommended_threshold"] == threshold


def test_the_expected_result_comes_from_recordings_that_did_not_choose():
    # Without the third run 0.3 looks free, so that run is scored with its needless trip.
    advice = recommended(CASES)
    assert advice.metrics["recommended_cost_s"] == pytest.approx((10 + 10 + 40) / 3)
    assert "set off at 0.9: the person waits 10.0 s, against 7.5 s with a timer" in advice.sentence
    assert advice.sentence.endswith("1 trip in 3 is needless.")


def test_a_simple_rule_that_does_as_well_is_named_first():
    assert recommended([("aaam", [(10, 0.5)])] * 2).sentence.startswith("A timer does as well")
    assert recommended(CASES[:2]).sentence == (
        "Set off at 0.3: the person waits 0.0 s, against 7.5 s with a timer, "
        "the robot is ready 2.0 s early, and no trip is needless."
    )


def test_too_little_data_for_an_expectation_is_said():
    alone = recommended(CASES[:1])
    assert "chose that threshold itself" in alone.sentence
    assert np.isnan(alone.metrics["recommended_wait_s"])
    assert "never starts" in recommended(CASES[2:]).sentence
