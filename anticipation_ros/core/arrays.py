"""Array types, and the way that values hold arrays."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from anticipation_ros.core.errors import InputError

type Floats = NDArray[np.floating[Any]]
type Ints = NDArray[np.integer[Any]]
type Bools = NDArray[np.bool_]
type Pixels = NDArray[np.uint8]


def frozen(values: ArrayLike, name: str, *shape: int | None) -> Floats:
    """Return a read-only float32 copy of the given shape, where None allows any length."""
    array = np.asarray(values)
    # One that is frozen already, as when a value is copied with a change, serves as it is.
    if array.base is not None or array.flags.writeable or array.dtype != np.float32:
        array = array.astype(np.float32)
        array.setflags(write=False)
    if array.shape != shape and not _fits(array.shape, shape):
        expected = " x ".join("any" if n is None else str(n) for n in shape)
        raise InputError(f"{name} should have the shape {expected}, but has {array.shape}")
    return array


@lru_cache(256)  # A stream brings the same few shapes again and again.
def _fits(shape: tuple[int, ...], wanted: tuple[int | None, ...]) -> bool:
    return len(shape) == len(wanted) and all(
        n in (None, m) for n, m in zip(wanted, shape, strict=True)
    )


def freeze(value: object, name: str, *shape: int | None) -> Floats:
    """Replace an array field of a frozen dataclass by its checked, read-only copy."""
    array = frozen(getattr(value, name), name, *shape)
    object.__setattr__(value, name, array)
    return array
