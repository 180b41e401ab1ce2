"""A forecast's accuracy and Brier score, beside those of simple baselines."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from anticipation_ros.core.arrays import Floats

NOTHING = ""  # The label of a forecast that claims nothing.
BASELINES = {
    "chain": "a Markov chain",
    "hold": "holding the last label",
    "frequencies": "class frequencies",
}


class Score(NamedTuple):
    """A Brier score runs from 0, which is perfect, to 2, which is sure and wrong."""

    accuracy: float = math.nan
    brier: float = math.nan
    # Saying that what the model takes to be under way now will go on.
    hold_accuracy: float = math.nan
    hold_brier: float = math.nan
    # Saying how often each label is true, counted on the scored labels themselves.
    frequencies_accuracy: float = math.nan
    frequencies_brier: float = math.nan
    # A Markov chain with each step's mean length, told what the model takes to be under way.
    chain_accuracy: float = math.nan
    chain_brier: float = math.nan

    @property
    def baselines(self) -> dict[str, float]:
        """The Brier scores of those that were measured, the best first."""
        briers = {name: getattr(self, f"{name}_brier") for name in BASELINES}
        measured = (pair for pair in briers.items() if not math.isnan(pair[1]))
        return dict(sorted(measured, key=lambda pair: pair[1]))

    @property
    def gain(self) -> float:
        """By how much the Brier score is below the best baseline's."""
        return min(self.baselines.values(), default=math.nan) - self.brier

    @property
    def beside(self) -> str:
        *others, last = (f"{b:.3f} for {BASELINES[name]}" for name, b in self.baselines.items())
        return f"{self.brier:.3f}, beside {', '.join(others)} and {last}"

    def with_chain(self, predicted: NDArray[Any], briers: Floats, truth: NDArray[Any]) -> Score:
        accuracy, brier = np.mean(predicted == truth), np.mean(briers, dtype=float)
        return self._replace(chain_accuracy=float(accuracy), chain_brier=float(brier))

    @classmethod
    def of(
        cls, predicted: NDArray[Any], briers: Floats, held: NDArray[Any], truth: NDArray[Any]
    ) -> Score:
        """Each array has a label or a score for each case. `held` is the model's own "now"."""
        return cls(
            float(np.mean(predicted == truth)),
            float(np.mean(briers, dtype=float)),
            float(np.mean(held == truth)),
            float(np.mean(hold_briers(held, truth))),
            float(np.unique(truth, return_counts=True)[1].max() / len(truth)),
            float(np.mean(frequency_briers(truth))),
        )


def hold_briers(held: NDArray[Any], truth: NDArray[Any]) -> Floats:
    return np.where(held.astype(object) == NOTHING, 1.0, 2.0 * (held != truth))


def frequency_briers(truth: NDArray[Any]) -> Floats:
    """Return each case's Brier score, had the frequencies of these very labels been said."""
    _, places, counts = np.unique(truth, return_inverse=True, return_counts=True)
    shares = counts / max(1, len(truth))
    return np.asarray(shares @ shares - 2 * shares[places] + 1)
