"""Embeds a frame three ways: whole, at its centre, and where it shows something new."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
import torch
from torch.nn.functional import normalize

from anticipation_ros.core.arrays import Floats, Pixels
from anticipation_ros.models.common.cuda_graph import Work, captured
from anticipation_ros.models.segmenter.vision_transformer import VisionTransformer

_CENTRE_SPREAD = 0.18  # Of the attention to the picture's centre, in shares of its side.
_NOVELTY_POWER = 4.0
_BACKGROUND_EVERY_S, _BACKGROUNDS = 10.0, 6  # Earlier frames show what the scene always holds.
_OTHER_SCENE = 0.7  # Two frames that are less alike than this are of different places.


class Views:
    def __init__(self, network: VisionTransformer) -> None:
        self._network = network
        places = torch.linspace(-0.5, 0.5, math.isqrt(network.patches), device=network.device)
        self._centre = (-(places[:, None] ** 2 + places**2) / (2 * _CENTRE_SPREAD**2)).flatten()
        self._nothing = self._centre.new_zeros(_BACKGROUNDS, network.patches, network.size)
        self._look: Work = self._views
        if network.device == "cuda":
            black = network.pixels(np.zeros((network.side, network.side, 3), np.uint8))
            self._look = captured(self._views, black, self._nothing)

    def start(self) -> Callable[[Pixels, float], Floats]:
        """Return what embeds one camera's frames, given their times, as (2 * size,).

        The first half is the whole picture's embedding. The second adds those of its centre and of
        what earlier frames did not show, which cost only the network's last layer.
        """
        backgrounds = self._nothing
        kept_s, before = math.inf, None

        @torch.inference_mode()
        def embed(rgb: Pixels, time_s: float) -> Floats:
            nonlocal backgrounds, kept_s, before
            views, patches = self._look(self._network.pixels(rgb), backgrounds)
            whole, *others = views.cpu().numpy()
            if before is not None and whole @ before < _OTHER_SCENE:
                backgrounds, kept_s = self._nothing, math.inf
            before = whole
            if abs(time_s - kept_s) >= _BACKGROUND_EVERY_S:
                backgrounds, kept_s = torch.cat([backgrounds[1:], patches[None]]), time_s
            return np.concatenate([whole, (whole + sum(others)) / 3])

        return embed

    def _views(self, pixels: torch.Tensor, backgrounds: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """A background of zeros stands for none, so that all shapes stay the same."""
        tokens = self._network.tokens(pixels)
        patches = normalize(tokens.float(), dim=1)
        # How far each patch is from its best match anywhere, so the camera may move.
        gaps = (1.001 - (backgrounds @ patches.T).amax(dim=1)) * backgrounds[:, 0].any(1, True)
        novelty = (gaps.sum(dim=0) + 1e-3).clamp(1e-3).log()
        biases = torch.stack([0 * novelty, self._centre, _NOVELTY_POWER * novelty])
        return normalize(self._network.pooled(tokens, biases).float(), dim=1), patches
