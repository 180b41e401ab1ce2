"""Turns labelled recordings into what a recogniser trains on, and learns what views are usual."""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise, repeat, starmap
from typing import NamedTuple

import numpy as np
import torch

from anticipation_ros.core.arrays import Bools, Floats, Ints
from anticipation_ros.core.clock import NS_PER_S
from anticipation_ros.core.errors import InputError
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.timeline import labels_at
from anticipation_ros.core.vocabulary import UNKNOWN
from anticipation_ros.models.common.folds import folds
from anticipation_ros.models.common.job import Options
from anticipation_ros.models.common.progress import progress
from anticipation_ros.models.segmenter.projection import Basis, Projection
from anticipation_ros.models.segmenter.readers import Block, Reader
from anticipation_ros.models.segmenter.sensor import (
    COLOURS,
    FROZEN_S,
    LASTING_S,
    NUDGED,
    Lasting,
    Repeats,
    Usual,
)
from anticipation_ros.models.segmenter.training.descriptors import Frames, described

FOLDS = 3
_SAMPLED_FRAMES, _SAMPLED_NUMBERS = 8000, 40e6  # For the principal components.
_CHUNK = 128  # Frames that are projected at once.
_GRID_CHANNELS = 32
_EXPLAINED, _MOST_COMPONENTS = 0.85, 128
_USUAL = 0.995  # This quantile of held-out people's strangeness...
_MARGIN = 1.5  # ...times this is the limit.
_EMPTY = np.zeros((0, 0), np.float32)


class Example(NamedTuple):
    """A recording's labelled frames."""

    recording: Recording
    stamps_ns: Ints  # (frames,), from the recording's time 0.
    inputs: Floats  # (frames, components)
    labels: Ints  # (frames,), into the activities.
    usual: Bools  # (frames,): whether a segmenter that had not seen this person knows the view.
    embeddings: Floats  # (frames, any): those of an image-text network, if there is one.


class TrainingSet(NamedTuple):
    activities: tuple[str, ...]  # Those that occur.
    projection: Projection
    folds: list[tuple[list[Example], list[Example]]]  # Kept and held out. None for one recording.
    examples: list[Example]
    usual: Usual
    compared: Ints  # The inputs that tell one activity from any other, whatever is in view.


def prepare(
    recordings: Sequence[Recording], reader: Reader, rate_hz: float, options: Options
) -> TrainingSet:
    rng = np.random.default_rng(options.seed)
    size = sum(block.size for block in reader.blocks)
    each = math.ceil(min(_SAMPLED_FRAMES, _SAMPLED_NUMBERS / size) / len(recordings))
    loaders, samples, names = {}, {}, set()
    for recording in progress(recordings, f"reading {reader.source}"):
        load = described(recording, reader, rate_hz, options.cache)
        _, descriptors, labels = _labelled(recording, load())
        if labels:
            loaders[recording] = load
            samples[recording] = descriptors[rng.permutation(len(labels))[:each]]
            names.update(labels)
    activities = tuple(sorted(names))
    if len(activities) < 2:
        raise InputError(f"the {reader.source} show fewer than two labelled activities")

    pairs = folds(list(samples), FOLDS, options.seed)
    projection, blind, limits = _fit_projections(samples, pairs, reader.blocks, len(activities))
    image_text, lasting, repeats_s = getattr(reader, "image_text", None), [], []
    examples, index_of = {}, {name: index for index, name in enumerate(activities)}
    for recording, load in loaders.items():
        stamps_ns, descriptors, labels = _labelled(recording, load())
        unseen, starts = blind.get(recording, projection), range(0, len(labels), _CHUNK)
        chunks = [descriptors[start : start + _CHUNK] for start in starts]
        inputs = np.concatenate([projection(chunk)[0] for chunk in chunks])
        strangeness = np.concatenate([unseen(chunk)[1] for chunk in chunks])
        # Live, a view that is only nudged is let through.
        usual = (
            strangeness <= projection.limits * (NUDGED if reader.source == "images" else 1)
        ).all(axis=1)
        indices = np.array([index_of[label] for label in labels])
        embeddings = descriptors[:, size - (2 * image_text.size if image_text else 0) :].copy()
        examples[recording] = Example(recording, stamps_ns, inputs, indices, usual, embeddings)
        if reader.source == "features":
            means, repeats = Lasting(), Repeats()
            outside = np.concatenate([unseen.bases[0].outside(chunk) for chunk in chunks])
            rows = zip(descriptors, outside.tolist(), repeat(1 / rate_hz))
            lasting += list(starmap(means.step, rows))[
                -max(1, len(labels) - int(LASTING_S * rate_hz)) :
            ]
            repeats_s.append(max(map(repeats.seconds, descriptors, stamps_ns / NS_PER_S)))
    split = [([examples[r] for r in kept], [examples[r] for r in held]) for kept, held in pairs]
    sizes = [basis.axes.shape[1] for basis in projection.bases]
    moves = np.repeat([block.tells_activity for block in reader.blocks], sizes)
    compared = np.flatnonzero(moves | ~moves.any())
    if reader.source == "features":
        ordinary = _usual_features(np.array(lasting), max(repeats_s), tested=bool(pairs))
    else:
        ordinary = Usual(colour_limit=limits[COLOURS] if reader.source == "images" else 0.0)
    return TrainingSet(activities, projection, split, list(examples.values()), ordinary, compared)


