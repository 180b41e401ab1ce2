"""Arrays of one feature vector a frame, in `.npy` files of either orientation."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from anticipation_ros.core.arrays import Floats
from anticipation_ros.core.clock import to_ns
from anticipation_ros.core.errors import InputError, MismatchError, UnreadableError
from anticipation_ros.core.observations import Features

_BLOCK_BYTES = 1 << 22


@dataclass(frozen=True)
class FeatureFile:
    """A stream of features. `frames` may pass the array's length: its last row is then held."""

    path: Path
    fps: float
    time_axis: int
    frames: int

    @classmethod
    def open(cls, path: Path, fps: float, size: int | None = None) -> FeatureFile:
        """Take as the features the axis that has `size` entries, or else the second."""
        shape = _mapped(path).shape
        if size is not None and size not in shape:
            raise MismatchError(
                f"{path} is an array of {shape[0]} x {shape[1]}, "
                f"but the model was trained on {size} features a frame"
            )
        time_axis = int(size not in (None, shape[1]))
        return cls(path, fps, time_axis, shape[time_axis])

    def __call__(self) -> Iterator[Features]:
        array = _mapped(self.path)
        rows = array.T if self.time_axis else array
        length, size = rows.shape
        block_rows = max(1, _BLOCK_BYTES // (4 * size))
        for start in range(0, self.frames, block_rows):
            frames = np.arange(start, min(start + block_rows, self.frames))
            held = np.minimum(frames, length - 1)
            block = self._read(rows, int(held[0]), int(held[-1]) + 1)[held - held[0]]
            for frame, vector in zip(frames.tolist(), block, strict=True):
                try:
                    yield Features(to_ns(frame / self.fps), vector)
                except InputError as error:
                    raise UnreadableError(f"{self.path}, frame {frame}: {error}") from None

    def _read(self, rows: np.memmap[Any, Any], start: int, stop: int) -> Floats:
        """Return `rows[start:stop]`. Read through the map, the whole file would stay in memory."""
        length, size = rows.shape
        with self.path.open("rb", buffering=0) as file:

            def stretch(first: int, count: int) -> bytes:
                file.seek(rows.offset + first * rows.itemsize)
                return file.read(count * rows.itemsize)

            if rows.flags.c_contiguous:
                content = stretch(start * size, (stop - start) * size)
                return np.frombuffer(content, rows.dtype).reshape(-1, size)
            content = b"".join(stretch(k * length + start, stop - start) for k in range(size))
            return np.frombuffer(content, rows.dtype).reshape(size, -1).T


def open_features(labelled_frames: Mapping[Path, int], fps: float) -> dict[Path, FeatureFile]:
    """Open a data set's arrays, finding their orientation from each other and from the labels."""
    shapes = {path: _mapped(path).shape for path in labelled_frames}

    def excess(path: Path, size: int) -> int:
        return sum(shapes[path]) - size - labelled_frames[path]

    first, *_ = shapes
    sizes = list(dict.fromkeys(reversed(shapes[first])))  # In a tie, rows are frames.
    for path, shape in shapes.items():
        if not set(sizes) & set(shape):
            raise InputError(
                f"{path} is an array of {shape[0]} x {shape[1]}, "
                f"but the arrays before it have {sizes[0]} features a frame"
            )
        sizes = [size for size in sizes if size in shape]
    size = min(sizes, key=lambda size: sum(abs(excess(path, size)) for path in shapes))
    # A square array lies as the others do.
    usual_axis = int(
        sum((rows == size) - (columns == size) for rows, columns in shapes.values()) > 0
    )
    files = {}
    for path, (rows, columns) in shapes.items():
        time_axis = usual_axis if rows == columns else int(rows == size)
        files[path] = FeatureFile(path, fps, time_axis, shapes[path][time_axis])
    return files


def _mapped(path: Path) -> np.memmap[Any, Any]:
    try:
        array: np.memmap[Any, Any] = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, EOFError):
        raise InputError(f"{path} is not a whole .npy array of numbers") from None
    if array.ndim != 2 or array.dtype.kind not in "fiub" or not array.size:
        raise InputError(
            f"{path} should be frames x features of numbers, but is {array.shape} of {array.dtype}"
        )
    return array
