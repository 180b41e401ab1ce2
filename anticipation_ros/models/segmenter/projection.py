"""From a descriptor to the short vector that a network reads, and to how strange the frame is."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from anticipation_ros.core.arrays import Floats

_FARTHEST = 1e6  # In spreads. Far beyond any limit of strangeness, and safe to square.


class Basis(NamedTuple):
    """One block's principal components."""

    mean: Floats  # (size,)
    scale: Floats  # (size,) or (1,)
    channels: Floats  # (channels, fewer) for a grid, else empty.
    axes: Floats  # (size once the channels are fewer, components), orthonormal.
    gains: Floats  # (components,)
    precisions: Floats  # (components + 1,): along each axis, then across them all.

    def project(self, values: Floats) -> tuple[Floats, Floats]:
        """(frames, size) -> the inputs (frames, components) and the strangeness (frames,)."""
        centred = self.centred(values)
        along = centred @ self.axes
        squares = along * along
        across = (centred * centred).sum(axis=1) - squares.sum(axis=1)
        # The Mahalanobis distance under probabilistic PCA, per dimension.
        distance = squares @ self.precisions[:-1] + np.maximum(across, 0) * self.precisions[-1]
        return along * self.gains, np.sqrt(distance / len(self.axes))

    def outside(self, values: Floats) -> Floats:
        """(frames, size) -> (frames,): the share of each frame's square that no axis explains."""
        centred = self.centred(values)
        along = centred @ self.axes
        return np.asarray(1 - (along * along).sum(1) / ((centred * centred).sum(1) + 1e-12))

    def centred(self, values: Floats) -> Floats:
        with np.errstate(over="ignore"):
            centred = (values - self.mean) * self.scale
        np.maximum(np.minimum(centred, _FARTHEST, out=centred), -_FARTHEST, out=centred)
        if self.channels.size:
            return (centred.reshape(-1, len(self.channels)) @ self.channels).reshape(
                len(values), -1
            )
        return np.asarray(centred)


@dataclass(frozen=True)
class Projection:
    bases: tuple[Basis, ...]
    limits: Floats  # (blocks,): a frame is strange if a block's strangeness passes its limit.

    def __call__(self, descriptors: Floats) -> tuple[Floats, Floats]:
        """(frames, size) -> the inputs (frames, components) and strangeness (frames, blocks)."""
        inputs, strangeness, start = [], [], 0
        for basis in self.bases:
            along, distance = basis.project(descriptors[:, start : start + len(basis.mean)])
            inputs.append(along)
            strangeness.append(distance)
            start += len(basis.mean)
        return np.concatenate(inputs, axis=1), np.array(strangeness).T

    def weights(self) -> dict[str, NDArray[Any]]:
        arrays = {
            f"{index}.{name}": array
            for index, basis in enumerate(self.bases)
            for name, array in basis._asdict().items()
        }
        return {**arrays, "limits": self.limits}

    @classmethod
    def from_weights(cls, weights: Mapping[str, NDArray[Any]]) -> Projection:
        limits: Sequence[float] = weights["limits"].tolist()
        bases = (
            Basis(*(weights[f"{index}.{name}"] for name in Basis._fields))
            for index in range(len(limits))
        )
        return cls(tuple(bases), weights["limits"])
