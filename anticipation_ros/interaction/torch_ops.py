"""The network's operations under torch, for training and for a GPU."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from numpy.typing import NDArray

from anticipation_ros.interaction.ops import Array, Ops


class TorchOps(Ops):
    tanh, exp = torch.tanh, torch.exp  # type: ignore[assignment]

    def __init__(self, device: str = "cpu", dropout_rate: float = 0.0) -> None:
        self.device = device
        self.dropout_rate = dropout_rate

    def array(self, values: NDArray[Any]) -> Array:
        return torch.tensor(values, dtype=torch.float32, device=self.device)

    def numpy(self, x: Array) -> NDArray[Any]:
        values: NDArray[Any] = x.detach().cpu().numpy()
        return values

    def linear(self, x: Array, weight: Array, bias: Array) -> Array:
        return x @ weight + bias

    def relu(self, x: Array) -> Array:
        return x.relu()

    def dropout(self, x: Array) -> Array:
        if not self.dropout_rate:
            return x
        # Several times faster on a CPU than torch's own, which draws Bernoulli numbers.
        kept = 1 - self.dropout_rate
        return x * torch.rand_like(x).lt_(kept).div_(kept)

    def softmax(self, x: Array) -> Array:
        return x.softmax(dim=-1)

    def join(self, parts: Sequence[Array]) -> Array:
        shape = parts[0].shape[:-1]
        return torch.cat([p if p.shape[:-1] == shape else p.expand(*shape, -1) for p in parts], -1)

    def split(self, x: Array, count: int) -> Sequence[Array]:
        parts: Sequence[Array] = x.chunk(count, dim=-1)
        return parts

    def peak(self, x: Array) -> Array:
        return x.amax(dim=-2, keepdim=True).relu() if x.shape[-2] else self.total(x)
