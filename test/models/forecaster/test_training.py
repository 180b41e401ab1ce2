from dataclasses import replace

import numpy as np
import pytest
from made_up_runs import COFFEE, TEA, recording, tea_and_coffee

from anticipation_ros.core.clock import to_ns
from anticipation_ros.core.errors import InputError
from anticipation_ros.core.history import Account, History, Span
from anticipation_ros.core.settings import Sampling
from anticipation_ros.core.vocabulary import Vocabulary
from anticipation_ros.models.common.job import Options
from anticipation_ros.models.forecaster.lengths import Norms
from anticipation_ros.models.forecaster.mistakes import clues
from anticipation_ros.models.forecaster.past import Pasts
from anticipation_ros.models.forecaster.runs import Run, distinct
from anticipation_ros.models.forecaster.training.fit import fit_forecaster
from anticipation_ros.models.forecaster.training.mistakes import task_of_guess
from anticipation_ros.models.forecaster.training.scores import Trial


def after(fitted, *steps, certain=True):
    return fitted.part.forecast(History.of(steps, certain=certain), Sampling(200), 0)


def test_one_typed_run_is_followed_with_wide_times_and_called_unscored():
    fitted = fit_forecaster([recording("typed", TEA)], Options())
    forecast = after(fitted, ("cup", 1))
    assert [s.activity for s in forecast.timelines[0].segments] == [name for name, _ in TEA]
    assert forecast.starts_within("drink", 100) > 0.8
    early_s, _, late_s = forecast.when("stir")
    assert 5 < early_s < 18 and 25 < late_s < 60  # It was typed as 21 s from now.
    assert not fitted.scores and "unscored" in fitted.verdict


def test_identical_typed_runs_do_not_make_it_sure_of_the_times():
    fitted = fit_forecaster([recording(f"typed_{n}", TEA) for n in range(3)], Options())
    early_s, _, late_s = after(fitted, ("cup", 1)).when("stir")
    assert early_s < 19.5 and late_s > 22.5
    assert "too few" in fitted.verdict


def test_unfinished_recordings_teach_neither_an_ending_nor_a_short_length():
    stopped = [recording(f"cut_{n}", [*TEA[:2], ("water", 1)], finished=False) for n in range(4)]
    fitted = fit_forecaster([*stopped, recording("whole", TEA)], Options())
    forecast = after(fitted, *TEA[:2], ("water", 0))
    assert forecast.current_time_left_s > 7 and forecast.starts_within("stir", 100) > 0.75
    alone = fit_forecaster(stopped[:1], Options())
    assert not any(timeline.task_ends for timeline in after(alone, ("cup", 1)).timelines)


def test_pauses_are_learnt_where_the_labels_show_them():
    def paused(steps):
        return [part for step in steps for part in (step, ("idle", 9))][:-1]

    runs = [recording(f"run_{n}", paused((TEA, COFFEE)[n % 2])) for n in range(4)]
    forecast = after(fit_forecaster(runs, Options()), *paused(COFFEE)[:5])
    assert [s.activity for s in forecast.timelines[0].segments[:3]] == ["water", "idle", "milk"]


def test_a_task_with_no_order_gets_no_trust():
    rng, names = np.random.default_rng(0), list("abcdefgh")
    runs = [
        recording(
            f"run_{n}", [(a, rng.uniform(1, 3)) for a in rng.choice(names, 60)], finished=False
        )
        for n in range(4)
    ]
    assert "don't trust it" in fit_forecaster(runs, Options()).verdict


def test_labels_that_name_no_step_are_refused():
    with pytest.raises(InputError, match="other than idle"):
        fit_forecaster([recording("rest", [("idle", 5)])], Options())


def test_it_learns_a_recognisers_habit_from_its_guesses():
    def mistaken(segments):  # It always takes grinding for the tea bag.
        return tuple(s._replace(activity=s.activity.replace("grind", "bag")) for s in segments)

    runs = [
        replace(r, recognised=(mistaken(r.activities[:2]), mistaken(r.activities[:3])))
        for r in tea_and_coffee(20)
    ]
    fitted = fit_forecaster(runs, Options())
    steps = ("cup", 4), ("bag", 5)
    assert after(fitted, *steps).starts_within("milk", 200) < 0.2
    assert after(fitted, *steps, certain=False).starts_within("milk", 200) > 0.3
    assert fitted.scores["lone_brier"] < fitted.scores["lone_trusting_brier"]


def test_it_learns_which_task_lies_behind_a_recognisers_guess():
    vocabulary, tasks = Vocabulary(["cup", "bag", "grind"]), ("coffee", "tea")

    def guesses(count):  # It takes each task for the other.
        return [
            Trial(recording("run", TEA, task=task), 9, History.of([("cup", 4), (named, 5)]))
            for task, named in [("tea", "grind"), ("coffee", "bag")] * count
        ]

    assert task_of_guess(guesses(5), vocabulary, tasks) == {}
    table = task_of_guess(guesses(60), vocabulary, tasks)["task_of_guess"]
    coffee, tea = clues(Run.of([Span("cup", 40), Span("bag", 50)], vocabulary), 5) @ table
    assert coffee > tea + 2


def test_a_step_that_is_taken_up_again_has_a_length_of_its_own():
    steps = [("stir", 20), ("bag", 20), ("stir", 2), ("drink", 9)]
    fitted = fit_forecaster([recording("typed", steps)], Options())
    first, again = (after(fitted, *steps[:n], ("stir", 0)).current_time_left_s for n in (0, 2))
    assert first > 3 * again


def test_an_overconfident_belief_is_flattened():
    def belief(run, time_s, right):
        spans = tuple(Span(*span[:2]) for span in Trial.true(run, time_s).history.accounts[0].spans)
        wrong = (Span("drink", time_s),)
        weights = (0.99, 0.01) if right else (0.01, 0.99)
        return History(tuple(map(Account, weights, (spans, wrong))), stamp_ns=to_ns(time_s))

    runs = tea_and_coffee(8)
    recogniser = {r.name: [belief(r, t, t % 3) for t in range(2, 20, 2)] for r in runs}
    fitted = fit_forecaster(runs, Options(), recogniser)
    assert fitted.scores["belief_brier"] < 0.9 * fitted.scores["belief_trusting_brier"]
    forecast = fitted.part.forecast(belief(runs[0], 2, False), Sampling(), 0)
    assert forecast.probabilities[0, fitted.part.vocabulary.index("cup")] > 0.15


def test_views_of_one_run_count_once():
    views = [recording(f"camera_{n}", TEA, person="p1") for n in range(3)]
    others = [recording("slower", [(a, 2 * s) for a, s in TEA], person="p1"), recording("p2", TEA)]
    assert [r.name for r in distinct(views + others)] == ["camera_0", "slower", "p2"]


def test_training_and_forecasting_sum_up_a_past_alike():
    rng, norms = np.random.default_rng(0), Norms(np.linspace(0, 2, 6), np.full(6, 0.5))
    activities, lengths_s = rng.integers(6, size=30), rng.uniform(0, 9, 30)
    stepwise = Pasts.of_prefixes(activities, lengths_s, np.array([30]), norms)
    at_once = Pasts.stack([Pasts.of(activities[:n], lengths_s[:n], norms) for n in range(30)])
    assert stepwise.features == pytest.approx(at_once.features, abs=1e-5)
    assert (stepwise.labels == at_once.labels).all()
