"""Trains one of the default segmenter's LSTMs, on recordings made harder than they are."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from scipy.signal import lfilter
from torch import nn

from anticipation_ros.core.arrays import Floats, Ints
from anticipation_ros.models.common.progress import progress
from anticipation_ros.models.segmenter.network import Ensemble
from anticipation_ros.models.segmenter.training.examples import Example

_HIDDEN = 64
_DECAY = 0.3
_EPOCHS, _STEPS, _BATCH_FRAMES = 28, (120, 3000), (800, 4000)
_SEGMENTS_PER_CROP, _CROP_FRAMES = 6, (40, 400)
_TEMPO = 0.3  # A crop is played up to exp(0.3) times faster or slower.
_FROM_START = 0.15  # The share of crops that begin where a recording does.
_JUMPY, _JUMPS = 0.2, 3  # The share of crops that jump out of order, and how often they do.
_PAUSING = 0.15  # The share of crops with a pause.
_SLOW_S = 2.0  # What outlasts this is slow noise.
_SLOW_NOISE_S = (0.3, 20.0)  # The range of the slow noise's time constants.
_NOISE_FRAMES = 2000  # For each time constant.


class Augmentation(NamedTuple):
    """How far a new person's frames may lie from those of the training people, at worst."""

    fade: float  # The share of an activity's mean that is lost.
    slow_noise: float  # Slow noise, in units of the slow changes within an activity.
    jitter: float  # White noise, in units of the inputs' spread.
    dropout: float


# A user's own network was often trained on the same recordings, which is leakage.
FEATURES = Augmentation(fade=0.55, slow_noise=1.6, jitter=0.1, dropout=0.0)
SENSORS = Augmentation(fade=0.0, slow_noise=0.3, jitter=0.5, dropout=0.3)


