"""Linear layers in 8-bit integers, on the oneDNN kernels that torch's own compiler uses."""

from __future__ import annotations

import platform
from collections.abc import Callable
from functools import cache

import torch

type Layer = Callable[[torch.Tensor], torch.Tensor]

# AVX2 adds pairs of products in 16 bits, which larger weights would overflow.
_LARGEST_WEIGHT = 64


@cache
def has_int8() -> bool:
    """The kernels are no public part of torch, so they must first get a hard case right."""
    if platform.machine() != "x86_64":
        return False
    weight, inputs = torch.ones(16, 256), torch.ones(4, 256)
    inputs[:, 0] = -1
    try:
        found = int8_linear(weight, torch.zeros(16), rows=4)(inputs)
    except (AttributeError, RuntimeError, TypeError):
        return False
    return torch.allclose(found, inputs @ weight.T, rtol=1e-3)


def int8_linear(weight: torch.Tensor, bias: torch.Tensor, rows: int) -> Layer:
    """Each row of the input gets a range of its own, since a few tokens are far the largest."""
    scales = weight.abs().amax(dim=1).clamp(1e-12) / _LARGEST_WEIGHT
    rounded = (weight / scales[:, None]).round_()
    sums, zeros = rounded.sum(dim=1) * scales, torch.zeros(len(weight), dtype=torch.long)
    packed = torch.ops.onednn.qlinear_prepack(rounded.to(torch.int8), [rows, weight.shape[1]])

    def layer(inputs: torch.Tensor) -> torch.Tensor:
        low = inputs.amin(dim=1, keepdim=True)
        step = (inputs.amax(dim=1, keepdim=True) - low).clamp_(1e-12) / 254
        low = (low / step).round_() * step  # Zero must be a level: most of a GELU's outputs are.
        levels = (inputs * (1 / step)).add_(0.5 - low / step).to(torch.uint8)
        products: torch.Tensor = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, 0, packed, scales, zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return products.mul_(step).addcmul_(low, sums).add_(bias)

    return layer
