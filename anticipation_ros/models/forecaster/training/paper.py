"""Trains the paper's action and length networks, with the settings of its section 3.3."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from anticipation_ros.models.common.progress import progress
from anticipation_ros.models.forecaster.paper_networks import HIDDEN, Networks
from anticipation_ros.models.forecaster.runs import Run

_LEARNING_RATE = 0.001
_BATCH = 32
_ACTION_EPOCHS, _LENGTH_EPOCHS = 60, 30
# A handful of typed runs makes one batch an epoch, and 60 updates teach nothing.
_LEAST_UPDATES = 400


def fit_networks(
    runs: Sequence[Run], count: int, seed: int, device: str, action_units: int = HIDDEN
) -> Networks:
    """Every prefix of a run is an example, as in the paper.

    A batch is made of whole runs with 32 examples on average, since one pass of the GRUs over a run
    serves all of its prefixes.
    """
    every_s = np.concatenate([run.lengths_s for run in runs])
    batches = min(len(runs), -(-len(every_s) // _BATCH))
    rng = np.random.default_rng(seed)
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        mean_s, deviation_s = float(every_s.mean()), float(every_s.std()) or 1.0
        networks = Networks(count, mean_s, deviation_s, action_units).to(device)

        def padded(rows: Sequence[np.ndarray]) -> torch.Tensor:
            return pad_sequence([torch.tensor(row) for row in rows], batch_first=True).to(device)

        # (runs, 1 + the longest run): the start token, then the segments.
        labels = padded([np.append(count, run.activities) for run in runs])
        lengths = networks.standardised(padded([np.append(0, r.lengths_s) for r in runs]).float())
        sizes = np.array([len(run.activities) for run in runs])
        whole = np.array([run.whole for run in runs])

        for network, epochs, targets in (
            (networks.action, _ACTION_EPOCHS, sizes),
            (networks.length, _LENGTH_EPOCHS, whole),
        ):
            optimiser = torch.optim.Adam(network.parameters(), _LEARNING_RATE, fused=True)
            epochs = max(epochs, _LEAST_UPDATES // batches)
            for _ in progress(range(epochs), f"training the {type(network).__name__}"):
                for rows in np.array_split(rng.permutation(len(runs)), batches):
                    longest = int(targets[rows].max())
                    real = torch.from_numpy(np.arange(longest) < targets[rows, None]).to(device)
                    these, how_long = (t[torch.from_numpy(rows)] for t in (labels, lengths))
                    code = network.encoder(these[:, :longest], how_long[:, :longest])[0][real]
                    following = these[:, 1 : longest + 1][real]
                    if network is networks.action:
                        loss = networks.action.loss(code, following)
                    else:
                        wanted = how_long[:, 1 : longest + 1][real]
                        loss = networks.length.loss(code, following, wanted)
                    optimiser.zero_grad()
                    loss.backward()
                    optimiser.step()
    return networks.eval()
