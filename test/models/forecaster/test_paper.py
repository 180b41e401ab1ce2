import numpy as np
import pytest
import torch
from made_up_runs import COFFEE, TEA, recording

from anticipation_ros.core.history import Span
from anticipation_ros.core.vocabulary import Vocabulary
from anticipation_ros.models.forecaster.ngrams import NGrams
from anticipation_ros.models.forecaster.paper_networks import HIDDEN, LengthNetwork
from anticipation_ros.models.forecaster.paper_sampler import sample
from anticipation_ros.models.forecaster.runs import Run

VOCABULARY = Vocabulary(sorted({name for name, _ in TEA + COFFEE}))


def run(*steps):
    return Run.of([Span(*step) for step in steps], VOCABULARY)


def ngrams(order, *recipes):
    runs = [Run.of(recording("", steps).activities, VOCABULARY) for steps in recipes]
    return NGrams(runs, len(VOCABULARY), order)


def test_the_networks_learn_the_recipe_and_the_mode_follows_it(paper):
    mode = sample(paper, run(("cup", 4), ("grind", 1)), 40, 1, None)
    assert [VOCABULARY.names[a] for a in mode.labels[0, :4]] == ["grind", "water", "milk", "drink"]
    assert mode.ends_s[0, 0] == pytest.approx(14, rel=0.4)


def test_carrying_the_state_equals_reading_the_whole_past(paper):
    past = run(*TEA[:3])
    state = paper.start(past.activities[:2], past.lengths_s[:2])
    state = paper.add(state, past.activities[2:], past.lengths_s[2:])
    whole = paper.start(past.activities, past.lengths_s)
    assert paper.action(state) == pytest.approx(paper.action(whole), abs=1e-5)


def test_the_length_loss_is_the_gaussian_likelihood_less_its_constant():
    network = LengthNetwork(3).eval()
    code, following, lengths = (
        torch.ones(2, HIDDEN),
        torch.tensor([0, 2]),
        torch.tensor([-1.0, 2.0]),
    )
    exact = -torch.distributions.Normal(*network(code, following)).log_prob(lengths).mean()
    loss = network.loss(code, following, lengths)
    assert loss.item() == pytest.approx(exact.item() - np.log(2 * np.pi) / 2, abs=1e-5)


@pytest.mark.parametrize(("order", "milk"), [(2, 0.5), (3, 1.0), (4, 1.0)])
def test_longer_ngrams_remember_the_recipe(order, milk):
    model, past = ngrams(order, TEA, COFFEE), run(*COFFEE[:3])
    assert model.action(model.start(*past[:2]))[0, VOCABULARY.index("milk")] == milk


def test_an_unseen_context_backs_off():
    model, past = ngrams(4, TEA, COFFEE), run(("drink", 1), ("bag", 1))
    assert model.action(model.start(*past[:2]))[0, VOCABULARY.index("water")] == 1


def test_a_negative_length_is_raised_to_the_least_or_drawn_again():
    model = ngrams(2, [("cup", 1)], [("cup", 1)], [("cup", 1)], [("cup", 21)])  # 6 +- 8.7 s
    raised_s, redrawn_s = (
        sample(model, run(("cup", 0)), 0.1, 4000, np.random.default_rng(0), truncated=t).ends_s[
            :, 0
        ]
        for t in (False, True)
    )
    assert np.mean(raised_s < 0.21) == pytest.approx(0.25, abs=0.03)
    shares = [0.1, 0.5, 0.9]
    assert np.quantile(redrawn_s, shares) == pytest.approx(
        np.quantile(raised_s[raised_s > 0.21], shares), abs=0.6
    )


def test_equation_10_ends_an_activity_at_once_if_the_draw_is_shorter_than_the_time_spent():
    model = ngrams(2, [("cup", 2), ("bag", 0.1)], [("cup", 6), ("bag", 9)])
    drawn = sample(model, run(("cup", 4)), 10, 2000, np.random.default_rng(0))
    assert np.mean(drawn.ends_s[:, 0] < 0.01) == pytest.approx(0.5, abs=0.04)
    assert (drawn.ends_s[:, 1] > drawn.ends_s[:, 0]).all()  # Though the Gaussian goes below 0.