class Augmenter:
    """Holds the training frames end to end, and makes any frames look like a stranger's."""

    def __init__(
        self,
        examples: Sequence[Example],
        activities: int,
        augmentation: Augmentation,
        rate_hz: float,
        rng: np.random.Generator,
    ) -> None:
        self.augmentation, self.rng = augmentation, rng
        self.inputs: Floats = np.concatenate([example.inputs for example in examples])
        self.labels = np.concatenate([example.labels for example in examples])
        self.starts = np.cumsum([0, *(len(example.labels) for example in examples[:-1])])
        self.spread = float(self.inputs.std()) or 1.0
        self._means = np.zeros((activities, self.inputs.shape[-1]), np.float32)
        for label in np.unique(self.labels):
            self._means[label] = self.inputs[self.labels == label].mean(axis=0)
        # The slow noise has the covariance of the slow changes within an activity.
        chosen = rng.integers(len(self.labels), size=(_NOISE_FRAMES * 2, 1))
        chosen = (chosen + np.arange(max(1, round(_SLOW_S * rate_hz)))) % len(self.labels)
        residuals = (self.inputs[chosen] - self._means[self.labels[chosen]]).mean(axis=1)
        root = np.linalg.qr(residuals, mode="r") / np.sqrt(len(chosen))
        shape = (_NOISE_FRAMES, len(root))
        memories = np.exp(-1 / (rate_hz * np.geomspace(*_SLOW_NOISE_S, 6)))
        slow_noises = [
            lfilter([np.sqrt(1 - m * m)], [1, -m], rng.normal(size=shape), 0) for m in memories
        ]
        self._slow_noise = np.concatenate(slow_noises).astype(np.float32) @ root.astype(np.float32)
        self._white = self.spread * rng.standard_normal(self._slow_noise.shape, np.float32)

    def augmented(self, inputs: Floats, labels: Ints, levels: Floats) -> Floats:
        """(sequences, frames, inputs), with a level from 0 to 1 for each sequence."""
        augmentation, count = self.augmentation, len(self._slow_noise)
        levels = levels.astype(np.float32)[:, None, None]
        starts = self.rng.integers(count, size=(2, len(inputs), 1))
        slow, white = (starts + np.arange(inputs.shape[1])) % count
        shift = augmentation.slow_noise * self._slow_noise[slow]
        if augmentation.fade:
            shift -= augmentation.fade * self._means[labels]
        return np.asarray(inputs + levels * shift + augmentation.jitter * self._white[white])

    def crops(self, count: int, frames: int) -> tuple[Floats, Ints]:
        """Return stretches that start anywhere, at any tempo, some with a jump or a pause."""
        rng, total = self.rng, len(self.labels)
        steps = np.repeat(np.exp(rng.uniform(-_TEMPO, _TEMPO, (count, 1))), frames, axis=1)
        for row in steps:
            if rng.random() < _JUMPY:
                row[rng.integers(frames, size=_JUMPS)] = rng.integers(total, size=_JUMPS)
            if rng.random() < _PAUSING:
                row[rng.integers(frames) :][: rng.integers(frames // 3)] = 0
        steps[:, 0] = np.where(
            rng.random(count) < _FROM_START,
            rng.choice(self.starts, count),
            rng.integers(total, size=count),
        )
        indices = steps.cumsum(axis=1).astype(int) % total
        labels = self.labels[indices]
        return self.augmented(self.inputs[indices], labels, rng.random(count)), labels


class Lstm(nn.Module):
    def __init__(self, inputs: int, activities: int, spread: float, memory_frames: int) -> None:
        super().__init__()
        self.spread = spread
        self.embed = nn.Linear(inputs, _HIDDEN)
        self.lstm = nn.LSTM(_HIDDEN, _HIDDEN, batch_first=True)
        self.head = nn.Linear(2 * _HIDDEN, activities)
        # Chrono initialisation (Tallec and Ollivier 2018): memories of every length.
        forget = torch.empty(_HIDDEN).uniform_(1, memory_frames).log()
        self.lstm.get_parameter("bias_hh_l0").data[: 2 * _HIDDEN] = torch.cat([-forget, forget])

    def forward(self, inputs: torch.Tensor, dropout: float = 0.0) -> torch.Tensor:
        """(sequences, frames, inputs) -> logits (sequences, frames, activities)"""
        frame = self.embed(inputs / self.spread).relu()
        if dropout:  # One mask for a whole sequence, which time cannot average away.
            frame = frame * nn.functional.dropout(torch.ones_like(frame[:, :1]), dropout)
        logits: torch.Tensor = self.head(torch.cat([frame, self.lstm(frame)[0]], dim=2))
        return logits

    @torch.inference_mode()
    def probabilities(self, inputs: Floats) -> Floats:
        """(frames, inputs) -> (frames, activities)"""
        return self(torch.from_numpy(inputs)[None])[0].softmax(dim=1).numpy()

    def exported(self) -> Ensemble:
        """Return it as an ensemble of one."""
        weights = {name: value.numpy() for name, value in self.state_dict().items()}
        gates = np.hstack([weights["lstm.weight_ih_l0"], weights["lstm.weight_hh_l0"]])
        arrays = (
            weights["embed.weight"].T / self.spread,
            weights["embed.bias"][None],
            gates.T,
            (weights["lstm.bias_ih_l0"] + weights["lstm.bias_hh_l0"])[None],
            weights["head.weight"].T,
            weights["head.bias"][None],
        )
        return Ensemble(*(np.ascontiguousarray(array[None]) for array in arrays))


def train_lstm(data: Augmenter, activities: int, device: str) -> Lstm:
    total = len(data.labels)
    segments = 1 + np.count_nonzero(np.diff(data.labels))
    frames = int(np.clip(_SEGMENTS_PER_CROP * total / segments, *_CROP_FRAMES))
    batch_frames = int(np.clip(total / 4, *_BATCH_FRAMES))
    frames = min(frames, batch_frames // 10)
    steps = int(np.clip(_EPOCHS * total / batch_frames, *_STEPS))
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(int(data.rng.integers(2**31)))
        model = Lstm(data.inputs.shape[1], activities, data.spread, frames // 4).to(device)
        optimiser = torch.optim.AdamW(model.parameters(), weight_decay=_DECAY)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, steps, pct_start=0.1)
        for _ in progress(range(steps), "training the segmenter"):
            crops = data.crops(batch_frames // frames, frames)
            inputs, labels = (torch.from_numpy(array).to(device) for array in crops)
            logits = model(inputs, data.augmentation.dropout)
            optimiser.zero_grad()
            nn.functional.cross_entropy(logits.flatten(0, 1), labels.flatten()).backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimiser.step()
            schedule.step()
    return model.cpu().eval()
