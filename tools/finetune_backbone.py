"""Fine-tune the last stage of a ResNet on labelled videos, into a folder for `--backbone`."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from pathlib import Path

from anticipation_ros.models.common.threads import default_to_one_thread

default_to_one_thread()

# ruff: noqa: E402
import numpy as np
import torch
import transformers
from torch import nn

from anticipation_ros.core.clock import Pace, to_s
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.timeline import labels_at
from anticipation_ros.core.vocabulary import UNKNOWN
from anticipation_ros.io.datasets import load_dataset
from anticipation_ros.models.common.devices import resolve_device
from anticipation_ros.models.common.progress import progress
from anticipation_ros.models.segmenter.backbone import Backbone, build_network
from anticipation_ros.models.segmenter.camera import DEFAULT_BACKBONE
from anticipation_ros.models.segmenter.handcrafted import CELLS, GRID
from anticipation_ros.models.segmenter.images import picture_of

FRAMES, STEPS, BATCH = 4000, 250, 32
MOST_SHIFT, MOST_GAIN = 12, 0.2  # Of a picture, in pixels, and of each of its colours.


def labelled_pictures(recordings: Sequence[Recording]) -> tuple[torch.Tensor, torch.Tensor]:
    """Return about FRAMES pictures, (frames, 3, height, width), and their activities' numbers."""
    rate_hz = FRAMES / sum(recording.duration_s for recording in recordings)
    pictures, names = [], []
    for recording in progress(recordings, "reading images"):
        pace = Pace(rate_hz)
        for image in recording.images() if recording.images else ():
            if pace.admits(image.stamp_ns):
                time_s = np.array([to_s(image.stamp_ns - recording.origin_ns)])
                if (name := labels_at(recording.activities, time_s, UNKNOWN)[0]) != UNKNOWN:
                    pictures.append(picture_of(image))
                    names.append(name)
    labels = np.unique(names, return_inverse=True)[1]
    return torch.tensor(np.array(pictures)).permute(0, 3, 1, 2), torch.tensor(labels)


def jittered(pictures: torch.Tensor) -> torch.Tensor:
    """Move the camera and change the light a little."""
    height, width = pictures.shape[2:]
    padded = nn.functional.pad(pictures.float(), [MOST_SHIFT] * 4, mode="replicate")
    corners = torch.randint(2 * MOST_SHIFT + 1, (len(pictures), 2)).tolist()
    moved = [p[:, y : y + height, x : x + width] for p, (y, x) in zip(padded, corners, strict=True)]
    gains = torch.empty(len(pictures), 3, 1, 1).uniform_(1 - MOST_GAIN, 1 + MOST_GAIN)
    return (torch.stack(moved) * gains).clamp(max=255)


def finetuned(
    backbone: Backbone, pictures: torch.Tensor, labels: torch.Tensor, device: str
) -> transformers.PreTrainedModel:
    # It stays in eval mode, as batches this small would spoil the batch norms' statistics.
    network = build_network(backbone.config, backbone.weights).to(device)
    last = network.get_submodule("encoder.stages")[-1].requires_grad_()
    head = nn.Sequential(
        nn.AdaptiveAvgPool2d(GRID),
        nn.Conv2d(backbone.channels, 32, 1),
        nn.Flatten(),
        nn.Dropout(),
        nn.Linear(32 * CELLS, int(labels.max()) + 1),
    ).to(device)
    mean, std = (
        255 * torch.tensor(backbone.config[key]).view(3, 1, 1)
        for key in ("image_mean", "image_std")
    )
    optimiser = torch.optim.AdamW([{"params": part.parameters()} for part in (last, head)])
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, [2e-4, 2e-3], STEPS)
    for _ in progress(range(STEPS), "fine-tuning"):
        chosen = torch.randint(len(labels), (BATCH,))
        pixels = ((jittered(pictures[chosen]) - mean) / std).to(device)
        logits = head(network(pixel_values=pixels).last_hidden_state)
        optimiser.zero_grad()
        nn.functional.cross_entropy(logits, labels[chosen].to(device)).backward()
        optimiser.step()
        schedule.step()
    return network


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", metavar="DATA", type=Path, help="a data set that has splits/")
    parser.add_argument("--split", type=int, required=True, help="use this split's training set")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    arguments = parser.parse_args()
    torch.manual_seed(0)
    pictures, labels = labelled_pictures(load_dataset(arguments.data, split=arguments.split).train)
    device = resolve_device("auto", gains_from_gpu=True)
    network = finetuned(Backbone.load(DEFAULT_BACKBONE, "cpu"), pictures, labels, device)
    network.save_pretrained(arguments.out)


if __name__ == "__main__":
    main()
