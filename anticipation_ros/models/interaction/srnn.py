"""The structural RNN of Jain, Zamir, Savarese and Saxena (2016): Table I's baseline."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from anticipation_ros.models.interaction.ops import Ops
from anticipation_ros.models.interaction.svrnn import ENTITIES

# Both kinds of node share the RNN of the edges across, from the human to an object.
_EDGES = ("human_time", "across"), ("object_time", "between_objects", "across")


@dataclass(frozen=True)
class Srnn:
    """An RNN for each kind of edge feeds an RNN for each kind of node."""

    blocks: Sequence[Sequence[int]]  # Of each node's x: its own features, then those of `_EDGES`.
    classes: Sequence[int]
    edge: int  # The size of an edge's LSTM.
    node: int

    def layers(self) -> dict[str, tuple[int, int]]:
        """Return the sizes of each linear layer's input and output."""
        rnns, layers = {}, {}
        for node, edges, (own, *sizes), classes in zip(
            ENTITIES, _EDGES, self.blocks, self.classes, strict=True
        ):
            rnns.update({edge: (size, self.edge) for edge, size in zip(edges, sizes, strict=True)})
            rnns[node] = own + len(edges) * self.edge, self.node
            layers[f"{node}.labels"] = self.node, 2 * classes
        for name, (inputs, size) in rnns.items():
            layers.update({f"{name}.x": (inputs, 4 * size), f"{name}.h": (size, 4 * size)})
        return layers

    def logits(self, weights: Mapping[str, Tensor], ops: Ops, x: Sequence[Tensor]) -> list[Tensor]:
        """Take a pair of (steps, batch, entities, features).

        Return the human's detected and anticipated, then the objects'.
        """

        def layer(name: str, x: Tensor) -> Tensor:
            y: Tensor = ops.linear(x, weights[f"{name}.weight"], weights[f"{name}.bias"])
            return y

        def lstm(name: str, x: Tensor) -> Tensor:
            steps = layer(f"{name}.x", x)
            hidden = cell = torch.zeros_like(steps[0].chunk(4, dim=-1)[0])
            shown = []
            for step in steps:
                gates = (step + layer(f"{name}.h", hidden)).sigmoid()
                enter, keep, show, fresh = gates.chunk(4, dim=-1)
                cell = keep * cell + enter * (2 * fresh - 1)  # tanh(a / 2) = 2 sigmoid(a) - 1
                shown.append(hidden := show * cell.tanh())
            outputs: Tensor = ops.dropout(torch.stack(shown))
            return outputs

        logits: list[Tensor] = []
        for node, edges, blocks, features in zip(ENTITIES, _EDGES, self.blocks, x, strict=True):
            own, *parts = features.split(list(blocks), dim=-1)
            hidden = lstm(node, torch.cat([own, *map(lstm, edges, parts)], dim=-1))
            logits += layer(f"{node}.labels", hidden).chunk(2, dim=-1)
        return logits
