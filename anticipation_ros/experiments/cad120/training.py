"""Trains on CAD-120's segment features, where a step is a whole segment, as in the paper."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

from anticipation_ros.core.arrays import Floats, Ints
from anticipation_ros.io.cad120_segments import (
    AFFORDANCES,
    HUMAN_BLOCKS,
    OBJECT_BLOCKS,
    SUB_ACTIVITIES,
    Segmented,
)
from anticipation_ros.models.interaction.features import Scaler
from anticipation_ros.models.interaction.srnn import Srnn
from anticipation_ros.models.interaction.svrnn import Architecture, Svrnn
from anticipation_ros.models.interaction.training.network import (
    Batch,
    Recipe,
    descend,
    fit_network,
    frozen_network,
    seeded,
)

END = "end"  # What follows the last segment.
CLASSES = (*SUB_ACTIVITIES, END), (*AFFORDANCES, END)
_COUNTS = len(CLASSES[0]), len(CLASSES[1])
_BINS = 10  # Each of Koppula's measurements comes as ten cumulative bits.


class Method(NamedTuple):
    architecture: Architecture  # Its features and classes are filled in from the data.
    recipe: Recipe
    ranked: bool  # It reads `ranked` features, not the bits.
    longest: int | None = None  # Longer videos are cropped for training.
    members: int = 1  # Networks whose probabilities are averaged.
    tilt: float = 0.0  # A class is named by its probability over its frequency to this power.


def inputs(
    method: Method, videos: Sequence[Segmented], train: Sequence[Segmented]
) -> list[Segmented]:
    """Return the videos as a method reads them, scaled by the training videos alone."""
    if method.ranked:
        videos, train = [_ranked(v) for v in videos], [_ranked(v) for v in train]
    human = Scaler.fit(np.concatenate([v.human for v in train]), 0.5)
    objects = Scaler.fit(np.concatenate([np.concatenate(v.objects) for v in train]), 0.5)
    return [
        v._replace(human=human.apply(v.human), objects=objects.apply(v.objects)) for v in videos
    ]


def fit_segments(method: Method, videos: Sequence[Segmented], seed: int) -> Svrnn:
    features = videos[0].human.shape[-1], videos[0].objects.shape[-1]
    architecture = replace(method.architecture, features=features, classes=_COUNTS)
    draw = partial(_draw, videos, method.longest)
    return frozen_network(architecture, fit_network(architecture, method.recipe, draw, seed))


def fit_srnn(method: Method, videos: Sequence[Segmented], seed: int) -> Srnn:
    """Under the same recipe as an SVRNN, and of a like size."""
    recipe, edge, node = method.recipe, method.architecture.memory, method.architecture.width
    with seeded(seed) as random:
        network = Srnn((HUMAN_BLOCKS, OBJECT_BLOCKS), _COUNTS, edge, node, recipe.dropout)

        def losses() -> torch.Tensor:
            batch = _draw(videos, method.longest, recipe.batch, random)
            real = [mask[0] for mask in batch.present]  # Padded objects are left out.
            logits = network([torch.tensor(x[:, r]) for x, r in zip(batch.x, real, strict=True)])
            truths = [torch.tensor(t[:, real[i // 2]]) for i, t in enumerate(targets(batch))]
            each = partial(functional.cross_entropy, ignore_index=-1, reduction="sum")
            total = sum(
                each(y.flatten(0, 1), t.ravel()) for y, t in zip(logits, truths, strict=True)
            )
            return torch.as_tensor(total / int(batch.present[0].sum()))

        descend(list(network.parameters()), recipe, losses)
    return network.eval()


def to_batch(videos: Sequence[Segmented]) -> Batch:
    steps, count = max(len(v.human) for v in videos), len(videos)
    x, present, labels = [], [], []
    for end, values, truths in (
        (
            _COUNTS[0] - 1,
            [v.human[:, None] for v in videos],
            [v.sub_activities[:, None] for v in videos],
        ),
        (_COUNTS[1] - 1, [v.objects for v in videos], [v.affordances for v in videos]),
    ):
        entities = max(value.shape[1] for value in values)
        x.append(np.zeros((steps, count, entities, values[0].shape[-1]), np.float32))
        present.append(np.zeros((steps, count, entities), bool))
        labels.append(np.full((steps + 1, count, entities), -1))
        for column, (value, truth) in enumerate(zip(values, truths, strict=True)):
            at = slice(len(value)), column, slice(value.shape[1])
            x[-1][at], present[-1][at], labels[-1][at] = value, True, truth
            # The end of a video counts as labelled if its last segment is.
            labels[-1][len(value), column, at[2]] = np.where(truth[-1] >= 0, end, -1)
    return Batch(x, present, labels)


def targets(batch: Batch) -> list[Ints]:
    """Return what to detect and to anticipate at each step, of the human and then of objects."""
    return [
        np.where(present, part, -1)
        for labels, present in zip(batch.labels, batch.present, strict=True)
        for part in (labels[:-1], labels[1:])
    ]


def with_fewer_labels(videos: Sequence[Segmented], share: float, seed: int) -> list[Segmented]:
    """Keep the labels of a random share of the steps, the same for all entities."""
    lengths = [len(v.human) for v in videos]
    kept = np.random.default_rng(seed).permutation(sum(lengths)) < share * sum(lengths)
    return [
        v._replace(
            sub_activities=np.where(keep, v.sub_activities, -1),
            affordances=np.where(keep[:, None], v.affordances, -1),
        )
        for v, keep in zip(videos, np.split(kept, np.cumsum(lengths)[:-1]), strict=True)
    ]


def _draw(
    videos: Sequence[Segmented], longest: int | None, count: int, random: np.random.Generator
) -> Batch:
    batch = to_batch([videos[index] for index in random.permutation(len(videos))[:count].tolist()])
    if longest is None or len(batch.x[0]) <= longest:
        return batch
    spare = np.maximum(batch.present[0].sum(axis=0)[:, 0] - longest, 0)  # (batch,)
    rows = np.arange(longest + 1)[:, None] + spare * random.integers(0, 2, len(spare))
    columns = np.arange(len(spare))
    x = [part[rows[:-1], columns] for part in batch.x]
    present = [part[rows[:-1], columns] for part in batch.present]
    return Batch(x, present, [labels[rows, columns] for labels in batch.labels])


def _ranked(video: Segmented) -> Segmented:
    """Add each measurement's bits up to its rank, and turn sums over objects into means.

    Nothing but the bits of single edges is lost, and the input is ten times smaller.
    """
    count = video.objects.shape[1]

    def ranks(x: Floats, blocks: Sequence[int], summed: Sequence[int]) -> Floats:
        divisors = np.repeat(np.maximum(summed, 1), np.array(blocks) // _BINS)
        return (x.reshape(*x.shape[:-1], -1, _BINS).sum(axis=-1) / divisors).astype(np.float32)

    return video._replace(
        human=ranks(video.human, HUMAN_BLOCKS, (1, 1, count)),
        objects=ranks(video.objects, OBJECT_BLOCKS, (1, 1, count - 1, count - 1, 1)),
    )
