"""Models that the benchmarks train for themselves, and those that they compare with."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import torch
import transformers

from anticipation_ros.io.model_folder import Entry, ModelFolder, save_model
from anticipation_ros.models.common.job import Options
from anticipation_ros.models.segmenter.hub import fetch
from anticipation_ros.models.segmenter.image_text import SIGLIP
from anticipation_ros.simulation.kitchen import simulate
from anticipation_ros.training.activities import fit_segmenter

FEATURE_SIZE = 128


def with_segmenter(path: Path, source: str, runs: int = 15) -> Path:
    """Write the shipped model with another segmenter: of features, or on the default backbone."""
    recordings = [
        simulate(2000 + k, feature_size=FEATURE_SIZE, recipe=None if runs > 5 else "cereals")
        for k in range(runs)
    ]
    shipped = ModelFolder.open()
    entries = {part: shipped.entry(part) for part in shipped.parts}
    entries["segmenter"] = Entry(fit_segmenter(recordings, Options(source=source)).part.store(), {})
    return save_model(path, entries, shipped.chain).path


def eager(network: torch.nn.Module, pixels: torch.Tensor, device: str) -> Callable[[], object]:
    """Return one pass of an image network as `transformers` runs it, on pixels that lie ready."""
    network, pixels = network.to(device), pixels.to(device)
    # Reading one number makes a GPU finish.
    return torch.inference_mode()(lambda: network(pixels).last_hidden_state.flatten()[0].item())


def eager_siglip(device: str) -> Callable[[], object]:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    network = transformers.SiglipVisionModel.from_pretrained(fetch(SIGLIP), dtype=torch.float32)
    return eager(network, torch.randn(1, 3, 224, 224), device)
