from dataclasses import replace

import numpy as np
import pytest
from compare_planners import LEADS_S, measure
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
    assert fetches(milk_or_sugar(in_s=20 - index // 5) for index in range(100)) == [53]


def test_a_spike_sends_no_robot_and_a_dip_delays_none():
    assert fetches(map(milk_or_sugar, [0.1, 0.9, 0.9, 0.1, 0.4, 0.4, 0.4, 0.4])) == []
    assert fetches(map(milk_or_sugar, [0.6, 0.4, 0.6, 0.4])) == [3]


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


def test_the_person_waits_less_than_with_a_robot_that_only_reacts():
    model = api.load()
    ours, reacting = (measure(model, range(10), lead_s) for lead_s in LEADS_S.values())
    assert ours.needed >= 5 and ours.missed == 0
    assert ours.waiting_s < reacting.waiting_s / 2
    assert ours.needless <= 1
