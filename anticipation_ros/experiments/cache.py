"""Keeps the arrays of finished folds, so that they are not worked out again."""

from __future__ import annotations

import ast
import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
import safetensors.numpy

from anticipation_ros.io.atomic import staged
from anticipation_ros.models.common.job import Arrays

_PACKAGE = Path(__file__).resolve().parents[1]


def cached(folder: Path, name: str, inputs: object, compute: Callable[[], Arrays]) -> Arrays:
    """Return `compute()`, or what it gave before for the same inputs and the same code.

    The inputs count by their `repr`. The code is the module of `compute` and all of the package
    that it imports, directly or not. Comments and layout do not count.
    """
    digest = hashlib.sha256(repr(inputs).encode())
    for _, code in sorted(imported_by(compute.__module__).items()):
        digest.update(code.encode())
    file = folder / f"{name}-{digest.hexdigest()[:16]}.safetensors"
    if not file.is_file():
        arrays = {key: np.asarray(array, order="C") for key, array in compute().items()}
        with staged(file, replace=True) as draft:
            draft.write_bytes(safetensors.numpy.save(arrays))
    return safetensors.numpy.load(file.read_bytes())


@cache
def imported_by(module: str) -> dict[str, str]:
    """Return the code of a module and of all that it reaches, imports within functions included."""
    found: dict[str, str] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        path = _PACKAGE.parent.joinpath(*name.split("."))
        file = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
        if name in found or not (file.is_relative_to(_PACKAGE) and file.is_file()):
            continue
        tree = ast.parse(file.read_bytes())
        found[name] = ast.dump(tree)
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                waiting += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and node.module:
                waiting += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    return found
