import subprocess
import sys

import numpy as np
import pytest

from anticipation_ros import api
from anticipation_ros.core.history import Account, History, Span
from anticipation_ros.core.settings import Sampling
from anticipation_ros.models.forecaster.lengths import Mixture

SAMPLING = Sampling(horizon_s=200)


def after(model, *steps, stated=(), certain=True):
    return model.forecast(History(History.of(steps, certain=certain).accounts, stated), SAMPLING, 0)


def width_s(forecast, activity):
    early_s, _, late_s = forecast.when(activity)
    return late_s - early_s


def test_an_empty_history_starts_the_task_and_keeps_both_recipes_open(default):
    forecast = after(default)
    assert forecast.current_activity == "cup"
    assert forecast.comes_before("bag", "grind") == pytest.approx(0.5, abs=0.15)
    assert forecast.starts_within("grind", 60) == pytest.approx(0.5, abs=0.1)


def test_what_is_done_decides_what_follows_and_is_not_done_again(default):
    forecast = after(default, ("cup", 4), ("grind", 15), ("water", 3))
    assert forecast.starts_within("milk", 100) > 0.85 > 0.15 > forecast.starts_within("stir", 100)
    assert forecast.starts_within("grind", 200) < 0.05
    assert [forecast.is_done(name) for name in ("grind", "water", "milk")] == [1, 0, 0]


def test_time_spent_shortens_what_is_left_until_an_overrun_widens_it(default):
    early, usual, overrun = (
        after(default, ("cup", 4), ("grind", 15), ("water", s)) for s in (1, 10, 600)
    )
    assert usual.current_time_left_s < early.current_time_left_s - 5
    assert overrun.current_time_left_s > 5 * usual.current_time_left_s


def test_a_slow_person_is_expected_to_stay_slow(default):
    quick, slow = (
        after(default, ("cup", 4 * tempo), ("bag", 6 * tempo), ("water", 0)) for tempo in (0.6, 1.7)
    )
    assert slow.when("drink").median_s > 1.4 * quick.when("drink").median_s


def test_the_task_is_expected_to_end_after_its_last_step(default):
    forecast = after(default, ("cup", 4), ("bag", 6), ("water", 12), ("stir", 8), ("drink", 5))
    assert forecast.timelines[0].task_ends and forecast.probabilities[-1].sum() < 0.05


@pytest.mark.parametrize("pause", ["idle", "unknown"])
def test_a_pause_keeps_the_progress_and_widens_the_times(default, pause):
    steps = ("cup", 4), ("grind", 15)
    paused = after(default, *steps, (pause, 10))
    assert paused.current_activity == pause and paused.starts_within("milk", 200) > 0.6
    assert width_s(paused, "milk") > 2 * width_s(after(default, *steps, ("water", 0)), "milk")


def test_an_activity_that_was_lost_from_view_may_go_on(default):
    lost = ("cup", 4), ("grind", 4), ("unknown", 2)
    assert after(default, *lost).starts_within("grind", 60) > 0.3
    found = after(default, *lost, ("grind", 1))
    assert found.is_done("grind") == 0 and found.timelines[0].segments[0].start_s == pytest.approx(
        -7
    )


def test_an_order_never_seen_spreads_the_chances(default):
    def sureness(*steps):
        return after(default, *steps).probabilities[20].max()

    assert sureness(("drink", 20), ("stir", 8), ("cup", 4), ("water", 0)) < sureness(
        ("cup", 4), ("bag", 6), ("water", 12), ("stir", 0)
    )


def test_a_step_that_the_robot_did_is_skipped_and_the_rest_comes_sooner(default):
    steps = ("cup", 4), ("grind", 10)
    helped = after(default, *steps, stated=("water",))
    assert helped.starts_within("water", 200) == 0 and helped.starts_within("milk", 200) > 0.8
    assert helped.when("milk").median_s < after(default, *steps).when("milk").median_s - 5


def test_a_lone_guess_is_doubted_and_a_fact_is_not(default):
    steps = ("cup", 4), ("bag", 6), ("milk", 8)
    assert after(default, *steps).current_probability == 1
    guessed = after(default, *steps, certain=False)
    assert guessed.probabilities[0, default.vocabulary.index("water")] > 0.1
    mixed = History((Account(1, (Span("cup", 4), Span("bag", 6), Span("milk", 8, True))),))
    assert default.forecast(mixed, SAMPLING, 0).current_probability == pytest.approx(1)


@pytest.mark.parametrize("tea", [0.03, 0.3, 0.5, 0.9])
def test_a_belief_is_passed_on_with_its_weights(default, tea):
    told = {"bag": tea, "grind": 1 - tea}
    belief = History(tuple(Account(w, (Span("cup", 4), Span(a, 2))) for a, w in told.items()))
    now = default.forecast(belief, SAMPLING, 0).probabilities[0]
    assert now[default.vocabulary.index("bag")] == pytest.approx(tea, abs=0.005)


def test_the_forecast_moves_smoothly_while_an_activity_goes_on(default):
    chances = np.array(
        [after(default, ("cup", 4), ("grind", s)).started_by[20] for s in np.arange(0, 20, 0.05)]
    )
    steps = abs(np.diff(chances, axis=0)).max(axis=1)
    assert steps.mean() < 0.005 and steps.max() < 0.08
    assert abs(chances[-1] - chances[0]).max() > 0.3


def test_timelines_show_a_rare_recipe_and_weigh_it_as_the_grid_does(default):
    told = {"bag": 0.04, "grind": 0.96}
    belief = History(tuple(Account(w, (Span("cup", 4), Span(a, 2))) for a, w in told.items()))
    timelines = default.forecast(belief, SAMPLING, 0).timelines
    assert sum(t.weight for t in timelines if t.segments[0].activity == "bag") == pytest.approx(
        0.04, abs=0.02
    )


def test_conditioning_on_time_spent_equals_discarding_the_shorter_lengths():
    count, rng = 100_000, np.random.default_rng(0)
    rows = np.array([[1, 0], [1, 3], [0.2, 0.4]])
    mixture, least = Mixture(*rows[..., None].repeat(count, axis=2)), np.full(count, 1.4)
    free = mixture.choose(rng.logistic(size=count)).slowness(rng.logistic(size=count))
    given = mixture.choose(rng.logistic(size=count), least).slowness(
        rng.logistic(size=count), least
    )
    shares = [0.05, 0.25, 0.5, 0.9]
    assert np.quantile(given, shares) == pytest.approx(
        np.quantile(free[free > 1.4], shares), abs=0.03
    )


def test_the_shipped_forecaster_reads_the_task_from_a_guess_but_yields_to_what_is_told():
    model, steps = api.load(), [("SIL", 2), ("take_bowl", 4), ("pour_cereals", 6)]
    fact, guess = (model.forecast(steps, recognised=r).likeliest_task for r in (False, True))
    assert fact[0] == guess[0] == "cereals" and 0.3 < guess[1] < 0.9 < fact[1]
    told = model.forecast(steps, recognised=True, task="tea")
    assert told.likeliest_task == ("tea", 1) and told.starts_within("pour_water", 120) > 0.3


def test_the_shipped_forecaster_runs_without_torch():
    script = (
        "import sys; from anticipation_ros import api;"
        "api.load().forecast([('SIL', 2), ('take_cup', 3)], recognised=True);"
        "sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, timeout=120)
