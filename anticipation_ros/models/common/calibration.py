"""Fits a few numbers that turn a model's outputs into honest probabilities."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from anticipation_ros.core.arrays import Floats, Ints


def least_log_loss(
    logits: Callable[[Floats], Floats],
    truth: Ints,
    usual: Sequence[float],
    bounds: Sequence[tuple[float, float]],
    prior: float,
) -> list[float]:
    """Return the numbers whose (rows, classes) logits give the truth the least log loss.

    `prior` weighs their squared distance from the usual ones, so that a few rows change little.
    """

    def cost(numbers: Floats) -> float:
        logs, change = log_softmax(logits(numbers), axis=-1), numbers - usual
        loss = prior * change @ change - logs[np.arange(len(truth)), truth].sum()
        return float(loss) / (len(truth) + 1)

    result: list[float] = minimize(cost, np.array(usual), bounds=bounds, tol=1e-6).x.tolist()
    return result
