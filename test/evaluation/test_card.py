import pytest
from made_up_runs import TEA, recording

from anticipation_ros.evaluation.long_range import LongRange
from anticipation_ros.training.card import card_of
from anticipation_ros.training.held_out import sampled_cuts


def verdict_of(runs, mistakes):
    """The recogniser is right, but that it takes each key of `mistakes` for its value."""
    tables = {run: LongRange(run) for run in runs}
    for table in tables.values():
        table.predicted[:] = table.truth
        for truth, said in mistakes.items():
            table.predicted[table.truth == truth] = said
    return card_of(tables, runs, recognised=True)["held_out_verdict"]


@pytest.mark.parametrize(
    ("mistakes", "advice"),
    [
        ({"stir": "water"}, "Next, merge stir and water, which are confused for 16%"),
        ({"honey": "stir"}, "Next, record more examples of honey, which has only 1."),
        ({step: "unknown" for step, _ in TEA}, "Next, record more people."),
    ],
)
def test_the_verdict_names_the_change_that_would_help_most(mistakes, advice):
    runs = [recording(f"run{n}", TEA + [("honey", 5)] * (n == 0), person=f"p{n}") for n in range(6)]
    assert advice in verdict_of(runs, mistakes)


def test_many_runs_of_one_person_say_nothing_of_new_people():
    runs = [recording(f"run{n}", TEA, person="ann") for n in range(6)]
    assert "One person is too few" in verdict_of(runs, {})


def test_the_scored_cuts_are_bounded_and_follow_the_recordings_lengths():
    runs = [recording(f"run{n}", [("stir", 300 * (1 + n % 2))]) for n in range(40)]
    assert [len(times_s) for times_s in sampled_cuts(runs).values()] == [10, 20] * 20
