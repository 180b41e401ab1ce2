"""The action and length networks of Abu Farha and Gall, "Uncertainty-Aware Anticipation of
Activities" (2019). N is the number of sequences, T their length and A the number of activities.
"""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn.functional import one_hot

HIDDEN = 128  # The paper gives no sizes.
_DROPOUT = 0.5  # Section 3.3: after each layer.


def _layer(inputs: int, units: int = HIDDEN) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, units), nn.ReLU(), nn.Dropout(_DROPOUT))


class Encoder(nn.Module):
    """Figure 2: a fully connected layer, two GRUs and another fully connected layer."""

    def __init__(self, activities: int, units: int = HIDDEN) -> None:
        super().__init__()
        self.labels = activities + 1  # A start token gives Eq. 9 an input for the first segment.
        self.first = _layer(self.labels + 1, units)
        self.recurrent = nn.GRU(units, units, 2, batch_first=True, dropout=_DROPOUT)
        self.last = nn.Sequential(nn.Dropout(_DROPOUT), _layer(units, units))

    def forward(
        self, labels: Tensor, lengths: Tensor, state: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Read (N, T) labels and standardised lengths; return (N, T, units) and (2, N, units)."""
        segments = torch.cat([one_hot(labels, self.labels), lengths[..., None]], dim=-1)
        outputs, state = self.recurrent(self.first(segments), state)
        return self.last(outputs), state


class ActionNetwork(nn.Module):
    def __init__(self, activities: int, units: int) -> None:
        super().__init__()
        self.encoder = Encoder(activities, units)
        self.scores = nn.Linear(units, activities)

    def forward(self, code: Tensor) -> Tensor:
        """Return (..., A) log-probabilities of the next activity."""
        scores: Tensor = self.scores(code)
        return scores.log_softmax(dim=-1)  # Eq. 2

    def loss(self, code: Tensor, following: Tensor) -> Tensor:
        losses: Tensor = -self(code).gather(1, following[:, None])
        return losses.mean()  # Eq. 3


class LengthNetwork(nn.Module):
    def __init__(self, activities: int) -> None:
        super().__init__()
        self.activities = activities
        self.encoder = Encoder(activities)
        self.branch = _layer(activities)
        self.mean, self.log_deviation = nn.Linear(2 * HIDDEN, 1), nn.Linear(2 * HIDDEN, 1)

    def forward(self, code: Tensor, following: Tensor) -> tuple[Tensor, Tensor]:
        """Return the (N,) means and standard deviations of Eq. 4, in standardised lengths."""
        both = torch.cat([code, self.branch(one_hot(following, self.activities).float())], dim=-1)
        # Only sigma passes through exp: most standardised lengths are negative.
        return self.mean(both)[:, 0], self.log_deviation(both)[:, 0].exp()

    def loss(self, code: Tensor, following: Tensor, lengths: Tensor) -> Tensor:
        mean, deviation = self(code, following)
        losses: Tensor = deviation.log() + (lengths - mean) ** 2 / (2 * deviation**2)
        return losses.mean()  # Eq. 6, which is Eq. 5 less its constant


class Networks(nn.Module):
    """Eq. 1's two factors, and the constants of Eq. 11."""

    mean_s: Tensor
    deviation_s: Tensor

    def __init__(
        self,
        activities: int,
        mean_s: float = 0.0,
        deviation_s: float = 1.0,
        action_units: int = HIDDEN,
    ) -> None:
        super().__init__()
        self.action, self.length = (
            ActionNetwork(activities, action_units),
            LengthNetwork(activities),
        )
        self.register_buffer("mean_s", torch.tensor([mean_s]))
        self.register_buffer("deviation_s", torch.tensor([deviation_s]))

    def standardised(self, lengths_s: Tensor) -> Tensor:
        return (lengths_s - self.mean_s) / self.deviation_s  # Eq. 11
