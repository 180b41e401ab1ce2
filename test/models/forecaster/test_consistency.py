"""Whatever it is told, a forecast is valid and agrees with itself."""

import pickle
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from anticipation_ros.core.errors import MismatchError
from anticipation_ros.core.history import Account, History, Span
from anticipation_ros.core.settings import Sampling
from anticipation_ros.models.forecaster.draws import pick
from anticipation_ros.models.forecaster.forecaster import DefaultForecaster
from anticipation_ros.models.forecaster.restore import restore

NAMES = ["cup", "bag", "grind", "water", "stir", "milk", "drink", "idle", "unknown"]
spans = st.builds(
    Span, st.sampled_from(NAMES), st.floats(0, 30) | st.sampled_from([0.0, 1e5]), st.booleans()
)
accounts = st.builds(Account, st.floats(0, 1), st.lists(spans, max_size=12).map(tuple))
histories = st.builds(
    History,
    st.lists(accounts, max_size=4).map(tuple),
    st.lists(st.sampled_from(NAMES), max_size=9).map(tuple),
)


@pytest.fixture(scope="module")
def doubting(default):
    """It takes every reading of an account."""
    shares = np.full(5, 0.2)
    weights = {**default.weights, "lone_shares": shares, "belief_shares": shares}
    return DefaultForecaster(default.vocabulary, weights)


def same(one, other):
    return one.timelines == other.timelines and all(
        np.array_equal(getattr(one, name), getattr(other, name), equal_nan=True)
        for name in ("probabilities", "started_by", "done", "next_start_s")
    )


def check(forecast, history):
    weights = [timeline.weight for timeline in forecast.timelines]
    assert sum(weights) == pytest.approx(1) and min(weights) > 0
    assert weights == sorted(weights, reverse=True)
    for timeline in forecast.timelines:
        assert timeline.segments[0].start_s <= 0 < timeline.segments[0].end_s
        assert timeline.task_ends == (timeline.segments[-1].end_s <= forecast.horizon_s)
        for earlier, later in pairwise(timeline.segments):
            assert later.start_s == pytest.approx(earlier.end_s) and later.duration_s > 0
            assert later.activity != earlier.activity
    going = forecast.probabilities.sum(axis=1)
    assert going[0] == pytest.approx(1) and (np.diff(going) < 1e-5).all()
    for chances in (forecast.probabilities, forecast.started_by, forecast.done):
        assert ((chances >= 0) & (chances <= 1)).all()
    assert (np.diff(forecast.started_by, axis=0) >= 0).all()
    assert (forecast.probabilities <= forecast.probabilities[0] + forecast.started_by + 1e-5).all()
    assert forecast.current_probability == pytest.approx(forecast.probabilities[0].max())
    assert 0 < forecast.current_time_left_s < np.inf
    assert not (np.diff(forecast.next_start_s, axis=0) < 0).any()
    assert (np.isnan(forecast.next_start_s[1]) == (forecast.started_by[-1] == 0)).all()
    for name in set(history.stated_done) & set(forecast.vocabulary.own):
        assert forecast.is_done(name) == pytest.approx(1)
        assert forecast.starts_within(name, forecast.horizon_s) == 0


@settings(max_examples=80)
@given(histories, st.sampled_from([1, 25, 200]), st.sampled_from([1, 40, 300]))
def test_any_history_gives_a_valid_forecast(doubting, history, rollouts, horizon_s):
    with np.errstate(over="raise", invalid="raise", divide="raise"):
        forecast = doubting.forecast(history, Sampling(horizon_s, rollouts=rollouts), 0)
    check(forecast, history)
    assert len(set(forecast.timelines)) == min(25, rollouts)


@given(histories)
def test_the_papers_model_gives_a_valid_forecast_too(paper, history):
    check(paper.forecast(history, Sampling(20, rollouts=30), 0), history)


@given(histories)
def test_grids_and_quantiles_are_those_of_the_timelines_when_all_are_shown(doubting, history):
    forecast = doubting.forecast(history, Sampling(40, 0.5, rollouts=40, timelines=40), 1)
    for column, name in enumerate(forecast.activities):
        under_way, next_s, weights = 0, [], np.array([t.weight for t in forecast.timelines])
        for timeline in forecast.timelines:
            places = np.searchsorted(
                [s.end_s for s in timeline.segments], forecast.times_s, "right"
            )
            labels = np.array([*(s.activity for s in timeline.segments), ""])[places]
            under_way = under_way + timeline.weight * (labels == name)
            starts_s = (s.start_s for s in timeline.segments[1:] if s.activity == name)
            next_s.append(next(starts_s, np.inf))
        assert forecast.probabilities[:, column] == pytest.approx(under_way, abs=1e-5)
        started = weights @ (np.array(next_s)[:, None] <= forecast.times_s)
        assert forecast.started_by[:, column] == pytest.approx(started, abs=1e-5)
        for share, time_s in zip((0.1, 0.5, 0.9), forecast.when(name), strict=True):
            before, by = (weights @ (np.array(next_s) <= time_s + d) for d in (-1e-4, 1e-4))
            assert before - 1e-6 <= share * started[-1] <= by + 1e-6


@given(histories, st.floats(0, 2), st.floats(0.5, 1))
def test_a_forecast_does_not_depend_on_earlier_calls(doubting, history, more_s, factor):
    def aged(weight, spans):
        last = [span._replace(duration_s=span.duration_s + more_s) for span in spans[-1:]]
        return Account(weight**factor, (*spans[:-1], *last))

    later = History(tuple(aged(*account) for account in history.accounts), history.stated_done)
    sampling = Sampling(40, rollouts=64)
    doubting.forecast(history, sampling, 3)
    fresh = pickle.loads(pickle.dumps(doubting))
    assert same(doubting.forecast(later, sampling, 3), fresh.forecast(later, sampling, 3))


@pytest.mark.parametrize("method", ["default", "paper"])
def test_a_restored_model_forecasts_alike_and_a_seed_matters(request, method):
    model, history = request.getfixturevalue(method), History.of([("cup", 2)], certain=False)
    restored = restore(model.store(), "cpu")
    assert same(
        model.forecast(history, Sampling(30), 1), restored.forecast(history, Sampling(30), 1)
    )
    assert not same(*(model.forecast(history, Sampling(30), seed) for seed in (1, 2)))


@pytest.mark.parametrize("method", ["default", "paper"])
def test_the_longest_history_is_taken_and_a_misspelt_one_named(request, method):
    model = request.getfixturevalue(method)
    longest = History.of([("cup", 3), ("water", 9)] * 256, certain=False)
    check(model.forecast(longest, Sampling(30), 0), longest)
    with pytest.raises(MismatchError, match="did you mean 'water'"):
        model.forecast(History.of([("watr", 1)]), Sampling(), 0)


@pytest.mark.parametrize("choices", [3, 100, 101])
def test_a_pick_follows_the_masses_among_few_choices_and_many(choices):
    masses = np.zeros((400, choices), np.float32)
    masses[:, 0], masses[:, -1] = 0.5, 1.5
    chosen = pick(masses, (np.arange(400) + 0.5) / 400)
    assert chosen.tolist() == [0] * 100 + [choices - 1] * 300
