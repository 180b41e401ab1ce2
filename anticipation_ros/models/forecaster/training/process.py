"""Fits the default forecaster's network to labelled runs, and calibrates it on others."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, logsigmoid

from anticipation_ros.core.arrays import Bools, Floats, Ints
from anticipation_ros.core.vocabulary import RESERVED
from anticipation_ros.models.forecaster import network
from anticipation_ros.models.forecaster.lengths import COMPONENTS, LEAST_S, Mixture, Norms
from anticipation_ros.models.forecaster.past import Pasts, slower
from anticipation_ros.models.forecaster.process import LAST_RESORT
from anticipation_ros.models.forecaster.runs import Run

_NEVER = -1e4
_OFF_TASK = -3.0  # The logit of a step that only other tasks have.
_USUAL_SPREAD = 0.45  # Of a length's logarithm, before any data: a factor of about 1.6.
_LEAST_UPDATES, _MOST_UPDATES, _BATCH, _LEARNING_RATE, _DROPOUT = 300, 3000, 256, 0.02, 0.5
_EXAMPLES = 24_000  # Runs are copied, with jittered lengths, up to this many segments.
_TEMPO_JITTER, _LENGTH_JITTER = 0.15, 0.3  # In logarithms of seconds, and in spreads.
_LEAST_EVIDENCE = 80  # A few typed runs are meant to be followed: they count as this many segments.
# Each weight has a Gaussian prior of this precision, so more data earns a more detailed model.
_PRECISIONS = {
    "features": 2.0,
    "last": 2.0,
    "before": 4.0,
    "next": 2.0,
    "next_after": 0.4,
    "next_bias": 0.1,
    "next_paused": 0.1,
    "again": 0.5,
    "again_shared": 0.1,
    "length_of": 16.0,
    "length": 16.0,
    "length_scalars": 20.0,
    "length_again": 2.0,
    "length_bias": 20.0,
    "length_shared": 1.0,
    "task": 2.0,
    "next_in_task": 0.4,
    "task_of_done": 0.05,
    "task_of_current": 0.05,
}
_TORCH = network.Operations(torch.relu, lambda table, rows: table.index_select(0, rows))


class Calibration(NamedTuple):
    familiar: float = 1.0  # The factor on logits after two steps that training showed in a row.
    novel: float = 0.7  # The same after two that it did not.
    width: float = 1.0  # The factor on the scale of lengths.


class Examples(NamedTuple):
    """One for each segment and each ending, with the past that led to it."""

    features: Tensor  # (N, 2A + SCALARS)
    labels: Tensor  # (N, 4)
    following: Tensor  # (N,): the next activity, or A for the end
    slowness: Tensor  # (N,): of its length
    cut_short: Tensor  # (N,): the recording stopped during it

    @classmethod
    def of(cls, runs: Sequence[Run], norms: Norms) -> Examples:
        over = len(norms.log_s)
        sizes = np.array([len(run.activities) + run.finished for run in runs])
        following = np.concatenate([[*run.activities, *[over] * run.finished] for run in runs])
        lengths_s = np.concatenate([[*run.lengths_s, *[1.0] * run.finished] for run in runs])
        cut_short = np.zeros(len(following), bool)
        cut_short[sizes.cumsum() - 1] = [run.whole < len(run.activities) for run in runs]
        pasts = Pasts.of_prefixes(following, lengths_s, sizes, norms)
        pasts.labels[:, 3] = np.repeat([run.task for run in runs], sizes)
        slowness = norms.slowness(following % over, lengths_s).astype(np.float32)
        arrays = pasts.features, pasts.labels, following, slowness, cut_short
        return cls(*map(torch.from_numpy, arrays))


def fit_process(runs: Sequence[Run], count: int, tasks: int, seed: int) -> dict[str, Floats]:
    """Return the weights of a `Process`, less those that `calibrated` adds."""
    rng, generator = np.random.default_rng(seed), torch.Generator().manual_seed(seed)
    norms, seen = _norms(runs, count)
    size = sum(len(run.activities) + run.finished for run in runs)
    # A length seen n times is known to 1 / sqrt(n) of its spread. Without more jitter than that,
    # the network would tell runs apart by their exact lengths, and recite them.
    doubt = norms.spread * np.sqrt(1 / np.maximum(seen, 1) + _LENGTH_JITTER**2)
    jittered = []
    for run in list(runs) * max(1, min(200, _EXAMPLES // size)):
        factors = np.exp(rng.normal(rng.normal(0, _TEMPO_JITTER), doubt[run.activities]))
        jittered.append(run._replace(lengths_s=run.lengths_s * factors))
    examples = Examples.of(jittered, norms)

    fixed = {"log_s": norms.log_s, "spread": norms.spread, "possible": _possible(runs, count)}
    if tasks > 1:
        fixed["off_task"] = _off_task(runs, count, tasks)
    learnt = {name: w.requires_grad_() for name, w in _tensors(_initial(count, tasks, rng)).items()}
    evidence = max(size, _LEAST_EVIDENCE)
    groups = [{"params": [w], "weight_decay": _PRECISIONS[n] / evidence} for n, w in learnt.items()]
    optimiser = torch.optim.Adam(groups, fused=True)

    def with_dropout(hidden: Tensor) -> Tensor:
        kept = torch.rand(hidden.shape, generator=generator) > _DROPOUT
        return hidden.relu() * kept / (1 - _DROPOUT)

    training = _TORCH._replace(rectify=with_dropout)
    updates = min(max(_LEAST_UPDATES, size // 4), _MOST_UPDATES)
    for update in range(updates):
        for group in optimiser.param_groups:
            group["lr"] = _LEARNING_RATE * min(1, 2 * (1 - update / updates))
        rows = torch.randint(len(examples.labels), (min(_BATCH, 4 * size),), generator=generator)
        weights = network.folded({**learnt, **_tensors(fixed)})
        batch = Examples(*(column[rows] for column in examples))
        which, how_long = losses(weights, batch, do=training)
        optimiser.zero_grad()
        ((which + how_long).mean() + (_task_loss(weights, batch) if tasks > 1 else 0)).backward()
        optimiser.step()
    weights = network.folded({**learnt, **_tensors(fixed)})
    weights["carry"] = _carry(weights, examples)
    # Weights that no example touches decay to subnormal numbers, which are very slow to multiply.
    return {name: (w * (w.abs() > 1e-6)).detach().numpy() for name, w in weights.items()}


def losses(
    weights: network.Weights,
    batch: Examples,
    sharpness: float = 1.0,
    width: float = 1.0,
    do: network.Operations = _TORCH,
) -> tuple[Tensor, Tensor]:
    """Return the (N,) negative log-likelihoods of what came next, and of its length."""
    over = len(weights["log_s"])
    code = network.encode(weights, batch.features, batch.labels, do)
    logits = sharpness * network.next_logits(weights, code, batch.features, batch.labels, do)
    logits = logits + weights["possible"][batch.labels[:, 0]]
    which = cross_entropy(logits, batch.following, reduction="none")

    activity = batch.following % over
    outputs = network.length_outputs(weights, code, batch.features, activity, do)
    mixture = Mixture.of(outputs, width, torch)
    excess = (batch.slowness - mixture.centre) / mixture.scale  # (COMPONENTS, N)
    # Density is survival times hazard. Of a segment cut short, only its survival is known.
    hazard = (logsigmoid(excess) - mixture.scale.log()) * ~batch.cut_short
    how_long = -(mixture.logits.log_softmax(0) + logsigmoid(-excess) + hazard).logsumexp(0)
    return which, how_long * (batch.following != over)


def _task_loss(weights: network.Weights, batch: Examples) -> Tensor:
    """A run's end stands for the time before it began, when nothing is done."""
    count = len(weights["log_s"])
    done = batch.features[:, :count] * (batch.following != count)[:, None]
    logits = network.task_logits(weights, done, batch.following, _TORCH)
    return cross_entropy(logits, batch.labels[:, 3])


