"""Section III-B's claims about sampled sequences, measured, and Figure 3.

Futures are (videos, cuts, samples, steps): the sub-activities that follow each segment.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure

from anticipation_ros.core.arrays import Ints
from anticipation_ros.experiments.cache import Arrays
from anticipation_ros.experiments.cad120.batches import CLASSES, END
from anticipation_ros.io.cad120_segments import Segmented
from anticipation_ros.models.interaction.rollouts import Sampler
from anticipation_ros.models.interaction.svrnn import Memory, Svrnn
from anticipation_ros.models.interaction.training.network import Batch, predict

SAMPLES = 20
_STEPS = 10  # Every closing in the data comes within so many segments of its opening.
_SHOWN = 5  # The paper's 18 s.
_NAMES = CLASSES[0]
_END, _OPENING, _CLOSING = map(_NAMES.index, (END, "opening", "closing"))


@torch.no_grad()
def generate(network: Svrnn, batch: Batch, random: np.random.Generator) -> Arrays:
    """Sample from every cut, with the past labels observed as in Figure 3.

    `feature_errors` sums the squared error of the human's next x: ours, the last x's, the mean's.
    """
    sampler, (_, traces) = Sampler(network.ops, random), predict(network, batch, past_labels=True)
    pasts = [[torch.stack(part) for part in zip(*t.memories, strict=True)] for t in traces]
    cuts, videos = batch.x[0].shape[:2]
    futures, errors = np.full((videos, cuts, SAMPLES, _STEPS), _END), np.zeros(3)
    for video in range(videos):
        length = int(batch.present[0][:, video].sum())
        counts = [int(present[0, video].sum()) for present in batch.present]
        memories = [
            Memory(*(part[:length, video, None, :n].repeat(1, SAMPLES, 1, 1) for part in past))
            for past, n in zip(pasts, counts, strict=True)
        ]
        context = network.contexts(memories)[0]
        for step in range(_STEPS):
            memories, labels, z = network.generate(memories, [sampler.label] * 2, sampler.latent)
            futures[video, :length, :, step] = network.ops.numpy(labels[0][:, :, 0].argmax(-1))
            if step == 0:
                true = batch.x[0][:length, video, 0]
                x = network.entities[0].decode(labels[0], z[0], context)
                guesses = x[:-1, :, 0].mean(1).numpy(), true[:-1], 0
                errors += [np.square(guess - true[1:]).sum() for guess in guesses]
    return {"futures": _ended(futures).astype("u1"), "feature_errors": errors}


def bigram_futures(train: Sequence[Segmented], test: Sequence[Segmented], seed: int) -> Ints:
    counts = np.zeros((len(_NAMES), len(_NAMES)))
    for video in train:
        np.add.at(counts, (video.sub_activities, np.append(video.sub_activities[1:], _END)), 1)
    counts[counts.sum(axis=1) == 0, _END] = 1
    ladder, random = (
        counts.cumsum(axis=1) / counts.sum(axis=1)[:, None],
        np.random.default_rng(seed),
    )
    futures = [np.repeat(_padded(test, 0)[..., None], SAMPLES, axis=-1)]
    for _ in range(_STEPS):
        futures.append((random.random((*futures[-1].shape, 1)) < ladder[futures[-1]]).argmax(-1))
    return np.stack(futures[1:], axis=-1)


def true_futures(test: Sequence[Segmented]) -> Ints:
    labels = _padded(test, _STEPS)
    return np.lib.stride_tricks.sliding_window_view(labels[:, 1:], _STEPS, axis=1)[:, :, None]


def claims(folds: Sequence[tuple[Sequence[Segmented], Ints]]) -> list[float]:
    """Pool each fold's (test videos, futures), in percent.

    Return how often closing is sampled after an opening that was closed, and after one that was
    not; and of the next five labels, how many never occur in the video's task, and are right.
    """
    related = defaultdict(set)
    for video in (video for test, _ in folds for video in test):
        related[video.task].update([*video.sub_activities.tolist(), _END])
    cases: list[list[float]] = [[], [], [], []]
    for test, futures in folds:
        for video, sampled, true in zip(test, futures, true_futures(test), strict=True):
            for cut, label in enumerate(video.sub_activities):
                if label == _OPENING:
                    closes = (sampled[cut] == _CLOSING).any(axis=-1).mean()
                    cases[_CLOSING not in true[cut]].append(closes)
                near, truth = sampled[cut, :, :_SHOWN], true[cut, :, :_SHOWN]
                cases[2].append(1 - np.isin(near, list(related[video.task])).mean())
                cases[3].append((near == truth).mean())
    return [100 * float(np.mean(case)) if case else np.nan for case in cases]


def draw_figure(test: Sequence[Segmented], futures: Ints, path: Path) -> None:
    """Figure 3: the first video of each of its two tasks, cut after five segments."""
    figure = Figure(figsize=(7, 6.5), layout="constrained")
    for axes, task in zip(figure.subplots(2), ("taking_medicine", "having_meal"), strict=True):
        index = next((i for i, video in enumerate(test) if video.task == task), 0)
        truth = _padded(test, 2 * _SHOWN)[index, : 2 * _SHOWN]
        cut = min(_SHOWN, len(test[index].sub_activities)) - 1
        offsets = np.linspace(-0.22, 0.22, SAMPLES)  # So that equal samples lie side by side.
        for sample, offset in zip(futures[index, cut], offsets, strict=True):
            line = [truth[cut], *(sample[:_SHOWN] + offset)]
            (sampled,) = axes.plot(range(_SHOWN + 1), line, color="0.6", linewidth=0.7)
        (true,) = axes.plot(np.arange(len(truth)) - cut, truth, "o-", color="black")
        axes.axvline(0, color="black", linestyle=":")
        axes.set_yticks(range(len(_NAMES)), _NAMES)
        axes.set_title(f"{test[index].task}, video {test[index].video}")
    axes.set_xlabel("Segments after the last one observed")
    axes.legend([true, sampled], ["truth", "ME-SVRNN's samples"], loc="upper left")
    figure.savefig(path, dpi=110)


def _padded(test: Sequence[Segmented], extra: int) -> Ints:
    labels = np.full((len(test), max(len(v.sub_activities) for v in test) + extra), _END)
    for row, video in zip(labels, test, strict=True):
        row[: len(video.sub_activities)] = video.sub_activities
    return labels


def _ended(futures: Ints) -> Ints:
    """Nothing follows the end."""
    return np.where(np.logical_or.accumulate(futures == _END, axis=-1), _END, futures)
