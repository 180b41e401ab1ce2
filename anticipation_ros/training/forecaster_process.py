"""Fits the default forecaster's network to labelled runs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch.nn.functional import cross_entropy, logsigmoid

from anticipation_ros.core.arrays import Floats, Ints
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.vocabulary import RESERVED, Vocabulary
from anticipation_ros.forecasting import network
from anticipation_ros.forecasting.lengths import COMPONENTS, Mixture
from anticipation_ros.forecasting.past import LEAST_S, Norms, Pasts
from anticipation_ros.forecasting.process import Process

_NEVER = -1e4  # A logit that is never drawn.
_USUAL_SPREAD = 0.45  # Of a length's logarithm, before any data: a factor of about 1.6.
H = dict(
    steps=300,
    batch=512,
    rate=0.02,
    dropout=0.3,
    tempo=0.15,
    copies=8,
    noise=0.1,
    hidden=2.0,
    length=8.0,
    table=0.5,
    bias=0.1,
    length_bias=4.0,
    again=0.5,
    before=2.0,
    drop_in=0.0,
)


class Run(NamedTuple):
    """A recording's segments, with neighbours of one activity joined."""

    activities: Ints
    lengths_s: Floats
    finished: bool

    @classmethod
    def of(cls, recording: Recording, vocabulary: Vocabulary) -> Run:
        labels = np.array([vocabulary.index(s.activity) for s in recording.activities])
        starts = np.flatnonzero(np.diff(labels, prepend=-1))
        lengths_s = np.add.reduceat([float(s.duration_s) for s in recording.activities], starts)
        return cls(labels[starts], np.maximum(lengths_s, LEAST_S), recording.finished)


def distinct_runs(recordings: Iterable[Recording], vocabulary: Vocabulary) -> list[Run]:
    """Keep one view of a run that several cameras filmed, since the others are no new evidence."""
    kept: dict[tuple[str, bytes], list[Run]] = defaultdict(list)
    for recording in recordings:
        run = Run.of(recording, vocabulary)
        alike = kept[recording.group, run.activities.tobytes()]
        if not any(
            abs(run.lengths_s - r.lengths_s).sum() < 0.05 * r.lengths_s.sum() for r in alike
        ):
            alike.append(run)
    return [run for alike in kept.values() for run in alike]


def fit_norms(runs: Sequence[Run], count: int) -> tuple[Norms, Ints]:
    """Return the usual lengths, and how many whole segments each rests on."""
    whole = [slice(None if run.finished or len(run.activities) == 1 else -1) for run in runs]
    labels = np.concatenate([run.activities[s] for run, s in zip(runs, whole, strict=True)])
    log_s = np.log(np.concatenate([run.lengths_s[s] for run, s in zip(runs, whole, strict=True)]))
    seen = np.bincount(labels, minlength=count)
    mean = np.where(seen, np.bincount(labels, log_s, count) / np.maximum(seen, 1), log_s.mean())
    squares = np.bincount(labels, (log_s - mean[labels]) ** 2, count)
    freedom = np.maximum(seen - 1, 0)
    pooled = (squares.sum() + 4 * _USUAL_SPREAD**2) / (freedom.sum() + 4)
    spread = np.where(seen, np.sqrt((squares + 4 * pooled) / (freedom + 4)), max(1.0, log_s.std()))
    return Norms(mean.astype(np.float32), spread.astype(np.float32)), seen


class Examples(NamedTuple):
    """One for each segment and each ending, with the past that led to it."""

    features: torch.Tensor  # (N, features)
    labels: torch.Tensor  # (N, 3)
    following: torch.Tensor  # (N,): the next activity, or A for the end
    log_s: torch.Tensor  # (N,): its length
    cut_short: torch.Tensor  # (N,): the recording stopped during it

    @classmethod
    def of(cls, runs: Sequence[Run], norms: Norms) -> Examples:
        over, columns = len(norms.log_s), []
        runs = sorted(runs, key=lambda run: -len(run.activities) - run.finished)
        sizes = np.array([len(run.activities) + run.finished for run in runs])
        finished = np.array([run.finished for run in runs])
        labels = np.concatenate([np.append(run.activities, [over] * run.finished) for run in runs])
        lengths_s = np.concatenate([np.append(run.lengths_s, [1] * run.finished) for run in runs])
        firsts = sizes.cumsum() - sizes
        pasts = Pasts.of(np.zeros(0, int), np.zeros(0), norms).take(np.zeros(len(runs), int))
        for place in range(sizes[0]):
            rows = np.flatnonzero(sizes > place)
            pasts, at = pasts.take(rows), firsts[rows] + place
            following = labels[at].astype(int)
            cut_short = ~finished[rows] & (sizes[rows] == place + 1)
            log_s = np.log(lengths_s[at], dtype=np.float32)
            columns.append(
                (pasts.features(norms), pasts.labels.copy(), following, log_s, cut_short)
            )
            pasts.add(following % over, lengths_s[at], norms)
        return cls(*(torch.from_numpy(np.concatenate(c)) for c in zip(*columns, strict=True)))


