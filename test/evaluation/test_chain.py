import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up_runs import recording

from anticipation_ros.core.markov import ChainForecaster, MarkovChain


@given(st.lists(st.tuples(st.sampled_from("abc"), st.floats(0.01, 500)), min_size=1), st.floats(0))
def test_each_row_is_a_distribution_that_starts_from_the_label(steps, elapsed_s):
    chain = MarkovChain.fit([recording("run", steps)])
    for label in (steps[0][0], "never taught"):
        grid = ChainForecaster(chain, [0, 1, 60, 1800]).forecast(label, min(elapsed_s, 1e6))
        assert grid.sum(axis=1) == pytest.approx(1) and (grid > -1e-9).all()
        assert chain.vocabulary.names[grid[0].argmax()] in (label, "unknown")


def test_steps_last_their_mean_lengths_and_follow_in_their_shares():
    runs = [recording("run", [("a", 10), (after, 20)]) for after in "bbbc"]
    baseline = ChainForecaster(MarkovChain.fit(runs), np.arange(0.5, 200))
    fresh, late = baseline.forecast("a", 0), baseline.forecast("a", 10)
    assert fresh[:, :3].sum(axis=0) == pytest.approx([10, 15, 5], abs=0.05)
    assert late[:, 0].sum() < 6 and fresh[-1, -1] == pytest.approx(1)
