"""CAD-120's segment features as a network's inputs and targets. A step is a whole segment."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

import numpy as np
import torch

from anticipation_ros.core.arrays import Floats
from anticipation_ros.io.cad120_segments import (
    AFFORDANCES,
    HUMAN_BLOCKS,
    OBJECT_BLOCKS,
    SUB_ACTIVITIES,
    Segmented,
)
from anticipation_ros.models.interaction.features import Scaler
from anticipation_ros.models.interaction.ops import Array
from anticipation_ros.models.interaction.training.network import Batch

END = "end"  # What follows the last segment.
CLASSES = (*SUB_ACTIVITIES, END), (*AFFORDANCES, END)
COUNTS = len(CLASSES[0]), len(CLASSES[1])
_BINS = 10  # Each of Koppula's measurements comes as ten cumulative bits.

# Koppula's bits, each measurement's rank, or the ranks with the next segment's temporal features,
# which no robot has. All are standardised.
type Inputs = Literal["bits", "ranks", "peeking"]


def inputs(
    kind: Inputs, videos: Sequence[Segmented], train: Sequence[Segmented]
) -> list[Segmented]:
    """Return the videos as a method reads them, scaled by the training videos alone."""
    if change := {"ranks": _ranked, "peeking": _peeking}.get(kind):
        videos, train = [change(v) for v in videos], [change(v) for v in train]
    human = Scaler.fit(np.concatenate([v.human for v in train]), 0.5)
    objects = Scaler.fit(np.concatenate([np.concatenate(v.objects) for v in train]), 0.5)
    return [
        v._replace(human=human.apply(v.human), objects=objects.apply(v.objects)) for v in videos
    ]


def to_batch(videos: Sequence[Segmented]) -> Batch:
    steps, count = max(len(v.human) for v in videos), len(videos)
    x, present, labels = [], [], []
    for end, values, truths in (
        (
            COUNTS[0] - 1,
            [v.human[:, None] for v in videos],
            [v.sub_activities[:, None] for v in videos],
        ),
        (COUNTS[1] - 1, [v.objects for v in videos], [v.affordances for v in videos]),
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


def targets(batch: Batch) -> list[Array]:
    """Return what to detect and to anticipate at each step, of the human and then of objects."""
    return [
        (part + 1) * present - 1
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


class Shelf:
    """Keeps training sets, and draws batches for a stack that has `members` for each set."""

    def __init__(
        self, sets: Sequence[Sequence[Segmented]], members: int, longest: int | None
    ) -> None:
        whole = to_batch([video for videos in sets for video in videos])
        self._fields = [[torch.as_tensor(array) for array in pair] for pair in whole[:3]]
        self._lengths, self._objects = self._fields[1][0].sum(0)[:, 0], self._fields[1][1][0].sum(1)
        self._steps = min(len(whole.x[0]), longest or len(whole.x[0]))
        owners = np.repeat(np.arange(len(sets)), [len(videos) for videos in sets])
        owned = np.arange(len(sets)).repeat(members)[:, None] == owners  # (stack, videos)
        self._owned, self._fewest = torch.as_tensor(owned), min(map(len, sets))

    def draw(self, count: int, _: object = None) -> Batch:
        """Of a video that is too long, the start or the end is taken."""
        lots = torch.rand(self._owned.shape) + self._owned
        videos = lots.topk(min(count, self._fewest)).indices.ravel()
        spare = (self._lengths[videos] - self._steps).clamp(min=0)
        starts = spare * (torch.rand(len(videos)) < 0.5)
        steps = min(self._steps, int(self._lengths[videos].max()))
        rows, slots = torch.arange(steps + 1)[:, None] + starts, int(self._objects[videos].max())
        x, present, labels = (
            [part[:, :, :slots][some, videos] for part in pair]
            for pair, some in zip(self._fields, (rows[:-1], rows[:-1], rows), strict=True)
        )
        return Batch(x, present, labels)


def _peeking(video: Segmented) -> Segmented:
    """Give segment k the file of the pair (k, k + 1), as its name suggests."""

    def shifted(x: Floats, blocks: Sequence[int]) -> Floats:
        x, temporal = x.copy(), slice(blocks[0], blocks[0] + blocks[1])
        x[..., temporal] = np.roll(x[..., temporal], -1, axis=0)  # The first has none: all zeros.
        return x

    human, objects = shifted(video.human, HUMAN_BLOCKS), shifted(video.objects, OBJECT_BLOCKS)
    return _ranked(video._replace(human=human, objects=objects))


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
