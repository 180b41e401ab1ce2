"""Cuts examples into sequences of the live network's steps, and varies them for training."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from anticipation_ros.core.arrays import Bools, Floats, Ints
from anticipation_ros.core.limits import MAX_OBJECTS
from anticipation_ros.models.interaction.foresight import HORIZONS_S
from anticipation_ros.models.interaction.reader import Reader
from anticipation_ros.models.interaction.rollouts import STEP_S
from anticipation_ros.models.interaction.tracking import RATE_HZ, Window
from anticipation_ros.models.interaction.training.examples import Example
from anticipation_ros.models.interaction.training.network import Batch

_TRAINING_STEPS, _TRAINING_OBJECTS = 12, 5
_SCORING_STEPS = 60


class Clip(NamedTuple):
    """A sequence. The labels have one step more than the rest."""

    windows: Window  # (steps, ...)
    someone: Bools  # (steps,)
    present: Bools  # (steps, objects)
    categories: Ints  # (steps, objects)
    sub_activities: Ints  # (steps + 1,)
    affordances: Ints  # (steps + 1, objects)
    handled_now: Ints  # (steps, objects)
    handled_soon: Ints  # (steps, objects)
    later: Ints  # (steps, horizons): the sub-activities at HORIZONS_S.


class Clips:
    """Draws varied clips of some examples. Unlabelled stretches get at most a quarter of them."""

    def __init__(self, examples: Sequence[Example], reader: Reader) -> None:
        self._examples, self._reader = examples, reader
        self._owners = np.repeat(np.arange(len(examples)), [len(e.times_s) for e in examples])
        self._times_s = np.concatenate([e.times_s for e in examples])
        known = np.concatenate(
            [(e.sub_activities >= 0) | (e.affordances >= 0).any(axis=1) for e in examples]
        )
        odds = np.where(known, 1, min(1, known.sum() / (3 * (~known).sum() + 1)))
        self._ladder = np.cumsum(odds * np.concatenate([e.someone for e in examples]))

    def cut(self, tempos: Floats, random: np.random.Generator) -> list[Clip]:
        middles = np.searchsorted(self._ladder, random.random(len(tempos)) * self._ladder[-1])
        clips = []
        for middle, tempo in zip(middles, tempos, strict=True):
            example, span_s = self._examples[self._owners[middle]], _TRAINING_STEPS * STEP_S * tempo
            first_s, last_s = example.times_s[0], example.times_s[-1]
            # A clip that would hang over an end is moved inside, at any of the chains' phases.
            start_s = max(self._times_s[middle] - span_s / 2, first_s)
            start_s = min(start_s, max(first_s, last_s - span_s)) + random.uniform(0, STEP_S)
            times_s = start_s + np.linspace(0, span_s, _TRAINING_STEPS + 1)
            clips.append(_cut(example, times_s, _TRAINING_OBJECTS, self._reader, random))
        return clips


def draw(
    sources: Sequence[Clips], reader: Reader, count: int, random: np.random.Generator
) -> Batch:
    """Return a batch for a stack of networks, with `count` varied clips from each one's source."""
    tempos = np.exp(random.uniform(-0.25, 0.25, (len(sources), count)))
    pairs = zip(sources, tempos, strict=True)
    clip = _stacked([clip for source, some in pairs for clip in source.cut(some, random)])
    known = random.random(clip.categories.shape[1:]) > 0.1
    return to_batch(
        clip._replace(
            windows=_varied(clip.windows, tempos.ravel(), random),
            categories=np.where(known, clip.categories, -1),
        ),
        reader,
    )


def whole_clips(example: Example, reader: Reader, phases: int) -> Iterator[Clip]:
    """Yield an example in long pieces, each with a batch of chains that start a little apart."""
    offsets_s = np.arange(phases) * round(RATE_HZ * STEP_S / phases) / RATE_HZ
    start_s, random = example.times_s[0], np.random.default_rng(0)
    while start_s <= example.times_s[-1]:
        steps = min(_SCORING_STEPS, int((example.times_s[-1] - start_s) / STEP_S) + 1)
        times_s = start_s + STEP_S * np.arange(steps + 1)
        shown = example.serials[slice(*np.searchsorted(example.times_s, times_s[[0, -1]]))]
        objects = min(max(1, len(np.unique(shown)) - 1), 2 * MAX_OBJECTS)
        yield _stacked([_cut(example, times_s + o, objects, reader, random) for o in offsets_s])
        later = example.times_s[example.times_s >= times_s[-1]]
        start_s = later[0] if len(later) else np.inf


