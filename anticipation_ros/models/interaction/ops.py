"""The array operations that the network is written over. These are NumPy's; see `torch_ops`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = Any  # Of NumPy or torch, as the operations in use have it.
_ZERO = np.zeros((), np.float32)


class Ops:
    tanh, exp = np.tanh, np.exp

    def array(self, values: NDArray[Any]) -> Array:
        return np.asarray(values, np.float32)

    def numpy(self, x: Array) -> NDArray[Any]:
        return np.asarray(x)

    def linear(self, x: Array, weight: Array, bias: Array) -> Array:
        """`weight` is (in, out), or (members, in, out) for `x` of (scenes, members, rows, in)."""
        # One large product is much faster than a stack of small ones.
        if weight.ndim == 3 and len(x) == 1:
            y = x @ weight
            y += bias
            return y
        if weight.ndim == 3:
            scenes, members, rows, inputs = x.shape
            y = x.swapaxes(0, 1).reshape(members, scenes * rows, inputs) @ weight
            y += bias
            return y.reshape(len(weight), scenes, rows, weight.shape[-1]).swapaxes(0, 1)
        y = x.reshape(-1, len(weight)).dot(weight)
        y += bias
        return y.reshape(x.shape[:-1] + weight.shape[1:])

    def relu(self, x: Array) -> Array:
        return np.maximum(x, _ZERO)

    def dropout(self, x: Array) -> Array:
        return x

    def softmax(self, x: Array) -> Array:
        odds = np.exp(x - x.max(axis=-1, keepdims=True))
        return odds / odds.sum(axis=-1, keepdims=True)

    def join(self, parts: Sequence[Array]) -> Array:
        """Concatenate along the last axis. The second of two parts may have a single entity."""
        first, last = parts[0], parts[-1]
        if first.shape[:-1] != last.shape[:-1]:
            parts = first, last.repeat(first.shape[-2], axis=-2)
        return np.concatenate(parts, axis=-1)

    def split(self, x: Array, count: int) -> Sequence[Array]:
        size = x.shape[-1] // count
        return [x[..., index * size : (index + 1) * size] for index in range(count)]

    def gate(self, x: Array) -> Array:
        """sigmoid(2 x)"""
        y = np.tanh(x)
        y += 1
        y *= 0.5
        return y

    def total(self, x: Array) -> Array:
        """Sum over the entities, which is the last axis but one."""
        return x.sum(axis=-2, keepdims=True)

    def peak(self, x: Array) -> Array:
        """The largest value over the entities, and at least 0."""
        return x.max(axis=-2, keepdims=True, initial=0)
