"""Keeps the arrays of finished folds, so that they are not worked out again."""

from __future__ import annotations

import ast
import hashlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from anticipation_ros.io.atomic import staged

Arrays = dict[str, NDArray[Any]]

_PACKAGE = Path(__file__).resolve().parents[1]


def cached(
    folder: Path, name: str, inputs: object, sources: Iterable[str], compute: Callable[[], Arrays]
) -> Arrays:
    """Return `compute()`, or what it gave before for the same inputs and the same code.

    The inputs count by their `repr`. `sources` are glob patterns within the package; their comments
    and layout do not count.
    """
    digest = hashlib.sha256(repr(inputs).encode())
    for source in sorted(file for pattern in sources for file in _PACKAGE.glob(pattern)):
        digest.update(ast.dump(ast.parse(source.read_bytes())).encode())
    file = folder / f"{name}-{digest.hexdigest()[:16]}.safetensors"
    if not file.is_file():
        arrays = {key: np.asarray(array, order="C") for key, array in compute().items()}
        with staged(file, replace=True) as draft:
            draft.write_bytes(safetensors.numpy.save(arrays))
    return safetensors.numpy.load(file.read_bytes())