def to_batch(clip: Clip, reader: Reader) -> Batch:
    return Batch(
        reader.read(clip.windows, clip.categories),
        (clip.someone[..., None], clip.present),
        (clip.sub_activities[..., None], clip.affordances),
        np.where(clip.handled_now == 0, clip.handled_soon, -1),
        clip.later[:, :, None],
    )


def _nearest(example: Example, times_s: Floats) -> tuple[Ints, Bools]:
    """Return the scene nearest each time, and whether it is near enough and shows someone."""
    positions = np.interp(times_s, example.times_s, np.arange(len(example.times_s)))
    rows = positions.round().astype(int)
    valid = (np.abs(example.times_s[rows] - times_s) < STEP_S / 3) & example.someone[rows]
    return rows, valid & (times_s < example.times_s[-1] + 0.5 / RATE_HZ)


def _cut(
    example: Example, times_s: Floats, objects: int, reader: Reader, random: np.random.Generator
) -> Clip:
    rows, valid = _nearest(example, times_s)
    tempo = (times_s[1] - times_s[0]) / STEP_S
    later, lasts = _nearest(example, times_s[:-1, None] + tempo * HORIZONS_S)
    serials = np.where(valid[:, None], example.serials[rows], -1)  # (steps + 1, slots)
    # If there are too many objects, those that are handled stay, with some of the others.
    found = random.permutation(np.unique(serials[serials >= 0]))
    used = np.isin(found, serials[example.handled_now[rows] == 1])
    chosen = np.append(found[np.argsort(~used, kind="stable")], np.full(objects, -2))[:objects]
    matches = serials[:, None, :] == chosen[:, None]  # (steps + 1, objects, slots)
    slots = np.where(matches.any(axis=-1), matches.argmax(axis=-1), -1)
    where = rows[:-1, None], slots[:-1]
    categories = reader.indices(example.tracks[s].category if s >= 0 else "" for s in chosen)
    return Clip(
        Window(
            *(f[rows[:-1]] for f in example.windows[:3]), *(f[where] for f in example.windows[3:])
        ),
        valid[:-1],
        slots[:-1] >= 0,
        np.broadcast_to(categories, slots[:-1].shape),
        np.where(valid, example.sub_activities[rows], -1),
        example.affordances[rows[:, None], slots],
        example.handled_now[where],
        example.handled_soon[where],
        np.where(lasts & valid[:-1, None], example.sub_activities[later], -1),
    )


def _stacked(clips: Sequence[Clip]) -> Clip:
    """Put an axis for the batch after that of the steps."""
    windows, *fields = zip(*clips, strict=True)
    return Clip(
        Window(*(np.stack(field, axis=1) for field in zip(*windows, strict=True))),
        *(np.stack(field, axis=1) for field in fields),
    )


def _varied(windows: Window, tempos: Floats, random: np.random.Generator) -> Window:
    """Make each clip that of a faster or slower person, of another build, seen otherwise."""
    count, dimensions = len(tempos), windows.points.shape[-1]
    stretch = np.exp(
        random.normal(0, 0.1, (count, 1)) + random.normal(0, 0.08, (count, dimensions))
    )
    factors = np.tile(stretch, 2)
    if dimensions == 2:  # In 3-D it is not known which axis a mirror may turn.
        factors[:, 0] *= random.choice([-1, 1], count)
    factors = factors[:, None, None, :].astype(np.float32)
    pace = tempos[:, None, None, None].astype(np.float32)

    def vary(trails: Floats) -> Floats:
        now = trails[..., :1, :]
        return np.asarray((now + pace * (trails - now)) * factors[..., : trails.shape[-1]])

    return windows._replace(points=vary(windows.points), boxes=vary(windows.boxes))
