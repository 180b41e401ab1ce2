"""SigLIP, which puts pictures and sentences in one space. Only its image half runs live."""

from __future__ import annotations

import json
import math
import time
from collections.abc import Callable, Sequence
from functools import cache
from itertools import batched
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING

import numpy as np

from anticipation_ros.core.arrays import Floats, Pixels
from anticipation_ros.core.errors import InputError
from anticipation_ros.models.common.devices import resolve_device
from anticipation_ros.models.common.progress import progress
from anticipation_ros.models.common.torch_release import require_transformers
from anticipation_ros.models.segmenter.hub import fetch

if TYPE_CHECKING:
    from anticipation_ros.models.segmenter.views import Views

SIGLIP = "google/siglip2-base-patch16-224"
_RETRY_S = 30.0


def is_image_text(name: str) -> bool:
    config = Path(name, "config.json")
    if config.is_file():
        return bool(json.loads(config.read_bytes()).get("model_type") == "siglip")
    return "siglip" in name.lower()


class ImageText:
    """It is fetched and loaded only when it is needed, so events alone need no download."""

    def __init__(self, name: str, size: int, device: str) -> None:
        self.name, self.size, self._device = name, size, device
        self._views: Views | None = None
        self._worker: Thread | None = None
        self._state, self._failed_s = f"the image network {name} is being loaded", -math.inf

    @classmethod
    def load(cls, name: str, device: str) -> ImageText:
        name = str(Path(name).resolve()) if Path(name).is_dir() else name
        config = json.loads((fetch(name) / "config.json").read_bytes())
        return cls(name, config["vision_config"].get("hidden_size", 768), device)

    def pending(self, *, wait: bool) -> str:
        """Say why it cannot run yet, or nothing. Without `wait`, it loads in the background."""
        idle = not (self._worker and self._worker.is_alive())
        if self._views is None and idle and time.monotonic() - self._failed_s > _RETRY_S:
            self._worker = Thread(target=self._load, args=(not wait,), daemon=True)
            self._worker.start()
        if wait and self._worker:
            self._worker.join()
        return "" if self._views else self._state

    def texts(self, sentences: Sequence[str]) -> Floats:
        """Return (sentences, size), of unit length."""
        require_transformers()
        import torch
        import transformers

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        folder = fetch(self.name, text=True)
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        network = transformers.SiglipTextModel.from_pretrained(folder, use_safetensors=True)
        length, rows = network.config.max_position_embeddings, []
        for some in progress(list(batched(sentences, 16)), "reading the steps' names"):
            # It was trained on lower case, padded to the full length.
            lower = [sentence.lower() for sentence in some]
            tokens = tokenizer(lower, padding="max_length", truncation=True, max_length=length)
            with torch.inference_mode():
                rows.append(network(torch.tensor(tokens["input_ids"])).pooler_output.numpy())
        return unit(np.concatenate(rows))

    def start(self) -> Callable[[Pixels, float], Floats]:
        """Return what embeds one camera's frames, as `Views.start` does."""

        @cache
        def started() -> Callable[[Pixels, float], Floats]:
            problem = self.pending(wait=True)
            if self._views is None:
                raise InputError(problem)
            return self._views.start()

        return lambda rgb, time_s: started()(rgb, time_s)

    def _load(self, quietly: bool) -> None:
        def report(done: int, total: int) -> None:
            self._state = (
                f"the image network {self.name} is being downloaded: "
                f"{done * 10 // total * 10}% of {total / 1e9:.1f} GB"
            )

        try:
            folder = fetch(self.name, report=report if quietly else None)
            from anticipation_ros.models.segmenter.views import Views
            from anticipation_ros.models.segmenter.vision_transformer import VisionTransformer

            network = VisionTransformer(folder, resolve_device(self._device, gains_from_gpu=True))
            if network.size != self.size:
                raise InputError(f"{folder} does not hold the image network {self.name}")
            self._views = Views(network)
        except Exception as error:  # In a thread, whatever is not kept here is lost.
            cause = str(error).strip().partition("\n")[0]
            known = isinstance(error, InputError)
            self._state = cause if known else f"the image network {self.name} is unusable: {cause}"
            self._failed_s = time.monotonic()


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9))
