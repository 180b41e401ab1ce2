"""Fits SVRNNs to batches of sequences, be their steps segments or seconds."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from anticipation_ros.core.arrays import Floats
from anticipation_ros.models.interaction.beliefs import Logits
from anticipation_ros.models.interaction.bound import Steps, Trace, infer, loss, surprise, terms
from anticipation_ros.models.interaction.ops import Array
from anticipation_ros.models.interaction.svrnn import Architecture, Svrnn
from anticipation_ros.models.interaction.torch_ops import StackOps, TorchOps
from anticipation_ros.models.interaction.training.descent import (
    Schedule,
    descend,
    initial_weights,
    seeded,
)

_LATER_WEIGHT = 0.3  # Of all the horizons together, beside detection.


class Batch(NamedTuple):
    """The first three are pairs, for the human and the objects, shaped as in `bound.Steps`."""

    x: Sequence[Array]
    present: Sequence[Array]
    labels: Sequence[Array]
    soon: Array = None  # (steps, batch, objects): 1, 0 or -1, as `Logits.soon` would have it.
    later: Array = None  # (steps, batch, 1, horizons): the human's labels, or -1.


@dataclass(frozen=True)
class Recipe(Schedule):
    """The defaults are the paper's."""

    dropout: float = 0.1
    input_dropout: float = 0.0
    smoothing: float = 0.0
    balance: float = 0.0  # A label weighs as its class's share of the batch to minus this power.
    hidden_share: float = 0.25  # Of the steps, whose labels are marked as unobserved.
    blind_share: float = 0.0  # Of the sequences, in which no label is observed, as at test time.
    teach_hidden: bool = False  # A hidden label is still a target, though it is no input.
    gumbel: bool = True
    unlabelled_weight: float = 1.0
    alpha: float = 1.0  # Eq. 1's, in sizes of the input. The authors' code has 1.
    noise: float = 0.0  # The standard deviation of each step's, and of each sequence's, on x.


def fit_networks(
    architecture: Architecture,
    recipe: Recipe,
    draw: Callable[[int, np.random.Generator], Batch],
    start: int | Mapping[str, Floats],
    seed: int,
    device: str = "cpu",
    title: str = "Training the interaction model",
) -> dict[str, Floats]:
    """Train a stack from the weights `start`, or so many new members.

    `draw(size, random)` gives a fresh batch, with `size` sequences for each member.
    """
    with seeded(seed) as random:
        if isinstance(start, int):
            start = initial_weights(architecture.layers(), start)
        ops, inputs = StackOps(device, recipe.dropout), TorchOps(device, recipe.input_dropout)

        def losses(weights: dict[str, Tensor]) -> Tensor:
            network = Svrnn(architecture, weights, ops)
            return _loss(network, draw(recipe.batch, random), recipe, inputs)

        return descend(start, recipe, losses, device, title)


def frozen_network(architecture: Architecture, weights: Mapping[str, Floats]) -> Svrnn:
    ops = TorchOps()
    return Svrnn(architecture, {name: ops.array(w) for name, w in weights.items()}, ops)


@torch.no_grad()
def predict(
    network: Svrnn, batch: Batch, *, sample: bool = False, past_labels: bool = False
) -> tuple[Logits, list[Trace]]:
    """Return logits of shape (steps, batch, entities, classes). Unasked, no label is read."""
    shown = torch.full(batch.present[0].shape, past_labels)
    traces = infer(network, _steps(batch, shown), sample=sample, gumbel=sample)
    (human, objects), (of_human, of_objects) = network.entities, (t.contexts[1:] for t in traces)
    logits = (
        *(traces[0].detected, human.prior_y(of_human)),
        *(traces[1].detected, objects.prior_y(of_objects), objects.soon(of_objects)),
    )
    return Logits(*map(network.ops.numpy, logits)), traces


