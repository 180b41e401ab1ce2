"""Fits one SVRNN to batches of sequences, be their steps segments or seconds."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

from anticipation_ros.core.arrays import Bools, Floats, Ints
from anticipation_ros.models.common.progress import progress
from anticipation_ros.models.interaction.beliefs import Logits
from anticipation_ros.models.interaction.bound import Steps, Trace, infer, loss, terms
from anticipation_ros.models.interaction.svrnn import Architecture, Svrnn
from anticipation_ros.models.interaction.torch_ops import TorchOps

_TITLE = "Training the interaction model"  # Of the progress bar.


class Batch(NamedTuple):
    """The first three are pairs, for the human and the objects, shaped as in `bound.Steps`."""

    x: Sequence[Floats]
    present: Sequence[Bools]
    labels: Sequence[Ints]
    soon: Ints | None = None  # (steps, batch, objects): 1, 0 or -1, as `Logits.soon` would have it.


@dataclass(frozen=True)
class Recipe:
    """The defaults are the paper's."""

    updates: int
    batch: int = 10
    learning_rate: float = 0.001
    adagrad: bool = True  # False: AdamW, warmed up and then annealed.
    weight_decay: float = 0.0
    dropout: float = 0.1
    input_dropout: float = 0.0
    smoothing: float = 0.0
    balance: float = 0.0  # A label weighs as its class's share of the batch to minus this power.
    hidden_share: float = 0.25  # Of the steps, whose labels are marked as unobserved.
    blind_share: float = 0.0  # Of the sequences, in which no label is observed, as at test time.
    teach_hidden: bool = False  # A hidden label is still a target, though it is no input.
    gumbel: bool = True
    unlabelled_weight: float = 1.0


@contextmanager
def seeded(seed: int) -> Iterator[np.random.Generator]:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield np.random.default_rng(seed)


def descend(
    parameters: Sequence[torch.Tensor],
    recipe: Recipe,
    losses: Callable[[], torch.Tensor],
    title: str = _TITLE,
) -> None:
    rate = recipe.learning_rate
    optimiser = (
        torch.optim.Adagrad(parameters, rate, foreach=True)
        if recipe.adagrad
        else torch.optim.AdamW(
            parameters, rate, (0.9, 0.98), weight_decay=recipe.weight_decay, foreach=True
        )
    )
    for update in progress(range(recipe.updates), title):
        if not recipe.adagrad:
            done = (update + 0.5) / recipe.updates
            optimiser.param_groups[0]["lr"] = rate * min(done / 0.1, (1 - done) / 0.9)
        optimiser.zero_grad()
        losses().backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(parameters, 5.0, foreach=True)
        optimiser.step()


def fit_network(
    architecture: Architecture,
    recipe: Recipe,
    draw: Callable[[int, np.random.Generator], Batch],
    seed: int,
    device: str = "cpu",
    title: str = _TITLE,
    start: Mapping[str, Floats] | None = None,
) -> dict[str, Floats]:
    """`draw(size, random)` gives a fresh batch. Without `start`, the weights start at random."""
    with seeded(seed) as random:
        weights = _initial_weights(architecture, device)
        for name, weight in (start or {}).items():
            weights[name].data.copy_(torch.tensor(weight))
        network = Svrnn(architecture, weights, TorchOps(device, recipe.dropout))
        noise = TorchOps(device, recipe.input_dropout)
        descend(
            list(weights.values()),
            recipe,
            lambda: _loss(network, draw(recipe.batch, random), recipe, random, noise),
            title,
        )
    return {name: network.ops.numpy(weight) for name, weight in weights.items()}


def frozen_network(architecture: Architecture, weights: dict[str, Floats]) -> Svrnn:
    return Svrnn(architecture, {n: torch.tensor(w) for n, w in weights.items()}, TorchOps())


@torch.no_grad()
def predict(
    network: Svrnn, batch: Batch, *, sample: bool = False, past_labels: bool = False
) -> tuple[Logits, list[Trace]]:
    """Return logits of shape (steps, batch, entities, classes). Unasked, no label is read."""
    shown = np.full(batch.present[0].shape, past_labels)
    traces = infer(network, _steps(batch, shown, "cpu"), sample=sample, gumbel=sample)
    (human, objects), (of_human, of_objects) = network.entities, (t.contexts[1:] for t in traces)
    logits = (
        *(traces[0].detected, human.prior_y(of_human)),
        *(traces[1].detected, objects.prior_y(of_objects), objects.soon(of_objects)),
    )
    return Logits(*(part.numpy() for part in logits)), traces


def _initial_weights(architecture: Architecture, device: str) -> dict[str, torch.Tensor]:
    weights = {}
    for name, (inputs, outputs) in architecture.layers().items():
        bound = 1 / math.sqrt(max(inputs, 1))
        weights[f"{name}.weight"] = torch.empty(inputs, outputs).uniform_(-bound, bound)
        weights[f"{name}.bias"] = torch.zeros(1, outputs)
    return {name: weight.to(device).requires_grad_() for name, weight in weights.items()}


def _steps(batch: Batch, shown: Bools, device: str) -> list[Steps]:
    """`shown` is (steps, batch, 1): labels are observed at the same steps for all entities."""
    return [
        Steps(
            *(torch.as_tensor(a, dtype=torch.float32, device=device) for a in (x, present)),
            *(torch.as_tensor(a, device=device) for a in (labels, shown & (labels[:-1] >= 0))),
        )
        for x, present, labels in zip(batch.x, batch.present, batch.labels, strict=True)
    ]


def _emphasis(labels: torch.Tensor, balance: float) -> torch.Tensor:
    """Return a weight for each label, which is larger for rare classes and 1 on average."""
    counts = torch.bincount(labels.ravel() + 1, minlength=2).float()
    weights = (counts + 2) ** -balance
    return (weights * (counts[1:].sum() + 1) / (weights[1:] @ counts[1:] + 1))[labels + 1]


def _loss(
    network: Svrnn, batch: Batch, recipe: Recipe, random: np.random.Generator, noise: TorchOps
) -> torch.Tensor:
    device = noise.device
    shown = random.random(batch.labels[0].shape) >= recipe.hidden_share
    shown &= random.random((shown.shape[1], 1)) >= recipe.blind_share
    clean = _steps(batch, shown[:-1], device)
    noisy = [steps._replace(x=noise.dropout(steps.x)) for steps in clean]
    traces = infer(network, noisy, sample=True, gumbel=recipe.gumbel)
    alphas = network.architecture.features  # As in the authors' code: the size of the input.
    total = torch.zeros((), device=device)
    for index, (steps, trace) in enumerate(zip(clean, traces, strict=True)):
        taught = (steps.labels >= 0) & torch.as_tensor(shown | recipe.teach_hidden, device=device)
        parts = terms(network, index, steps, trace, recipe.smoothing)
        # Section II-C: the bound is summed over the entities.
        alpha = alphas[index] * _emphasis(steps.labels, recipe.balance)
        total = total + loss(parts, taught.float(), alpha, recipe.unlabelled_weight)
    if batch.soon is not None:
        soon = torch.as_tensor(batch.soon, dtype=torch.float32, device=device)
        logits = network.entities[1].soon(traces[1].contexts[1:])[..., 0]
        total = total + alphas[1] * functional.binary_cross_entropy_with_logits(
            logits, soon.clamp(min=0), (soon >= 0).float(), reduction="sum"
        )
    return total / (alphas[0] * clean[0].present.sum().clamp(min=1))
