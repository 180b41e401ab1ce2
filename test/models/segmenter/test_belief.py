import gc

import numpy as np
import pytest
from toy_task import script

from anticipation_ros.core.limits import MAX_HISTORY_SEGMENTS
from anticipation_ros.models.segmenter.belief import Pasts, Priors
from anticipation_ros.models.segmenter.past import Past
from anticipation_ros.models.segmenter.recurrent import Hysteresis

NAMES = ("a", "b", "c")
PRIORS = Priors.fit([script([("a", 5), ("b", 5), ("c", 5)])] * 5, NAMES)


def followed(rows, step_s=0.5, trust=1.0):
    pasts, mass = Pasts(NAMES, PRIORS.order), PRIORS.anywhere()
    for index, row in enumerate(rows, 1):
        flow = PRIORS.flow(mass, step_s)
        pasts.follow(flow, index * step_s)
        mass = PRIORS.heard(flow.prior, np.array(row), step_s, trust)
    return pasts, pasts.accounts(mass, mass.sum(axis=0), len(rows) * step_s)


def sure(index):
    return np.where(np.arange(3) == index, 0.98, 0.01)


@pytest.mark.parametrize("elapsed_s", [0, 0.2, 1e5])
def test_no_mass_is_lost_in_a_step_of_any_length(elapsed_s):
    assert PRIORS.flow(PRIORS.anywhere(), elapsed_s).prior.sum() == pytest.approx(1)


def test_the_usual_order_decides_what_the_frames_leave_open():
    _, accounts = followed([sure(0)] * 10 + [(0.01, 0.495, 0.495)] * 4)
    assert [span.activity for span in accounts[0].spans] == ["a", "b"]
    assert "c" in {account.spans[-1].activity for account in accounts}


def test_doubt_about_the_past_outlives_a_sure_present():
    _, accounts = followed([(0.5, 0.01, 0.5)] * 6 + [(1 / 3,) * 3] * 20 + [sure(1)] * 10)
    assert len({tuple(span.activity for span in a.spans) for a in accounts}) > 2


def test_a_network_that_is_trusted_less_leaves_more_pasts_open():
    rows = [(0.8, 0.1, 0.1)] * 10 + [(0.1, 0.8, 0.1)] * 10 + [(0.1, 0.1, 0.8)] * 10
    orders = [
        {tuple(span.activity for span in a.spans) for a in followed(rows, trust=trust)[1]}
        for trust in (1.0, 0.1)
    ]
    assert len(orders[0]) < len(orders[1])


def test_an_endless_session_keeps_its_newest_spans_in_bounded_memory():
    pasts, accounts = followed([sure(i // 3 % 3) for i in range(2400)], step_s=2.0)
    assert {len(account.spans) for account in accounts} == {MAX_HISTORY_SEGMENTS}
    assert pasts and sum(type(thing) is Past for thing in gc.get_objects()) < 2000


def test_an_odd_successor_must_lead_for_longer_than_the_usual_one():
    def frames_until(index):
        hysteresis = Hysteresis(PRIORS.order, patience_s=0.5)
        hysteresis.step(sure(0), 0.1)
        return next(n for n in range(1, 99) if hysteresis.step(sure(index), 0.1) == index)

    assert 1 < frames_until(1) < frames_until(2) < 20
