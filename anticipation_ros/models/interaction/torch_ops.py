"""The network's operations under torch, for training and for a GPU."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from numpy.typing import NDArray

from anticipation_ros.models.interaction.ops import Array, Ops


class TorchOps(Ops):
    tanh, exp = torch.tanh, torch.exp  # type: ignore[assignment]

    def __init__(self, device: str = "cpu", dropout_rate: float = 0.0) -> None:
        self.device = device
        self.dropout_rate = dropout_rate
        self._masks = torch.zeros(0)

    def array(self, values: NDArray[Any]) -> Array:
        return torch.tensor(values, dtype=torch.float32, device=self.device)

    def numpy(self, x: Array) -> NDArray[Any]:
        values: NDArray[Any] = x.detach().cpu().numpy()
        return values

    def linear(self, x: Array, weight: Array, bias: Array) -> Array:
        return (x @ weight).add_(bias)

    def relu(self, x: Array) -> Array:
        return x.relu()

    def dropout(self, x: Array) -> Array:
        if not self.dropout_rate:
            return x
        if x.is_cuda:
            return torch.dropout(x, self.dropout_rate, True)
        # Drawing masks anew would take a tenth of the training time, so they are cut from a stock.
        if len(self._masks) < (needed := 2 * x.numel() + 1):
            kept = 1 - self.dropout_rate
            self._masks = torch.rand(2 * needed).lt_(kept).div_(kept)
        start = int(torch.randint(len(self._masks) - x.numel(), ()))
        return x * self._masks[start : start + x.numel()].view(x.shape)

    def gate(self, x: Array) -> Array:
        return (2 * x).sigmoid()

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


class StackOps(TorchOps):
    """For weights with a leading axis of members, each of which has its share of the batch."""

    def linear(self, x: Array, weight: Array, bias: Array) -> Array:
        """`x` is (batch, entities, in), or has an axis of steps before those."""
        members, inputs, outputs = weight.shape
        if x.ndim == 3 or members == 1:
            y = torch.baddbmm(bias, x.reshape(members, -1, inputs), weight)
            return y.view(*x.shape[:-1], outputs)
        rows = x.reshape(len(x), members, -1, inputs).transpose(0, 1).flatten(1, 2)
        y = torch.baddbmm(bias, rows, weight).view(members, len(x), -1, outputs)
        return y.transpose(0, 1).reshape(*x.shape[:-1], outputs)
