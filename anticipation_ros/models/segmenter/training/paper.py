"""Trains the RNN-HMM as published, with frame labels: fit the GRU, re-align the states, repeat."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import nn

from anticipation_ros.core.arrays import Floats, Ints
from anticipation_ros.core.metrics.segmentation import runs
from anticipation_ros.models.common.progress import progress
from anticipation_ros.models.segmenter.grammar import Grammar, Transcript
from anticipation_ros.models.segmenter.network import WindowGru
from anticipation_ros.models.segmenter.rnn_hmm import STATE_S, Chains, RnnHmm, window_frames
from anticipation_ros.models.segmenter.training.default import Outcome
from anticipation_ros.models.segmenter.training.examples import Example, TrainingSet

_HIDDEN = 64
_ROUNDS = 3
_EPOCHS, _LEAST_STEPS, _BATCH = 2, 100, 256  # In each round.
_MOST_STATES = 200  # Of one activity.


def fit_paper(training_set: TrainingSet, rate_hz: float, seed: int, device: str) -> Outcome:
    """Nothing is calibrated, so one fold is held out, only to be scored."""
    fit = partial(train_rnn_hmm, activities=training_set.activities, rate_hz=rate_hz, seed=seed)
    return Outcome(
        fit(training_set.examples, device=device),
        [(fit(kept, device=device), held) for kept, held in training_set.folds[:1]],
    )


def transcripts(labels: Sequence[Ints]) -> list[Transcript]:
    return [tuple(runs(frames).labels.tolist()) for frames in labels]


def train_rnn_hmm(
    examples: Sequence[Example], activities: tuple[str, ...], rate_hz: float, seed: int, device: str
) -> RnnHmm:
    inputs = np.concatenate([example.inputs for example in examples])  # (frames, inputs)
    segments, windows, offset = [], [], 0
    for example in examples:
        labels, starts, ends = runs(example.labels)
        segments += list(zip(labels, starts + offset, ends + offset, strict=True))
        trailing = np.arange(1 - window_frames(rate_hz), 1)[:, None] + np.arange(ends[-1])
        windows.append(trailing.clip(0) + offset)
        offset += ends[-1]
    window_of = np.hstack(windows)  # (window, frames)

    lengths = np.ones(len(activities), dtype=int)
    for activity in {label for label, _, _ in segments}:
        mean = np.mean([end - start for label, start, end in segments if label == activity])
        lengths[activity] = np.clip(round(mean / max(1, STATE_S * rate_hz)), 1, _MOST_STATES)
    firsts = lengths.cumsum() - lengths
    # At first each segment is shared out evenly among its activity's states.
    states = np.concatenate(
        [
            firsts[a] + np.arange(end - start) * lengths[a] // (end - start)
            for a, start, end in segments
        ]
    )

    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        network = _Gru(inputs.shape[-1], int(lengths.sum()), float(inputs.std()) or 1.0).to(device)
        for round_ in progress(range(_ROUNDS), "training the RNN-HMM"):
            _fit(network, inputs, window_of, states, device)
            gru, chains = network.exported(), _chains(states, lengths)
            for activity, start, end in segments if round_ < _ROUNDS - 1 else ():
                if (
                    end - start >= lengths[activity]
                ):  # No path through the chain fits a shorter one.
                    own = slice(firsts[activity], firsts[activity] + lengths[activity])
                    scores = chains.likelihoods(gru.posteriors(inputs[window_of[:, start:end]]))
                    path = realign(scores[:, own], chains.log_stay[own], chains.log_leave[own])
                    states[start:end] = own.start + path
    grammar = Grammar.fit(transcripts([example.labels for example in examples]), len(activities))
    return RnnHmm(activities, rate_hz, gru, chains, grammar)


def realign(likelihoods: Floats, log_stay: Floats, log_leave: Floats) -> Ints:
    """Return the best path from a chain's first state to its last, of (frames, states) scores."""
    frames, count = likelihoods.shape
    scores, arriving = np.full(count, -np.inf), np.full(count, -np.inf)
    scores[0], moved = 0, np.zeros((frames, count), dtype=bool)
    for frame in range(1, frames):
        staying, arriving[1:] = scores + log_stay, (scores + log_leave)[:-1]
        moved[frame] = arriving > staying
        scores = np.maximum(arriving, staying) + likelihoods[frame]
    path, state = np.zeros(frames, dtype=int), count - 1
    for frame in reversed(range(frames)):
        path[frame] = state
        state -= int(moved[frame, state])
    return path


def _chains(states: Ints, lengths: Ints) -> Chains:
    """The states' priors and transitions are their relative frequencies in the alignment."""
    count = int(lengths.sum())
    frames = np.bincount(states, minlength=count)
    leave = (np.bincount(runs(states).labels, minlength=count) + 1) / (frames + 2)
    prior = (frames + 1) / (frames + 1).sum()
    return Chains(lengths, np.log(prior), np.log1p(-leave), np.log(leave))


class _Gru(nn.Module):
    def __init__(self, inputs: int, states: int, spread: float) -> None:
        super().__init__()
        self.spread = spread
        self.gru = nn.GRU(inputs, _HIDDEN)
        self.head = nn.Linear(_HIDDEN, states)

    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        """(window, frames, inputs) -> logits (frames, states)"""
        logits: torch.Tensor = self.head(self.gru(windows / self.spread)[1][0])
        return logits

    def exported(self) -> WindowGru:
        weights = {name: value.cpu().numpy().copy() for name, value in self.state_dict().items()}
        return WindowGru(
            weights["gru.weight_ih_l0"].T / self.spread,
            weights["gru.bias_ih_l0"],
            weights["gru.weight_hh_l0"].T,
            weights["gru.bias_hh_l0"],
            weights["head.weight"].T,
            weights["head.bias"],
        )


def _fit(network: _Gru, inputs: Floats, window_of: Ints, states: Ints, device: str) -> None:
    steps = max(_LEAST_STEPS, _EPOCHS * len(states) // _BATCH)
    optimiser = torch.optim.Adam(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, steps, pct_start=0.1)
    for _ in range(steps):
        chosen = torch.randint(len(states), (_BATCH,)).numpy()
        logits = network(torch.from_numpy(inputs[window_of[:, chosen]]).to(device))
        optimiser.zero_grad()
        nn.functional.cross_entropy(logits, torch.from_numpy(states[chosen]).to(device)).backward()
        optimiser.step()
        schedule.step()