def fit_process(runs: Sequence[Run], count: int, seed: int) -> Process:
    rng = np.random.default_rng(seed)
    norms, seen = fit_norms(runs, count)
    # A length seen n times is known to 1 / sqrt(n) of its spread, and people differ in tempo.
    doubt = norms.spread * np.sqrt(1 / np.maximum(seen, 1) + H["noise"] ** 2)
    size = sum(len(run.activities) + run.finished for run in runs)
    copies = max(1, min(200, H["copies"] * 3000 // size))
    examples = Examples.of(
        [
            run._replace(
                lengths_s=run.lengths_s
                * np.exp(rng.normal(rng.normal(0, H["tempo"]), doubt[run.activities]))
            )
            for run in list(runs) * copies
        ],
        norms,
    )
    fixed = {"log_s": norms.log_s, "spread": norms.spread, "possible": _possible(runs, count)}
    constants = {name: torch.from_numpy(array) for name, array in fixed.items()}
    weights = {
        name: torch.from_numpy(array).requires_grad_()
        for name, array in _initial(count, rng).items()
    }
    precision = {
        "features": H["hidden"],
        "last": H["hidden"],
        "before": H["before"],
        "next": H["hidden"],
        "next_after": H["table"],
        "next_bias": H["bias"],
        "next_paused": H["bias"],
        "again": H["again"],
        "again_shared": H["bias"],
        "length_of": H["length"],
        "length": H["length"],
        "length_scalars": H["length_bias"],
        "length_bias": H["length_bias"],
        "length_shared": 1.0,
    }
    optimiser = torch.optim.Adam(
        [{"params": [weights[n]], "weight_decay": p / size} for n, p in precision.items()],
        H["rate"],
        fused=True,
    )
    generator = torch.Generator().manual_seed(seed)

    def dropout(hidden: torch.Tensor) -> torch.Tensor:
        return (
            hidden
            * (torch.rand(hidden.shape, generator=generator) > H["dropout"])
            / (1 - H["dropout"])
        )

    for step in range(H["steps"]):
        for group in optimiser.param_groups:
            group["lr"] = H["rate"] * min(1, 2 * (1 - step / H["steps"]))
        rows = torch.randint(len(examples.log_s), (min(H["batch"], 8 * size),), generator=generator)
        batch = Examples(*(column[rows] for column in examples))
        optimiser.zero_grad()
        sum(losses({**weights, **constants}, batch, dropout)).mean().backward()
        optimiser.step()
    return Process({**{name: w.detach().numpy() for name, w in weights.items()}, **fixed})


def losses(weights, batch, dropout=lambda x: x):
    over = len(weights["log_s"])
    code = network.encode(weights, batch.features, batch.labels)
    logits = network.next_logits(weights, code, batch.features, batch.labels, dropout)
    which = cross_entropy(
        logits + weights["possible"][batch.labels[:, 0]], batch.following, reduction="none"
    )
    activity = batch.following % over
    outputs = network.length_outputs(weights, code, batch.features, activity, dropout)
    mixture = Mixture.of(outputs, weights["log_s"][activity], weights["spread"][activity], torch)
    excess = (batch.log_s[:, None] - mixture.centre) / mixture.scale  # (N, COMPONENTS)
    # A segment that the recording cut short lasted at least that long: survival, not density.
    hazard = (logsigmoid(excess) - mixture.scale.log()) * ~batch.cut_short[:, None]
    how_long = -(mixture.logits.log_softmax(1) + logsigmoid(-excess) + hazard).logsumexp(1)
    return which, how_long * (batch.following != over)


def _initial(count: int, rng: np.random.Generator) -> dict[str, Floats]:
    weights = {name: np.zeros(shape, np.float32) for name, shape in network.shapes(count).items()}
    for name in ("features", "last", "next", "length_of", "length"):
        weights[name] += rng.normal(0, 0.1, weights[name].shape).astype(np.float32)
    weights["length_shared"][COMPONENTS : 2 * COMPONENTS] = (-0.3, 0.3)
    return weights


def _possible(runs: Sequence[Run], count: int) -> Floats:
    """Return (A + 1, A + 1) logits that rule out what cannot follow each segment."""
    seen = np.bincount(np.concatenate([run.activities for run in runs]), minlength=count + 1) > 0
    seen[count] = any(run.finished for run in runs)
    possible = np.tile(np.where(seen, 0, _NEVER), (count + 1, 1))
    np.fill_diagonal(possible, 2 * _NEVER)
    return possible.astype(np.float32)
