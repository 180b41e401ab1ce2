import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from anticipation_ros.core.recording import Recording
from anticipation_ros.core.timeline import segments_from_frames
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
    counts = score_triggers(MILK, [run(labels)], [np.array(fired_s)])._asdict()
    assert counts.pop("wait_s") == pytest.approx(wait_s, nan_ok=True)
    assert {name: count for name, count in counts.items() if count} == expected


@pytest.mark.parametrize(("fired_s", "false"), [(5, 1), (30, 0)])
def test_a_trigger_near_the_end_of_an_unfinished_recording_is_not_false(fired_s, false):
    assert score_triggers(MILK, [run("aaab", finished=False)], [np.array([fired_s])]).false == false


@given(st.text("abm", min_size=1, max_size=12), st.lists(st.floats(0, 120), max_size=8))
def test_every_start_is_counted_once(labels, fired_s):
    counts = score_triggers(MILK, [run(labels)], [np.sort(fired_s)])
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
