"""Equation 1 of Bütepage and Kragic (2018), over a batch of sequences.

The paper prints its signs inconsistently. Here every term is a loss.
"""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from anticipation_ros.models.interaction.svrnn import Evidence, Gaussian, Memory, Svrnn

GUMBEL_TEMPERATURE = 0.1


class Steps(NamedTuple):
    """A batch, for the human or for the objects."""

    x: Tensor  # (steps, batch, entities, features)
    present: Tensor  # (steps, batch, entities): 1, or 0 for padding.
    labels: Tensor  # (steps + 1, batch, entities). -1: none. The last can only be anticipated.
    shown: Tensor  # (steps, batch, entities): the label is observed, and fed to the recurrence.


class Trace(NamedTuple):
    """What inference made of `Steps`."""

    contexts: Tensor  # (steps + 1, batch, entities, size): h_{t-1}, as shared.
    detected: Tensor  # (steps, batch, entities, classes): the logits of q(y_t | x_t, h_{t-1}).
    y: Tensor  # (steps, batch, entities, classes)
    posterior_z: Gaussian  # (steps, batch, entities, latent)
    z: Tensor
    memories: list[Memory]  # After each step.


class Terms(NamedTuple):
    """Each is (steps, batch, entities), but for `prior`, which has the step after the last too."""

    features: Tensor  # -log p(x | y, z, h) + KL(q(z | x, y, h) || p(z | y, h))
    prior: Tensor  # -log p(y | h) of the true label, or 0.
    posterior: Tensor  # -log q(y | x, h) of the true label, or 0.
    divergence: Tensor  # KL(q(y | x, h) || p(y | h))


def infer(network: Svrnn, batch: list[Steps], *, sample: bool, gumbel: bool) -> list[Trace]:
    """Pass a batch through the inference network of Figure 2b.

    `sample` draws z rather than taking its mean. `gumbel` draws each unobserved y rather than
    passing on its probabilities.
    """
    evidence = network.read([steps.x for steps in batch], batch[1].present[..., None])
    by_step = [[Evidence(*parts) for parts in zip(*e, strict=True)] for e in evidence]
    zeros = [s.x.new_zeros(*s.x.shape[1:3], network.architecture.memory) for s in batch]
    memories = [Memory(zero, zero) for zero in zeros]
    truths = [
        functional.one_hot(steps.labels.clamp(min=0), classes).float()
        for steps, classes in zip(batch, network.architecture.classes, strict=True)
    ]
    rows: list[list[tuple[Tensor, ...]]] = [[], []]
    kept: list[list[Memory]] = [[], []]
    for t in range(len(batch[0].x)):
        for index, context in enumerate(network.contexts(memories)):
            entity, steps, x = network.entities[index], batch[index], by_step[index][t]
            logits = entity.posterior_y(x, context)
            guess = (
                functional.gumbel_softmax(logits, GUMBEL_TEMPERATURE)
                if gumbel
                else logits.softmax(-1)
            )
            y = torch.where(steps.shown[t, ..., None], truths[index][t], guess)
            q = entity.posterior_z(x, y, context)
            z = q.mean + q.log_sd.exp() * torch.randn_like(q.mean) if sample else q.mean
            memory = entity.remember(memories[index], x.gates, y, z)
            memories[index] = Memory(*(part * steps.present[t, ..., None] for part in memory))
            kept[index].append(memories[index])
            rows[index].append((context, logits, y, *q, z))
    traces = []
    for row, last, history in zip(rows, network.contexts(memories), kept, strict=True):
        contexts, logits, y, mean, log_sd, z = map(torch.stack, zip(*row, strict=True))
        contexts = torch.cat([contexts, last[None]])
        traces.append(Trace(contexts, logits, y, Gaussian(mean, log_sd), z, history))
    return traces


def terms(network: Svrnn, index: int, steps: Steps, trace: Trace, smoothing: float = 0) -> Terms:
    entity, contexts, q = network.entities[index], trace.contexts[:-1], trace.posterior_z
    p = entity.prior_z(trace.y, contexts)
    error = (entity.decode(trace.y, trace.z, contexts) - steps.x).square().sum(-1) / 2
    spread = ((2 * q.log_sd).exp() + (q.mean - p.mean).square()) / (2 * p.log_sd).exp()
    kl_z = (p.log_sd - q.log_sd + (spread - 1) / 2).sum(-1)
    log_p, log_q = entity.prior_y(trace.contexts).log_softmax(-1), trace.detected.log_softmax(-1)
    return Terms(
        (error + kl_z) * steps.present,
        surprise(log_p, steps.labels, smoothing),
        surprise(log_q, steps.labels[:-1], smoothing) * steps.present,
        (log_q.exp() * (log_q - log_p[:-1])).sum(-1) * steps.present,
    )


def loss(
    parts: Terms, taught: Tensor, alpha: float | Tensor, unlabelled_weight: float = 1
) -> Tensor:
    """Eq. 1 for one kind of entity, for each sequence.

    `taught` is (steps + 1, batch, entities), and 1 for t in L.
    """
    known, weights = taught[:-1], alpha * taught
    labelled = _sum(parts.features * known) + _sum(parts.prior * taught)  # L^L
    unlabelled = _sum((parts.features + parts.divergence) * (1 - known))  # L^U
    classified = _sum(parts.prior * weights) + _sum(parts.posterior * weights[:-1])  # alpha T^L
    return labelled + unlabelled_weight * unlabelled + classified  # Eq. 1


def _sum(values: Tensor) -> Tensor:
    return values.sum(dim=(0, 2))


def surprise(log_probabilities: Tensor, labels: Tensor, smoothing: float) -> Tensor:
    true = log_probabilities.gather(-1, labels.clamp(min=0)[..., None])[..., 0]
    return -torch.lerp(true, log_probabilities.mean(-1), smoothing) * (labels >= 0)
