"""What a picture shows without any network: colours, layout and motion."""

from __future__ import annotations

import cv2
import numpy as np

from anticipation_ros.core.arrays import Floats, Pixels
from anticipation_ros.perception.images import PICTURE_SIZE

GRID = (6, 8)  # Rows and columns.
CELLS = GRID[0] * GRID[1]
_LEVELS = 5  # Of each primary, in a histogram.
_BANDS = 3
_COLOURS = _LEVELS**3
# In the order of the vector.
SIZES = {
    "colours": _BANDS * _COLOURS,
    "moving_colours": _COLOURS,
    "layout": CELLS * 4,
    "motion": CELLS * 5,
}
_HALF = (PICTURE_SIZE[0] // 2, PICTURE_SIZE[1] // 2)
_NOISE = 12  # A smaller change of a pixel is the sensor's or the codec's.
_BAND_OF_PIXEL = (np.arange(_HALF[0] * _HALF[1]) * _BANDS // (_HALF[0] * _HALF[1])) * _COLOURS


class Cues:
    """Describes one camera's pictures in turn, each beside the one before."""

    def __init__(self) -> None:
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._before: tuple[Pixels, Pixels] | None = None

    def describe(self, picture: Pixels, periods: float | None) -> Floats:
        """`periods` is the time since the last picture; None if that one is too old to compare."""
        grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
        small = cv2.resize(picture, _HALF, interpolation=cv2.INTER_AREA)
        colour = _colour_indices(small)  # (pixels,)
        colours = np.bincount(colour + _BAND_OF_PIXEL, minlength=_BANDS * _COLOURS) / len(colour)
        edges = np.abs(cv2.Laplacian(grey, cv2.CV_32F))
        layout = np.dstack([_pooled(small.astype(np.float32)) / 255, np.sqrt(_pooled(edges) / 64)])

        moving, motion = np.zeros(_COLOURS), np.zeros((*GRID, 5))
        if self._before is not None and periods:
            red, green, blue = cv2.split(cv2.absdiff(small, self._before[1]))
            changed = (np.maximum(np.maximum(red, green), blue) > _NOISE).astype(np.float32)
            moving = np.bincount(colour, changed.ravel(), _COLOURS) / len(colour)
            flow = self._flow.calc(self._before[0], grey, None)[::2, ::2]  # type: ignore[call-overload]
            # On a plain surface the flow is a guess, so only pixels that changed count.
            flow = flow * (changed / periods)[..., None]
            net, total = _pooled(flow), _pooled(np.abs(flow))  # (rows, columns, 2)
            motion = np.sqrt(np.dstack([total + net, total - net, _pooled(changed)]).clip(0))
        self._before = (grey, small)
        # The fourth root lets a small object count beside a wall.
        parts = (colours**0.25, moving**0.25, layout.ravel(), motion.ravel())
        return np.concatenate(parts).astype(np.float32)


def _colour_indices(picture: Pixels) -> np.ndarray:
    red, green, blue = ((plane.astype(np.uint16) * _LEVELS) >> 8 for plane in cv2.split(picture))
    return np.asarray(((red * _LEVELS + green) * _LEVELS + blue).ravel(), dtype=np.intp)


def _pooled(values: Floats) -> Floats:
    return np.asarray(cv2.resize(values, GRID[::-1], interpolation=cv2.INTER_AREA))
