from dataclasses import replace

import numpy as np
import pytest
from compare_planners import compare
from forecasts import milk_or_sugar
from hypothesis import given
from hypothesis import strategies as st
from milk_planner import MilkPlanner

from anticipation_ros import api
from anticipation_ros.core.status import Health

STEP_NS = api.to_ns(0.2)


def fetches(forecasts, age_s=0.0):
    """The indices of the forecasts, 0.2 s apart, at which the robot sets off."""
    planner = MilkPlanner()
    return [
        index
        for index, forecast in enumerate(forecasts)
        if planner.should_fetch(
            replace(forecast, stamp_ns=index * STEP_NS), index * STEP_NS + api.to_ns(age_s)
        )
    ]


def test_it_sets_off_when_the_need_comes_within_reach():
    assert fetches(milk_or_sugar(in_s=20 - index // 5) for index in range(100)) == [73]


def test_a_spike_sends_no_robot_and_a_dip_delays_none():
    assert fetches(map(milk_or_sugar, [0.1, 0.9, 0.9, 0.1, 0.2, 0.2, 0.2, 0.2])) == []
    assert fetches(map(milk_or_sugar, [0.3, 0.2, 0.3, 0.2])) == [3]


@given(st.lists(st.floats(0, 1), max_size=60))
def test_it_never_fetches_twice_in_a_session(odds):
    assert len(fetches(map(milk_or_sugar, odds))) <= 1


def test_it_fetches_again_in_the_next_session():
    assert fetches(milk_or_sugar(session_start_ns=1 + index // 10) for index in range(20)) == [
        3,
        13,
    ]


@pytest.mark.parametrize(
    ("changes", "age_s"),
    [({"health": Health(api.Status.DEGRADED)}, 0), ({"done": np.ones(5)}, 0), ({}, 3)],
    ids=["degraded", "done by another", "old"],
)
def test_it_stays_put(changes, age_s):
    assert fetches([milk_or_sugar(**changes)] * 10, age_s) == []


def test_its_report_keeps_a_restarted_planner_from_fetching_again():
    pipeline = api.load().pipeline()

    def after(seconds, kind, activity):
        *_, forecast = pipeline.push(api.Event(api.to_ns(seconds), kind, activity))
        return [replace(forecast, current_activity="pour_milk", current_probability=1.0)] * 10

    assert fetches(after(100, api.EventKind.STARTED, "pour_cereals")) == [3]
    assert fetches(after(110, api.EventKind.DONE, "pour_milk")) == []


def test_the_person_waits_less_than_with_a_robot_that_only_reacts():
    ours, reacting = compare(api.load(), range(5)).values()  # One task of each recipe.
    assert ours.needed >= 2 and ours.missed == 0
    assert ours.waiting_s < reacting.waiting_s / 2
    assert ours.needless == 0
