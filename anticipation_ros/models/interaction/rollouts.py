"""Sub-activity timelines by closed-loop generation, at a small and even cost for each step."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from anticipation_ros.core.arrays import Floats, Ints
from anticipation_ros.core.clock import to_s
from anticipation_ros.core.timeline import Segment, Timeline
from anticipation_ros.models.interaction.ops import Array, Ops
from anticipation_ros.models.interaction.svrnn import Evidence, Gaussian, Memory, Svrnn
from anticipation_ros.models.interaction.tracking import LONGEST_GAP_S

STEP_S = 1.0  # One step of the live network.
HORIZON_S = 18.0
SAMPLES = 12
MOST_OBJECTS = 4  # Those likeliest to be handled. Idle ones hardly bear on the person.
_STEPS = 21  # Enough for the horizon, even just before the next batch is finished.
STEP_TIMES_S = STEP_S * np.arange(1, _STEPS)
_STEPS_PER_S = 20  # So a batch takes 1.1 s of the scenes' time, and is shown for as long again.


class Sampler:
    """Draws labels and latents for `Svrnn.generate`."""

    def __init__(self, ops: Ops, random: np.random.Generator, sharpness: float = 1.0) -> None:
        self._ops, self._random = ops, random
        self.sharpness = float(sharpness)  # The calibration's factor on the logits.

    def label(self, logits: Array) -> Array:
        """One-hot, by the Gumbel trick at a temperature of 0."""
        scores = self.sharpness * self._ops.numpy(logits) + self._random.gumbel(size=logits.shape)
        return self._ops.array(scores == scores.max(axis=-1, keepdims=True))

    def shared_out(self, shares: Floats | None, logits: Array) -> Array:
        """Like `label`, but each class goes to its share of the samples: those that suit it best.

        Independent draws would miss the shares by so much as to add 0.07 to a Brier score.
        Without `shares`, the mean of the samples' own probabilities serves.
        """
        odds = Ops().softmax(self.sharpness * self._ops.numpy(logits)[:, 0])  # (samples, classes)
        if shares is None:  # Rounding would add up over the steps, so here a rare change may occur.
            marks = np.arange(len(odds)) + self._random.random()
            places = odds.sum(axis=0).cumsum()[:-1].searchsorted(marks)
        else:  # Each sample goes where it brings the counts nearest to the shares.
            lack = len(odds) * shares[:, None] - np.arange(len(odds))
            places = (-lack).argsort(axis=None)[: len(odds)] // len(odds)
        quotas = Counter(places.tolist())
        suits = (odds / (self._random.standard_exponential(odds.shape) + 1e-9)).T.tolist()
        free, labels = list(range(len(odds))), np.zeros(logits.shape, np.float32)
        for label, quota in reversed(quotas.most_common()):  # The rare ones choose first.
            free.sort(key=suits[label].__getitem__)
            for _ in range(quota):
                labels[free.pop(), 0, label] = 1
        return self._ops.array(labels)

    def latent(self, gaussian: Gaussian) -> Array:
        noise = self._random.standard_normal(tuple(gaussian.mean.shape), dtype=np.float32)
        return gaussian.mean + self._ops.exp(gaussian.log_sd) * self._ops.array(noise)


def roll_out(
    network: Svrnn,
    sampler: Sampler,
    memories: Sequence[Memory],
    evidence: Sequence[Evidence],
    beliefs: Sequence[Floats],
    shares: Floats | None,
) -> Iterator[Ints]:
    """Yield the human's label in each sample: now, drawn from `beliefs`, then step after step.

    `memories` are those before the present step. All come as pairs, without leading axes.
    `shares` are the probabilities of the human's labels at STEP_TIMES_S, where they are foretold.
    """
    ops, state, labels = network.ops, [], []
    contexts = network.contexts(memories)
    for entity, memory, x, belief, context in zip(
        network.entities, memories, evidence, beliefs, contexts, strict=True
    ):
        spread = ops.array(np.zeros((SAMPLES, 1, 1)))
        y = sampler.label(ops.array(np.log(belief + 1e-12) / sampler.sharpness) + spread)
        z = sampler.latent(entity.posterior_z(x, y, context + spread))
        state.append(entity.remember(Memory(memory.hidden + spread, memory.cell), x.gates, y, z))
        labels.append(y)
    yield ops.numpy(labels[0])[:, 0].argmax(axis=-1)
    for step in range(len(STEP_TIMES_S)):
        human = partial(sampler.shared_out, None if shares is None else shares[step])
        state, labels, _ = network.generate(state, (human, sampler.label), sampler.latent)
        yield ops.numpy(labels[0])[:, 0].argmax(axis=-1)


class Futures:
    """Advances one batch of rollouts a few steps for each scene, and shows the last finished."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._running: Iterator[Ints] | None = None
        self._rows: list[Ints] = []
        self._started_ns = self._finished_ns = self._leading_since_ns = 0
        self._leading = -1  # The most probable sub-activity.
        self._last_ns: int | None = None
        self._finished: list[list[int]] = []  # (samples, steps)

    def advance(self, stamp_ns: int, fresh: Iterator[Ints]) -> None:
        """`fresh` would start from this scene. It is taken if no batch is running."""
        elapsed_s = np.inf if self._last_ns is None else to_s(stamp_ns - self._last_ns)
        self._last_ns = stamp_ns
        if elapsed_s > LONGEST_GAP_S:
            self._leading = -1
        steps = max(1, round(min(_STEPS, elapsed_s * _STEPS_PER_S)))
        if self._running is None or steps == _STEPS:
            self._running, self._rows, self._started_ns = fresh, [], stamp_ns
        for _ in range(min(steps, _STEPS - len(self._rows))):
            self._rows.append(next(self._running))
        if len(self._rows) == _STEPS:
            self._finished = np.stack(self._rows, axis=1).tolist()
            self._running, self._finished_ns = None, self._started_ns

    def timelines(self, stamp_ns: int, detected: Floats) -> tuple[Timeline, ...]:
        """Give each rollout an opening, so that together they open as `detected` says."""
        age_s = to_s(stamp_ns - self._finished_ns)
        now = int(age_s / STEP_S + 0.5)
        quantiles = (np.arange(SAMPLES) + 0.5) / SAMPLES
        order = np.argsort(-detected)
        openings = order[np.searchsorted(np.cumsum(detected[order]), quantiles)].tolist()
        if openings[0] != self._leading:
            self._leading, self._leading_since_ns = openings[0], stamp_ns
        began_s = to_s(self._leading_since_ns - stamp_ns)
        # Each rollout is used once and is not shifted, or the later shares would be lost.
        waiting, unused, rows = Counter(openings), self._finished, []
        for step in (now, now + 1, max(now - 1, 0)):
            left = []
            for row in unused:
                if waiting[row[step]]:
                    waiting[row[step]] -= 1
                    rows.append((row[step], *row[now + 1 :]))
                else:
                    left.append(row)
            unused = left
        rest = zip(waiting.elements(), unused, strict=True)
        rows += [(opening, *row[now + 1 :]) for opening, row in rest]
        rows.sort(key=lambda row: openings.index(row[0]))
        # A step's label stands for the second around it.
        change_s = (now + 0.5) * STEP_S - age_s
        return tuple(
            Timeline(
                count / SAMPLES,
                False,
                self._segments(row, began_s * (row[0] == openings[0]), change_s),
            )
            for row, count in Counter(rows).most_common()
        )

    def _segments(
        self, labels: Sequence[int], start_s: float, change_s: float
    ) -> tuple[Segment, ...]:
        segments, current = [], labels[0]
        for label in labels[1:]:
            if label != current and change_s < HORIZON_S:
                segments.append(Segment(self._names[current], start_s, change_s - start_s))
                current, start_s = label, change_s
            change_s += STEP_S
        return (*segments, Segment(self._names[current], start_s, HORIZON_S - start_s))
