"""Tracks with no labels adapt the shipped model."""

from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np
import pytest
from bags import bag_of
from hypothesis import given
from hypothesis import strategies as st
from tracks import picked, with_human

from anticipation_ros.cli.main import main
from anticipation_ros.core.errors import InputError
from anticipation_ros.core.metrics.interaction import handled
from anticipation_ros.io.model_folder import ModelFolder
from anticipation_ros.models.common.job import Options
from anticipation_ros.models.interaction.training.adapt import adapt_interaction
from anticipation_ros.models.interaction.training.self_labels import self_labelled
from anticipation_ros.simulation.anywhere import simulate_anywhere
from anticipation_ros.simulation.kitchen import simulate


def test_an_object_that_moves_with_a_hand_labels_itself(model):
    run = simulate(0, tracks_hz=10)
    scenes = list(islice(run.scenes(), 300))
    found, times_s = self_labelled(run, scenes, model), np.arange(0, 29, 0.1)
    said, truth = (
        np.array([handled(r.affordances[name], times_s) for name in run.affordances])
        for r in (found, run)
    )
    assert truth[said == 1].mean() > 0.85
    assert truth[said == 0].mean() < 0.05
    assert (said[truth == 1] == 1).mean() > 0.7


def test_train_adapts_it_to_bags_with_no_labels(tmp_path, capsys):
    (tmp_path / "bags").mkdir()
    for seed in (0, 1):
        scenes = islice(simulate(seed, tracks_hz=10).scenes(), 150)
        bag_of(tmp_path / "bags" / f"run_{seed}", [t for s in scenes for t in reversed(s)])
    assert main(["train", str(tmp_path / "bags"), "--out", str(tmp_path / "model")]) == 0
    assert "the shipped model was adapted" in capsys.readouterr().out
    folder = ModelFolder.open(tmp_path / "model")
    assert folder.parts == ("interaction",)
    assert folder.interaction().track_format.any_skeleton


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (partial(picked, rows=[]), "moves with a hand"),
        (partial(with_human, positions=np.ones((5, 3))), "cannot be adapted to it: .* 3-D"),
    ],
)
def test_tracks_that_cannot_adapt_it_are_refused(model, scenes, change, cause):
    some = list(map(change, scenes[:20]))
    runs = [replace(simulate(0), name=name, scenes=partial(iter, some)) for name in "ab"]
    with pytest.raises(InputError, match=cause):
        adapt_interaction(model, runs, Options())


@given(st.integers(0, 10_000))
def test_simulated_chores_are_labelled_throughout_and_repeatable(seed):
    run = simulate_anywhere(seed, 5)
    for segments in (run.sub_activities, *run.affordances.values()):
        assert min(segment.duration_s for segment in segments) > 0
        assert segments[-1].end_s == pytest.approx(run.duration_s)
    first, again = (next(simulate_anywhere(seed, 5).scenes()) for _ in range(2))
    np.testing.assert_array_equal(first.human.positions, again.human.positions)
