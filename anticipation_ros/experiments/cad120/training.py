"""Trains a method on CAD-120's segment features, for several training sets at once."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from anticipation_ros.core.arrays import Floats
from anticipation_ros.experiments.cad120.batches import COUNTS, Inputs, Shelf, targets, to_batch
from anticipation_ros.io.cad120_segments import HUMAN_BLOCKS, OBJECT_BLOCKS, Segmented
from anticipation_ros.models.interaction.bound import surprise
from anticipation_ros.models.interaction.srnn import Srnn
from anticipation_ros.models.interaction.svrnn import Architecture, Svrnn
from anticipation_ros.models.interaction.torch_ops import StackOps, TorchOps
from anticipation_ros.models.interaction.training.descent import (
    descend,
    initial_weights,
    member,
    seeded,
)
from anticipation_ros.models.interaction.training.network import (
    Batch,
    Recipe,
    fit_networks,
    frozen_network,
    per_step,
    predict,
)


class Method(NamedTuple):
    architecture: Architecture  # Its features and classes are filled in from the data.
    recipe: Recipe
    inputs: Inputs
    longest: int | None = None  # Longer videos are cropped for training.
    members: int = 1  # Networks whose probabilities are averaged.
    tilt: float = 0.0  # A class is named by its probability over its frequency to this power.


def fit_svrnns(method: Method, sets: Sequence[Sequence[Segmented]], seed: int) -> list[list[Svrnn]]:
    """Return the method's members for each training set."""
    features = sets[0][0].human.shape[-1], sets[0][0].objects.shape[-1]
    architecture = replace(method.architecture, features=features, classes=COUNTS)
    draw, count = Shelf(sets, method.members, method.longest).draw, method.members
    weights = fit_networks(architecture, method.recipe, draw, len(sets) * count, seed)
    return [
        [frozen_network(architecture, member(weights, first + n)) for n in range(count)]
        for first in range(0, len(sets) * count, count)
    ]


def fit_self_taught(
    method: Method, sets: Sequence[Sequence[Segmented]], seed: int
) -> list[list[Svrnn]]:
    """Return a network for each set, then a new one that also learnt from its detections."""
    teachers = [networks[0] for networks in fit_svrnns(method, sets, seed)]
    pupils = fit_svrnns(method, list(map(_filled_in, sets, teachers)), seed)
    return [[teacher, pupil[0]] for teacher, pupil in zip(teachers, pupils, strict=True)]


def fit_srnns(
    method: Method, sets: Sequence[Sequence[Segmented]], seed: int
) -> list[Callable[[Batch], list[Floats]]]:
    """Under the same recipe as an SVRNN, and of a like size. Each result gives a batch's logits."""
    own, temporal, outgoing, incoming, across = OBJECT_BLOCKS
    blocks = HUMAN_BLOCKS, (own, temporal, outgoing + incoming, across)
    network = Srnn(blocks, COUNTS, method.architecture.memory, method.architecture.width)
    shelf, recipe = Shelf(sets, 1, method.longest), method.recipe
    training, ops = StackOps("cpu", recipe.dropout), TorchOps()

    def losses(weights: dict[str, Tensor]) -> Tensor:
        batch = shelf.draw(recipe.batch)
        pairs = zip(network.logits(weights, training, batch.x), targets(batch), strict=True)
        each = [surprise(y.log_softmax(-1), truth, 0).sum(dim=(0, 2)) for y, truth in pairs]
        return per_step(torch.stack(each).sum(dim=0), batch.present[0], len(sets))

    with seeded(seed):
        start = initial_weights(network.layers(), len(sets))
        stack = descend(start, recipe, losses, "cpu", "Training S-RNN")

    def logits(index: int, batch: Batch) -> list[Floats]:
        weights = {name: ops.array(weight) for name, weight in member(stack, index).items()}
        return [ops.numpy(y) for y in network.logits(weights, ops, [ops.array(x) for x in batch.x])]

    return [partial(logits, index) for index in range(len(sets))]


def _filled_in(videos: Sequence[Segmented], network: Svrnn) -> list[Segmented]:
    """Label the unlabelled steps: L^U with q(y | x, h) held fixed at its mode, weighed as T^L."""
    said, _ = predict(network, to_batch(videos), past_labels=True)
    human, objects = (y[..., :-1].argmax(axis=-1) for y in (said.detected, said.objects_detected))
    filled = []
    for column, video in enumerate(videos):
        (steps, count), known = video.affordances.shape, video.sub_activities >= 0
        person = np.where(known, video.sub_activities, human[:steps, column, 0])
        things = np.where(known[:, None], video.affordances, objects[:steps, column, :count])
        filled.append(video._replace(sub_activities=person, affordances=things))
    return filled
