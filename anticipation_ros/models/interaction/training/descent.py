"""Gradient descent for a stack of networks, each of which learns as it would alone.

These networks are so small that an update costs by its operations and hardly by their size. So
several share each operation: weights have a leading axis of members, and a batch holds the first
member's sequences, then the second's.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from anticipation_ros.core.arrays import Floats
from anticipation_ros.models.common.progress import progress

type Losses = Callable[[dict[str, Tensor]], Tensor]  # From weights, the sum of the members' losses.
_LONGEST_GRADIENT = 5.0


@dataclass(frozen=True)
class Schedule:
    """The defaults are the paper's."""

    updates: int
    batch: int = 10
    learning_rate: float = 0.001
    adagrad: bool = True  # False: AdamW, warmed up and then annealed.
    weight_decay: float = 0.0


@contextmanager
def seeded(seed: int) -> Iterator[np.random.Generator]:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield np.random.default_rng(seed)


def initial_weights(layers: Mapping[str, tuple[int, int]], members: int) -> dict[str, Floats]:
    weights = {}
    for name, (inputs, outputs) in layers.items():
        bound = 1 / math.sqrt(max(inputs, 1))
        weights[f"{name}.weight"] = torch.empty(members, inputs, outputs).uniform_(-bound, bound)
        weights[f"{name}.bias"] = torch.zeros(members, 1, outputs)
    return {name: weight.numpy() for name, weight in weights.items()}


def member(weights: Mapping[str, Floats], index: int) -> dict[str, Floats]:
    return {name: stack[index] for name, stack in weights.items()}


def descend(
    start: Mapping[str, Floats],
    schedule: Schedule,
    losses: Losses,
    device: str,
    title: str,
) -> dict[str, Floats]:
    rows = [stack.reshape(len(stack), -1) for stack in start.values()]
    flat = torch.tensor(np.concatenate(rows, axis=1), device=device, requires_grad=True)

    def named(values: Tensor) -> dict[str, Tensor]:
        parts = zip(start.items(), values.split([row.shape[1] for row in rows], 1), strict=True)
        return {name: part.view(stack.shape) for (name, stack), part in parts}

    rate = schedule.learning_rate
    optimiser = (
        torch.optim.Adagrad([flat], rate)
        if schedule.adagrad
        else torch.optim.AdamW([flat], rate, (0.9, 0.98), weight_decay=schedule.weight_decay)
    )
    for update in progress(range(schedule.updates), title):
        if not schedule.adagrad:
            done = (update + 0.5) / schedule.updates
            optimiser.param_groups[0]["lr"] = rate * min(done / 0.1, (1 - done) / 0.9)
        (slope,) = torch.autograd.grad(losses(named(flat)), flat)
        length = slope.square().sum(dim=1, keepdim=True).sqrt()
        flat.grad = slope * (_LONGEST_GRADIENT / length).clamp(max=1)
        optimiser.step()
    return {name: part.numpy().copy() for name, part in named(flat.detach().cpu()).items()}
