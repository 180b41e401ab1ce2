"""The forecaster of Abu Farha and Gall (2019). It trusts the best account, and no task ends."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from anticipation_ros.core.arrays import Floats, Ints
from anticipation_ros.core.forecast import Forecast
from anticipation_ros.core.history import History
from anticipation_ros.core.outlook import Outlook
from anticipation_ros.core.parts import Stored
from anticipation_ros.core.settings import Sampling
from anticipation_ros.core.vocabulary import RESERVED, Vocabulary
from anticipation_ros.models.forecaster.digest import Digest
from anticipation_ros.models.forecaster.paper_networks import Networks
from anticipation_ros.models.forecaster.paper_sampler import sample
from anticipation_ros.models.forecaster.runs import Run

_MEMORY = 64  # Segments that the GRUs read, so that a forecast costs the same late as early.


class State(NamedTuple):
    action_code: Tensor  # (N, units)
    length_code: Tensor  # (N, units)
    action_memory: Tensor  # (2, N, units)
    length_memory: Tensor  # (2, N, units)


class PaperForecaster:
    tasks: tuple[str, ...] = ()

    def __init__(self, vocabulary: Vocabulary, networks: Networks) -> None:
        self.vocabulary, self.count = vocabulary, len(vocabulary)
        self._networks = networks.eval().requires_grad_(False)
        self._device = networks.mean_s.device

    @classmethod
    def restore(
        cls, vocabulary: Vocabulary, weights: Mapping[str, NDArray[Any]], device: str
    ) -> PaperForecaster:
        networks = Networks(len(vocabulary), action_units=weights["action.scores.weight"].shape[1])
        networks.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
        return cls(vocabulary, networks.to(device))

    def store(self) -> Stored:
        weights = {name: w.cpu().numpy() for name, w in self._networks.state_dict().items()}
        return Stored("paper", {"activities": self.vocabulary.own}, weights)

    def course(self) -> None:
        """Its networks never end a task, so the belief cannot move under them."""

    def forecast(
        self, history: History, sampling: Sampling, seed: int, outlook: Outlook | None = None
    ) -> Forecast:
        sampling.check_grid(self.count)
        observed = Run.of(history.accounts[0].spans if history.accounts else (), self.vocabulary)
        stated = np.zeros(self.count, bool)
        stated[[self.vocabulary.index(name) for name in history.stated_done]] = True
        stated[-len(RESERVED) :] = False
        done = stated.astype(float)
        done[observed.activities[:-1]] = 1
        done[-len(RESERVED) :] = 0
        rng = np.random.default_rng(seed)
        drawn = sample(self, observed, sampling.horizon_s, sampling.rollouts, rng, stated)
        digest = Digest(drawn, self.vocabulary, sampling)
        return digest.forecast(drawn.ends_s[:, 0], drawn.elapsed_s, drawn.weights, done)

    def start(self, activities: Ints, lengths_s: Floats) -> State:
        labels = np.append(self.count, activities[-_MEMORY:])
        return self._read(labels[None], np.append(0, lengths_s[-_MEMORY:])[None], None, None)

    def take(self, state: State, rows: Ints) -> State:
        indices = torch.as_tensor(rows, device=self._device)
        return State(*(tensor.index_select(-2, indices) for tensor in state))

    def add(self, state: State, activity: Ints, length_s: Floats) -> State:
        memories = state.action_memory, state.length_memory
        return self._read(activity[:, None], length_s[:, None], *memories)

    def action(self, state: State) -> Floats:
        probabilities: Floats = self._networks.action(state.action_code).exp().cpu().numpy()
        return probabilities

    def length(self, state: State, activity: Ints) -> tuple[Floats, Floats]:
        networks, following = self._networks, torch.as_tensor(activity, device=self._device)
        mean, deviation = networks.length(state.length_code, following)
        mean_s = mean * networks.deviation_s + networks.mean_s  # Eq. 11, undone
        # After a length far outside the training data, exp can overflow.
        deviation_s = deviation.clamp(max=100) * networks.deviation_s
        return mean_s.cpu().numpy(), deviation_s.cpu().numpy()

    def _read(
        self, labels: Ints, lengths_s: Floats, action: Tensor | None, length: Tensor | None
    ) -> State:
        networks = self._networks
        segments = (
            torch.as_tensor(labels, device=self._device),
            networks.standardised(
                torch.tensor(lengths_s, dtype=torch.float32, device=self._device)
            ),
        )
        action_codes, action_memory = networks.action.encoder(*segments, action)
        length_codes, length_memory = networks.length.encoder(*segments, length)
        return State(action_codes[:, -1], length_codes[:, -1], action_memory, length_memory)