def calibrate(
    trials: Sequence[tuple[network.Weights, Sequence[Run], Sequence[Run]]],
) -> Calibration:
    """Find the likeliest factors, given weights, their training runs and their held-out runs."""
    factors = np.geomspace(0.4, 2.5, 25)
    # Each starts from a prior around its default, which a few held-out runs do not overrule.
    totals = (np.log(factors / np.array(Calibration())[:, None]) / 0.2) ** 2 / 2
    for weights, kept, held in trials:
        examples = Examples.of(held, Norms(weights["log_s"], weights["spread"]))
        _, last, before, _ = examples.labels.numpy().T
        familiar = _familiar(kept, len(weights["log_s"]))[before, last]
        tensors = _tensors(weights)
        for place, factor in enumerate(factors):
            which, how_long = (loss.numpy() for loss in losses(tensors, examples, factor, factor))
            known = (
                which < -LAST_RESORT / 2
            )  # An activity that only the held-out runs show teaches nothing.
            parts = which[known & familiar], which[known & ~familiar], how_long[known]
            totals[:, place] += [part.sum() for part in parts]
    familiar, novel, width = factors[totals.argmin(axis=1)].tolist()
    return Calibration(familiar, min(novel, 0.9 * familiar), width)


def calibrated(runs: Sequence[Run], count: int, calibration: Calibration) -> dict[str, Floats]:
    sharpness = np.where(_familiar(runs, count), calibration.familiar, calibration.novel)
    return {
        "sharpness": sharpness.astype(np.float32),
        "width": np.array([calibration.width], np.float32),
    }