@torch.no_grad()
def favoured(network: Svrnn, batch: Batch) -> list[Floats]:
    """Return the logits of the q(y | x, h) that has the least L^U: p(y | h) p(x | y, h)."""
    _, traces = predict(network, batch)
    pair = _steps(batch, torch.zeros_like(traces[0].y[..., 0], dtype=torch.bool))
    evidence = network.read([steps.x for steps in pair], pair[1].present[..., None])
    logits = []
    for index, (entity, trace) in enumerate(zip(network.entities, traces, strict=True)):
        contexts, costs = trace.contexts[:-1], []
        for label in torch.eye(trace.y.shape[-1]):
            y = label.expand_as(trace.y)
            q = entity.posterior_z(evidence[index], y, contexts)
            supposed = trace._replace(y=y, posterior_z=q, z=q.mean)
            costs.append(terms(network, index, pair[index], supposed).features)
        logits.append(network.ops.numpy(entity.prior_y(contexts) - torch.stack(costs, dim=-1)))
    return logits


def per_step(losses: Tensor, present: Tensor, members: int) -> Tensor:
    """Sum each member's mean loss for a step. `losses` is (batch,), and `present` the human's."""
    steps = present.sum(dim=(0, 2)).view(members, -1).sum(dim=1)
    return (losses.view(members, -1).sum(dim=1) / steps.clamp(min=1)).sum()


def _steps(batch: Batch, shown: Tensor) -> list[Steps]:
    """`shown` is (steps, batch, 1): labels are observed at the same steps for all entities."""
    steps = []
    for arrays in zip(batch.x, batch.present, batch.labels, strict=True):
        x, present, labels = (torch.as_tensor(a, device=shown.device) for a in arrays)
        steps.append(Steps(x.float(), present.float(), labels, shown & (labels[:-1] >= 0)))
    return steps


def _emphasis(labels: Tensor, classes: int, members: int, balance: float) -> Tensor:
    """Return a weight for each label, which is larger for rare classes and 1 on average."""
    kinds = labels.reshape(len(labels), members, -1, 1) == torch.arange(
        classes, device=labels.device
    )
    counts = kinds.sum(dim=(0, 2), keepdim=True)  # (1, members, 1, classes)
    weights = (counts + 2) ** -float(balance)
    weights *= (counts.sum(-1, keepdim=True) + 1) / ((weights * counts).sum(-1, keepdim=True) + 1)
    return (kinds * weights).sum(dim=-1).view(labels.shape)


def _disturbed(x: Tensor, noise: float) -> Tensor:
    """The part that lasts through a sequence stands for another person, or another camera."""
    return x + noise * (torch.randn_like(x) + torch.randn_like(x[:1])) if noise else x


def _loss(network: Svrnn, batch: Batch, recipe: Recipe, inputs: TorchOps) -> Tensor:
    device, members = inputs.device, len(network.weights["human.q_y.bias"])
    shown = torch.rand(batch.labels[0].shape, device=device) >= recipe.hidden_share
    shown &= torch.rand(shown.shape[1:], device=device) >= recipe.blind_share
    clean = _steps(batch, shown[:-1])
    noisy = [s._replace(x=inputs.dropout(_disturbed(s.x, recipe.noise))) for s in clean]
    traces = infer(network, noisy, sample=True, gumbel=recipe.gumbel)
    alphas = [recipe.alpha * size for size in network.architecture.features]
    total = torch.zeros(shown.shape[1], device=device)
    for index, (steps, trace) in enumerate(zip(clean, traces, strict=True)):
        taught = (steps.labels >= 0) & (shown | recipe.teach_hidden)
        parts = terms(network, index, steps, trace, recipe.smoothing)
        classes = network.architecture.classes[index]
        alpha = alphas[index] * _emphasis(steps.labels, classes, members, recipe.balance)
        # Section II-C: the bound is summed over the entities.
        total = total + loss(parts, taught.float(), alpha, recipe.unlabelled_weight)
    human, objects = network.entities
    if batch.soon is not None:
        soon = torch.as_tensor(batch.soon, dtype=torch.float32, device=device)
        logits = objects.soon(traces[1].contexts[1:])[..., 0]
        total = total + alphas[1] * functional.binary_cross_entropy_with_logits(
            logits, soon.clamp(min=0), (soon >= 0).float(), reduction="none"
        ).sum(dim=(0, 2))
    if network.architecture.horizons:
        later = torch.as_tensor(batch.later, device=device)
        logits = human.later(traces[0].contexts[1:]).view(*later.shape, -1)
        missed = surprise(logits.log_softmax(-1), later, 0).mean(dim=-1)
        total = total + _LATER_WEIGHT * alphas[0] * missed.sum(dim=(0, 2))
    return per_step(total / alphas[0], clean[0].present, members)
