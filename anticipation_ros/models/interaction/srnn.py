"""The structural RNN of Jain, Zamir, Savarese and Saxena (2016): Table I's baseline."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor, nn


class Srnn(nn.Module):
    """An RNN for each kind of edge feeds an RNN for each kind of node.

    The human's blocks are their own, the temporal edge's and the human-object edges' sum. An
    object's are its own, the temporal edge's, two of object-object edges and its human-object edge.
    """

    def __init__(
        self,
        blocks: tuple[Sequence[int], Sequence[int]],
        classes: Sequence[int],
        edge: int,
        node: int,
        dropout: float,
    ) -> None:
        super().__init__()
        (human, human_time, across), (thing, thing_time, outgoing, incoming, _) = blocks
        self._splits = [*blocks[0]], [thing, thing_time, outgoing + incoming, across]
        self.human_time, self.object_time = nn.LSTM(human_time, edge), nn.LSTM(thing_time, edge)
        self.between_objects = nn.LSTM(outgoing + incoming, edge)
        self.across = nn.LSTM(across, edge)  # Both kinds of node share it.
        self.nodes = nn.ModuleList(
            [nn.LSTM(human + 2 * edge, node), nn.LSTM(thing + 3 * edge, node)]
        )
        self.heads = nn.ModuleList([nn.Linear(node, 2 * count) for count in classes])
        self.dropout = nn.Dropout(dropout)

    def forward(self, x: Sequence[Tensor]) -> list[Tensor]:
        """Take a pair of (steps, sequences, features), with a sequence for each entity.

        Return logits: the human's detected and anticipated, then the objects'.
        """
        edges = (
            (self.human_time, self.across),
            (self.object_time, self.between_objects, self.across),
        )
        logits: list[Tensor] = []
        for index, rnns in enumerate(edges):
            own, *parts = x[index].split(self._splits[index], dim=-1)
            messages = [self.dropout(rnn(part)[0]) for rnn, part in zip(rnns, parts, strict=True)]
            hidden, _ = self.nodes[index](torch.cat([own, *messages], dim=-1))
            logits += self.heads[index](self.dropout(hidden)).chunk(2, dim=-1)
        return logits
