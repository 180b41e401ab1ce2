"""SigLIP's image half, run from its weights: in int8 on x86, and as one CUDA graph on a GPU.

Importing `transformers` for it would cost a node several seconds and a quarter of a gigabyte.
"""

from __future__ import annotations

import json
from functools import partial
from pathlib import Path

import torch
from safetensors import safe_open
from torch.nn import functional

from anticipation_ros.core.arrays import Pixels
from anticipation_ros.models.segmenter.int8 import Layer, has_int8, int8_linear

# What a `SiglipVisionConfig` leaves unsaid.
_DEFAULTS = {
    "hidden_act": "gelu_pytorch_tanh",
    "image_size": 224,
    "layer_norm_eps": 1e-6,
    "num_attention_heads": 12,
    "num_hidden_layers": 12,
}
_ACTIVATIONS = {"gelu": "none", "gelu_pytorch_tanh": "tanh"}


class VisionTransformer:
    def __init__(self, folder: Path, device: str, *, exact: bool = False) -> None:
        """With `exact`, it keeps to float32."""
        config = _DEFAULTS | json.loads((folder / "config.json").read_bytes())["vision_config"]
        self.device, self.side = device, config["image_size"]
        self.dtype = torch.float16 if device == "cuda" and not exact else torch.float32
        self._file, self._eps = folder / "model.safetensors", config["layer_norm_eps"]
        self._heads = config["num_attention_heads"]
        self._positions = self._read("embeddings.position_embedding.weight")
        self.patches, self.size = self._positions.shape
        self._kernel, self._kernel_bias = self._pair("embeddings.patch_embedding")
        self.int8 = device == "cpu" and not exact and has_int8()
        # The true GELU is several times quicker on x86, and differs by less than int8 rounds.
        form = "none" if self.int8 else _ACTIVATIONS[config["hidden_act"]]
        self._gelu = partial(functional.gelu, approximate=form)
        self._blocks = [
            self._block(f"encoder.layers.{number}") for number in range(config["num_hidden_layers"])
        ]
        self._last_norm = self._norm("post_layernorm")
        weight, bias = (self._read(f"head.attention.in_proj_{key}") for key in ("weight", "bias"))
        probe, size = self._read("head.probe")[0], self.size
        self._query = self._by_head(functional.linear(probe, weight[:size], bias[:size]))[0]
        self._keys_and_values = partial(functional.linear, weight=weight[size:], bias=bias[size:])
        self._merge = self._linear("head.attention.out_proj", int8=False)
        self._head = self._perceptron("head.layernorm", "head.mlp", int8=False)

    def pixels(self, rgb: Pixels) -> torch.Tensor:
        """Stretch a frame to (1, 3, side, side), as SigLIP's own processor does."""
        picture = torch.tensor(rgb, device=self.device)[None].permute(0, 3, 1, 2)
        if self.device == "cuda":  # Only a CPU resizes bytes.
            picture = picture.float()
        return functional.interpolate(picture, self.side, mode="bilinear", antialias=True)

    def tokens(self, pixels: torch.Tensor) -> torch.Tensor:
        """Return (patches, size)."""
        scaled, stride = (pixels / 127.5 - 1).to(self.dtype), self._kernel.shape[-1]
        patches = functional.conv2d(scaled, self._kernel, self._kernel_bias, stride)
        hidden = patches[0].flatten(1).T.contiguous() + self._positions
        for block in self._blocks:
            hidden = block(hidden)
        return self._last_norm(hidden)

    def pooled(self, tokens: torch.Tensor, biases: torch.Tensor) -> torch.Tensor:
        """The network's attention pooling, once for each row of (views, patches) biases."""
        keys, values = self._by_head(self._keys_and_values(tokens))
        logits = (self._query @ keys.mT).float() * keys.shape[-1] ** -0.5 + biases
        attended = logits.softmax(dim=-1).to(self.dtype) @ values  # (1, heads, views, width)
        return self._head(self._merge(attended[0].transpose(0, 1).flatten(1)))

    def _block(self, name: str) -> Layer:
        norm = self._norm(f"{name}.layer_norm1")
        project = self._linear(*(f"{name}.self_attn.{x}_proj" for x in "qkv"), int8=self.int8)
        merge = self._linear(f"{name}.self_attn.out_proj", int8=self.int8)
        perceptron = self._perceptron(f"{name}.layer_norm2", f"{name}.mlp", int8=self.int8)

        def block(hidden: torch.Tensor) -> torch.Tensor:
            queries, keys, values = self._by_head(project(norm(hidden)))
            attended = functional.scaled_dot_product_attention(queries, keys, values)
            return perceptron(hidden + merge(attended[0].transpose(0, 1).flatten(1)))

        return block

    def _perceptron(self, norm_name: str, name: str, *, int8: bool) -> Layer:
        norm, gelu = self._norm(norm_name), self._gelu
        up, down = (self._linear(f"{name}.{layer}", int8=int8) for layer in ("fc1", "fc2"))
        return lambda hidden: hidden + down(gelu(up(norm(hidden))))

    def _by_head(self, rows: torch.Tensor) -> torch.Tensor:
        """(rows, parts * size) -> (parts, 1, heads, rows, width)"""
        split = rows.unflatten(1, (-1, 1, self._heads, self.size // self._heads))
        return split.permute(1, 2, 3, 0, 4)

    def _linear(self, *names: str, int8: bool) -> Layer:
        weight, bias = map(torch.cat, zip(*map(self._pair, names), strict=True))
        if int8:
            return int8_linear(weight, bias, self.patches)
        return partial(functional.linear, weight=weight, bias=bias)

    def _norm(self, name: str) -> Layer:
        (weight, bias), eps = self._pair(name), self._eps
        return lambda hidden: functional.layer_norm(hidden, weight.shape, weight, bias, eps)

    def _pair(self, name: str) -> tuple[torch.Tensor, torch.Tensor]:
        return self._read(f"{name}.weight"), self._read(f"{name}.bias")

    def _read(self, name: str) -> torch.Tensor:
        # A copy, from a file that is then closed: every page read would otherwise stay in memory.
        with safe_open(self._file, "pt") as file:
            tensor: torch.Tensor = file.get_tensor(f"vision_model.{name}")
            return tensor.to(self.device, self.dtype, copy=True)