def _carry(weights: network.Weights, examples: Examples) -> Tensor:
    """Measure on the network how the next length follows the last step's slowness."""
    count = len(weights["log_s"])
    features, labels, following, *_ = (column[:2000] for column in examples)
    activity = following % count

    def mean_log_s(features: Tensor) -> Tensor:
        code = network.encode(weights, features, labels, _TORCH)
        outputs = network.length_outputs(weights, code, features, activity, _TORCH)
        mixture = Mixture.of(outputs, 1, torch)
        log_s = (mixture.logits.softmax(0) * mixture.centre).sum(0) * weights["spread"][activity]
        result: Tensor = log_s[following != count].mean()
        return result

    slope = mean_log_s(torch.from_numpy(slower(features.numpy()))) - mean_log_s(features)
    return slope.clip(0) * (torch.arange(count) < count - len(RESERVED))


def _tensors(arrays: network.Weights) -> dict[str, Tensor]:
    return {name: torch.from_numpy(array) for name, array in arrays.items()}


def _norms(runs: Sequence[Run], count: int) -> tuple[Norms, Ints]:
    """Return the usual lengths, and how many whole segments each rests on."""
    labels = np.concatenate([run.activities[: run.whole] for run in runs])
    log_s = np.log(np.maximum(np.concatenate([r.lengths_s[: r.whole] for r in runs]), LEAST_S))
    seen = np.bincount(labels, minlength=count)
    mean = np.where(seen, np.bincount(labels, log_s, count) / np.maximum(seen, 1), log_s.mean())
    squares, freedom = (
        np.bincount(labels, (log_s - mean[labels]) ** 2, count),
        np.maximum(seen - 1, 0),
    )
    pooled = (squares.sum() + 4 * _USUAL_SPREAD**2) / (freedom.sum() + 4)
    spread = np.where(seen, np.sqrt((squares + 4 * pooled) / (freedom + 4)), max(1.0, log_s.std()))
    return Norms(mean.astype(np.float32), np.maximum(spread, 0.02).astype(np.float32)), seen


def _initial(count: int, tasks: int, rng: np.random.Generator) -> dict[str, Floats]:
    shapes = network.shapes(count, tasks)
    weights: dict[str, Floats] = {name: np.zeros(size, np.float32) for name, size in shapes.items()}
    for name in ("features", "last", "next", "length_of", "length"):
        weights[name] += rng.normal(0, 0.1, weights[name].shape).astype(np.float32)
    weights["length_shared"][COMPONENTS : 2 * COMPONENTS] = (-0.3, 0.3)
    return weights


def _possible(runs: Sequence[Run], count: int) -> Floats:
    seen = np.bincount(np.concatenate([run.activities for run in runs]), minlength=count + 1) > 0
    seen[count] = True
    possible = np.tile(np.where(seen, 0, LAST_RESORT), (count + 1, 1))
    np.fill_diagonal(possible, _NEVER)
    if not any(run.finished for run in runs):
        possible[:, count] = _NEVER
    return possible.astype(np.float32)


def _off_task(runs: Sequence[Run], count: int, tasks: int) -> Floats:
    logits = np.zeros((tasks, count + 1), np.float32)
    logits[[run.task for run in runs], : count - len(RESERVED)] = _OFF_TASK
    for run in runs:
        logits[run.task, run.activities] = 0
    return logits


def _familiar(runs: Sequence[Run], count: int) -> Bools:
    """Return (A + 1, A + 1): whether each step was ever followed by each, pauses aside."""
    familiar = np.zeros((count + 1, count + 1), bool)
    for run in runs:
        steps = run.activities[run.activities < count - len(RESERVED)]
        familiar[tuple(zip(*pairwise([count, count, *steps]), strict=True))] = True
    return familiar
