"""Keeps what training computes from frames on disk: out of memory, and for the next training."""

from __future__ import annotations

import hashlib
import os
import shutil
import weakref
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import mkdtemp

import safetensors.numpy
from platformdirs import user_cache_path

from anticipation_ros.io.atomic import staged
from anticipation_ros.models.common.job import Arrays

_MOST_BYTES = 20e9  # Some 40 hours of video. What was used longest ago goes first.


def on_disk(key: object, compute: Callable[[], Arrays]) -> Callable[[], Arrays]:
    """A `Cache`."""
    if key is None:
        spare = Path(mkdtemp(), "frames")
        load = partial(safetensors.numpy.load_file, spare)
        weakref.finalize(load, shutil.rmtree, spare.parent)
        safetensors.numpy.save_file(compute(), spare)
        return load
    file = _folder() / f"{hashlib.sha256(repr(key).encode()).hexdigest()[:32]}.safetensors"
    if file.is_file():
        os.utime(file)
    else:
        with staged(file, replace=True) as draft:
            safetensors.numpy.save_file(compute(), draft)
    return lambda: safetensors.numpy.load_file(file)


def trim() -> None:
    files = {file: file.stat() for file in _folder().glob("*.safetensors")}
    total = 0
    for file in sorted(files, key=lambda file: -files[file].st_mtime):
        total += files[file].st_size
        if total > _MOST_BYTES:
            file.unlink(missing_ok=True)


def _folder() -> Path:
    return user_cache_path("anticipation_ros") / "frames"
