"""SigLIP, which puts pictures and sentences in one space. Only its image half runs live."""

from __future__ import annotations

import json
import math
import time
from collections import deque
from collections.abc import Callable, Sequence
from itertools import batched
from pathlib import Path
from threading import Thread
from typing import Any

import numpy as np

from anticipation_ros.core.arrays import Floats, Pixels
from anticipation_ros.core.errors import InputError
from anticipation_ros.models.common.devices import resolve_device
from anticipation_ros.models.common.progress import progress
from anticipation_ros.models.segmenter.hub import fetch

SIGLIP = "google/siglip2-base-patch16-224"
_RETRY_S = 30.0
_CENTRE_SPREAD = 0.18  # Of the attention to the picture's centre, in shares of its side.
_NOVELTY_POWER = 4.0
_BACKGROUND_EVERY_S, _BACKGROUNDS = 10.0, 6  # Earlier frames show what the scene always holds.
_OTHER_SCENE = 0.7  # Two frames that are less alike than this are of different places.


def is_image_text(name: str) -> bool:
    config = Path(name, "config.json")
    if config.is_file():
        return bool(json.loads(config.read_bytes()).get("model_type") == "siglip")
    return "siglip" in name.lower()


class ImageText:
    """It is fetched and loaded only when it is needed, so events alone need no download."""

    def __init__(self, name: str, size: int, device: str) -> None:
        self.name, self.size, self._device = name, size, device
        self._network: Any = None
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
        if self._network is None and idle and time.monotonic() - self._failed_s > _RETRY_S:
            self._worker = Thread(target=self._load, args=(not wait,), daemon=True)
            self._worker.start()
        if wait and self._worker:
            self._worker.join()
        return "" if self._network is not None else self._state

    def texts(self, sentences: Sequence[str]) -> Floats:
        """Return (sentences, size), of unit length."""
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
        """Return what embeds one camera's frames, given their times, as (2 * size,).

        The first half is the whole picture's embedding. The second adds those of its centre and of
        what earlier frames did not show, which cost only the network's last layer.
        """
        backgrounds: deque[tuple[float, Any]] = deque(maxlen=_BACKGROUNDS)
        before: list[Floats] = []

        def embed(rgb: Pixels, time_s: float) -> Floats:
            import torch

            if problem := self.pending(wait=True):
                raise InputError(problem)
            with torch.inference_mode():
                tokens = self._tokens(rgb)  # (1, patches, size)
                patches = torch.nn.functional.normalize(tokens[0].float(), dim=1)
                # How far each patch is from its best match anywhere, so the camera may move.
                gaps = [1.001 - (patches @ old.T).amax(dim=1) for _, old in backgrounds]
                novelty = sum(gaps, torch.full_like(patches[:, 0], 1e-3)).clamp(1e-3).log()
                biases = torch.stack([0 * novelty, self._centre, _NOVELTY_POWER * novelty])
                whole, *others = unit(self._pooled(tokens, biases).float().cpu().numpy())
            if before and whole @ before.pop() < _OTHER_SCENE:
                backgrounds.clear()
            before.append(whole)
            if not backgrounds or abs(time_s - backgrounds[-1][0]) >= _BACKGROUND_EVERY_S:
                backgrounds.append((time_s, patches))
            return np.concatenate([whole, (whole + sum(others)) / 3])

        return embed

    def _tokens(self, rgb: Pixels) -> Any:
        import cv2
        import torch

        network, side = self._network, self._network.config.image_size
        picture = torch.from_numpy(cv2.resize(rgb, (side, side), interpolation=cv2.INTER_AREA))
        pixels = picture.to(network.device).permute(2, 0, 1)[None] / 127.5 - 1
        return network(pixel_values=pixels.to(network.dtype)).last_hidden_state

    def _pooled(self, tokens: Any, biases: Any) -> Any:
        """The network's attention pooling, once for each row of (views, patches) biases."""
        head = self._network.head
        probes, mask = head.probe.expand(1, len(biases), -1), biases.to(tokens.dtype)
        pooled = head.attention(probes, tokens, tokens, attn_mask=mask, need_weights=False)[0][0]
        return pooled + head.mlp(head.layernorm(pooled))

    def _load(self, quietly: bool) -> None:
        def report(done: int, total: int) -> None:
            self._state = (
                f"the image network {self.name} is being downloaded: "
                f"{done * 10 // total * 10}% of {total / 1e9:.1f} GB"
            )

        try:
            folder = fetch(self.name, report=report if quietly else None)
            import torch
            import transformers

            transformers.logging.set_verbosity_error()
            transformers.logging.disable_progress_bar()
            device = resolve_device(self._device, gains_from_gpu=True)
            loaded: Any = transformers.SiglipVisionModel.from_pretrained(
                folder, use_safetensors=True, output_loading_info=True
            )
            network, loading = loaded
            if loading["missing_keys"] or network.config.hidden_size != self.size:
                raise InputError(f"{folder} does not hold the image network {self.name}")
            network.to(device, torch.float16 if device == "cuda" else torch.float32)
            network.use_head = False  # `_pooled` runs it.
            places = torch.linspace(
                -0.5, 0.5, network.config.image_size // network.config.patch_size
            )
            away = places[:, None] ** 2 + places**2
            self._centre = (-away / (2 * _CENTRE_SPREAD**2)).flatten().to(device)
            self._network = network
        except Exception as error:  # In a thread, whatever is not kept here is lost.
            cause = str(error).strip().partition("\n")[0]
            known = isinstance(error, InputError)
            self._state = cause if known else f"the image network {self.name} is unusable: {cause}"
            self._failed_s = time.monotonic()


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9))
