import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from anticipation_ros.core.clock import to_ns
from anticipation_ros.core.forecast import Forecast
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.status import Health, Reason, Status
from anticipation_ros.core.timeline import Segment, labels_at, segments_from_frames
from anticipation_ros.core.vocabulary import Vocabulary
from anticipation_ros.evaluation.cuts import Listener, timed
from anticipation_ros.evaluation.long_range import LongRange
from anticipation_ros.evaluation.reliability import Reliability
from anticipation_ros.evaluation.scores import score_forecasts

NAMES = Vocabulary("abc")
ORIGIN_NS = to_ns(100)
RUN = Recording("run", origin_ns=ORIGIN_NS, activities=segments_from_frames("aaaabbbbbb", 1))
BLANK = Forecast.empty(NAMES, 15, 0.5)


def oracle(recording, stamp_s):
    """The forecast of one who knows the future."""
    times_s = np.arange(31) * 0.5
    labels = labels_at(recording.activities, stamp_s + times_s, "")
    later = recording.activities[::-1]
    starts_s = {s.activity: s.start_s - stamp_s for s in later if s.start_s > stamp_s}
    next_s = np.array([starts_s.get(name, np.nan) for name in NAMES])
    return replace(
        BLANK,
        probabilities=np.array(labels)[:, None] == np.array(NAMES.names),
        started_by=times_s[:, None] >= next_s,
        next_start_s=[next_s - 1, next_s, next_s + 1],
        current_activity=labels[0],
        current_probability=1.0,
        stamp_ns=ORIGIN_NS + to_ns(stamp_s),
    )


def constant(row, current, stamp_s=0.0):
    grid = np.tile(row, (31, 1))
    forecast = replace(oracle(RUN, stamp_s), probabilities=grid, current_activity=current)
    return replace(forecast, started_by=0 * grid)


@given(st.text("abc", min_size=1, max_size=30))
def test_one_who_knows_the_future_scores_perfectly(labels):
    run = replace(RUN, activities=segments_from_frames(labels, 1))
    scores = score_forecasts((run, [oracle(run, t) for t in range(len(labels))]))
    assert list(scores.by_horizon) == [1, 2, 5, 10]
    for score in (scores.now, scores.ahead):
        assert (score.accuracy, score.brier) == (1, 0)


def test_scores_and_baselines_match_a_case_worked_by_hand():
    forecasts = [constant([0.5, 0.3, 0, 0, 0], "a", t) for t in range(10)]
    # Two seconds ahead of the ten cuts, the truth is a twice, b six times, and over twice.
    score = score_forecasts((RUN, forecasts)).by_horizon[2]
    assert score.accuracy == score.hold_accuracy == 0.2
    assert score.brier == pytest.approx(0.2 * 0.38 + 0.6 * 0.78 + 0.2 * 0.98)
    assert score.hold_brier == pytest.approx(1.6)
    assert score[4:6] == pytest.approx((0.6, 1 - 0.04 - 0.36 - 0.04))


def test_an_old_forecast_is_read_further_along_its_grid():
    scores = score_forecasts((RUN, [oracle(RUN, 0)]))
    assert scores.by_horizon[2][:2] == (1, 0)
    assert scores.now.accuracy == 0.4  # It still says a.
    assert scores.by_horizon[10].accuracy == 0.5  # After five seconds, it no longer reaches.


def test_claiming_nothing_is_wrong():
    waiting = replace(BLANK, health=Health(Status.WAITING, Reason.NO_INPUT))
    for forecasts in ([], [waiting]):
        scores = score_forecasts((RUN, forecasts))
        assert scores.now[:2] == scores.ahead[:2] == (0, 1)


def test_a_label_that_the_model_does_not_know_is_wrong():
    run = replace(RUN, activities=(Segment("z", 0, 3),))
    assert score_forecasts((run, [constant([1, 0, 0, 0, 0], "a")])).now[:2] == (0, 2)


def test_nothing_is_scored_past_the_end_of_an_unfinished_recording():
    forecasts = [constant([0, 1, 0, 0, 0], "a", t) for t in range(10)]
    scores = score_forecasts((replace(RUN, finished=False), forecasts))
    assert list(scores.by_horizon) == [1, 2, 5]
    assert scores.by_horizon[5].accuracy == 1


def test_a_forecast_never_counts_before_its_own_stamp():
    ((arrival_s, _),) = timed([(ORIGIN_NS, oracle(RUN, 3))], ORIGIN_NS)
    assert arrival_s == 3


def test_time_is_split_among_the_states_and_a_dead_publisher_is_silent():
    stale = replace(BLANK, health=Health(Status.STALE, Reason.INPUT_STOPPED, "gone"))
    listener = Listener(RUN, silence_s=2)
    cuts = list(listener.cuts([(1.0, oracle(RUN, 1)), (2.25, stale), (4.0, oracle(RUN, 4))]))
    assert listener.state_s == {"OK": 3.25, "WAITING": 0, "DEGRADED": 0, "STALE": 1.75, "SILENT": 5}
    assert listener.causes == {"INPUT_STOPPED": 1.75}
    assert [bool(cut.claim) for cut in cuts] == [0, 1, 0, 0, 1, 1, 0, 0, 0, 0]


@given(st.lists(st.floats(-5, 15), max_size=20))
def test_the_states_add_up_to_the_recording(arrivals_s):
    listener = Listener(RUN, silence_s=2)
    assert len(list(listener.cuts((t, BLANK) for t in sorted(arrivals_s)))) == 10
    assert sum(listener.state_s.values()) == pytest.approx(10)


@pytest.mark.parametrize(("knows", "surprises"), [(True, 0), (False, 1)])
def test_starts_are_checked_against_the_next_true_start(knows, surprises):
    table = LongRange(RUN)
    forecasts = [oracle(RUN, t) if knows else constant([1, 0, 0, 0, 0], "a", t) for t in range(10)]
    for cut in Listener(RUN).cuts(enumerate(forecasts)):
        table.add(cut)
    assert table.started_by.surprises == surprises
    assert table.intervals == table.intervals_right == 4  # The cuts before b starts.


def test_easy_cases_do_not_hide_poor_calibration():
    table = Reliability()
    table.add([0.9, 0.9, math.nan, *[0.0] * 1000], [True, False, True, *[False] * 1000])
    assert table.error == pytest.approx(0.4)