def _usual_features(lasting: Floats, repeated_s: float, *, tested: bool) -> Usual:
    (least, _), (most, outside) = np.quantile(lasting, (1 - _USUAL, _USUAL), axis=0)
    margin = _MARGIN if tested else _MARGIN**3
    frozen_s = max(FROZEN_S, _MARGIN * repeated_s)
    least = least / margin**2 if least > 1e-6 else 0.0  # Some features are zero at rest.
    return Usual(0.0, 1 - (1 - outside) / margin, least, margin**2 * most, frozen_s)


def _labelled(recording: Recording, frames: Frames) -> tuple[Ints, Floats, list[str]]:
    stamps_ns = frames.stamps_ns - recording.origin_ns
    labels = np.array(labels_at(recording.activities, stamps_ns / NS_PER_S, UNKNOWN), dtype=object)
    kept = frames.seen & (labels != UNKNOWN)
    return stamps_ns[kept], frames.descriptors[kept], labels[kept].tolist()


def _fit_projections(
    samples: dict[Recording, Floats],
    pairs: Sequence[tuple[list[Recording], list[Recording]]],
    blocks: Sequence[Block],
    activities: int,
) -> tuple[Projection, dict[Recording, Projection], Floats]:
    """Return the projection, one without each recording's person, and every block's limit."""
    edges = list(pairwise(accumulate((block.size for block in blocks), initial=0)))

    def fitted(recordings: Sequence[Recording]) -> Projection:
        sample = np.concatenate([samples[r] for r in recordings])
        bases = [
            _fit_basis(sample[:, start:end].astype(np.float32), block, activities)
            for block, (start, end) in zip(blocks, edges, strict=True)
        ]
        return Projection(tuple(bases), np.full(len(blocks), np.inf))

    whole, blind = fitted(list(samples)), {}
    for kept, held in pairs:
        blind.update(dict.fromkeys(held, fitted(kept)))
    strangeness = np.concatenate([blind.get(r, whole)(s)[1] for r, s in samples.items()])
    margin = _MARGIN if pairs else _MARGIN**3  # One recording tells little of how others differ.
    limits = margin * np.maximum(np.quantile(strangeness, _USUAL, axis=0), 1)
    of_view = np.where([block.tells_view for block in blocks], limits, np.inf)
    return Projection(whole.bases, of_view), blind, limits


def _fit_basis(sample: Floats, block: Block, activities: int) -> Basis:
    mean, spread = sample.mean(axis=0), sample.std(axis=0)
    usual = float(np.sqrt(np.mean(spread**2))) or 1.0
    scale: Floats = np.array([1 / usual], np.float32)
    if block.mixed_units:  # What never moved counts as moving like the rest.
        scale = 1 / np.where(spread > 1e-5 * np.abs(mean), spread, usual)
    basis = Basis(mean, scale, _EMPTY, _EMPTY, _EMPTY, _EMPTY)
    if block.cells > 1:
        cells = basis.centred(sample).reshape(-1, block.size // block.cells)
        basis = basis._replace(channels=_principal(cells, _GRID_CHANNELS)[0])
    centred = basis.centred(sample)
    axes, variances = _principal(centred, block.components or max(_MOST_COMPONENTS, activities))
    total = max(float(np.square(centred).sum(axis=1).mean()), 1.0)
    if block.components is None:
        # Weak components mostly tell people apart, and a network would learn them by heart.
        needed = int(np.searchsorted(variances.cumsum(), _EXPLAINED * total)) + 1
        count = max(needed, activities + 6)
        axes, variances = axes[:, :count], variances[:count]
    size, count = axes.shape
    least = max(1e-3 * total / size, (block.least_spread / usual) ** 2)
    rest = max((total - variances.sum()) / max(1, size - count), least)
    variances = np.maximum(variances, least)
    # Image features are half whitened: their strongest components are light and place.
    gains = variances ** (-0.25 if block.components else 0.0)
    gains *= block.weight / np.sqrt((variances * gains**2).sum())
    return basis._replace(
        axes=np.ascontiguousarray(axes),
        gains=gains.astype(np.float32),
        precisions=(1 / np.append(variances, np.float64(rest))).astype(np.float32),
    )


def _principal(centred: Floats, count: int) -> tuple[Floats, Floats]:
    """Return up to `count` axes, (size, count), and their variances, strongest first."""
    count = min(count, *centred.shape)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        _, singular, axes = torch.svd_lowrank(
            torch.from_numpy(centred), min(count + 16, *centred.shape)
        )
    return axes[:, :count].numpy(), singular[:count].numpy() ** 2 / len(centred)
