"""The recurrent networks' steps, in NumPy. Training runs the same weights in torch's layers."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from anticipation_ros.core.arrays import Floats

Memory = tuple[Floats, Floats]  # An LSTM's output and cell: (members, 1, hidden) each.


class Ensemble(NamedTuple):
    """LSTMs that step side by side. Each sees the frame again beside its own output."""

    embed: Floats  # (members, inputs, hidden)
    embed_bias: Floats  # (members, 1, hidden)
    gates: Floats  # (members, 2 * hidden, 4 * hidden), in torch's order: in, forget, cell, out.
    gates_bias: Floats  # (members, 1, 4 * hidden)
    head: Floats  # (members, 2 * hidden, activities)
    head_bias: Floats  # (members, 1, activities)

    def blank(self) -> Memory:
        return np.zeros_like(self.embed_bias), np.zeros_like(self.embed_bias)

    def step(self, inputs: Floats, memory: Memory) -> tuple[Floats, Memory]:
        """(inputs,) -> the members' mean probabilities, (activities,)."""
        output, cell = memory
        hidden = output.shape[-1]
        frame = np.maximum(inputs[None] @ self.embed + self.embed_bias, 0)  # (members, 1, hidden)
        gates = np.concatenate([frame, output], axis=2) @ self.gates + self.gates_bias
        opened = sigmoid(gates)
        fresh = np.tanh(gates[..., 2 * hidden : 3 * hidden])
        cell = opened[..., hidden : 2 * hidden] * cell + opened[..., :hidden] * fresh
        output = opened[..., 3 * hidden :] * np.tanh(cell)
        logits = np.concatenate([frame, output], axis=2) @ self.head + self.head_bias
        return softmax(logits).sum(axis=(0, 1)) / len(logits), (output, cell)


class WindowGru(NamedTuple):
    """A GRU that reads a short window afresh at each frame."""

    from_inputs: Floats  # (inputs, 3 * hidden), in torch's order: reset, update, new.
    inputs_bias: Floats  # (3 * hidden,)
    from_hidden: Floats  # (hidden, 3 * hidden)
    hidden_bias: Floats  # (3 * hidden,)
    head: Floats  # (hidden, states)
    head_bias: Floats  # (states,)

    def posteriors(self, windows: Floats) -> Floats:
        """(window, frames, inputs) -> (frames, states)"""
        size = len(self.head)
        hidden = np.zeros((windows.shape[1], size), np.float32)
        for seen in windows @ self.from_inputs + self.inputs_bias:
            recalled = hidden @ self.from_hidden + self.hidden_bias
            opened = sigmoid(seen[:, : 2 * size] + recalled[:, : 2 * size])
            new = np.tanh(seen[:, 2 * size :] + opened[:, :size] * recalled[:, 2 * size :])
            hidden = new + opened[:, size:] * (hidden - new)
        return softmax(hidden @ self.head + self.head_bias)


# SciPy has both, but its import and its checks cost more than a whole step.
def sigmoid(values: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * values))


def softmax(logits: Floats) -> Floats:
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=-1, keepdims=True))
