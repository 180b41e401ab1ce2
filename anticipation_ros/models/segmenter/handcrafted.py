"""What a picture shows without any network: colours, layout and motion."""

from __future__ import annotations

from itertools import accumulate, pairwise

import cv2
import numpy as np

from anticipation_ros.core.arrays import Floats, Ints, Pixels
from anticipation_ros.models.segmenter.images import PICTURE_SIZE
from anticipation_ros.models.segmenter.readers import Block

GRID = (6, 8)  # Rows and columns.
CELLS = GRID[0] * GRID[1]
_HALF = (PICTURE_SIZE[0] // 2, PICTURE_SIZE[1] // 2)
_HUES, _SHADES, _GREYS = 18, 6, 4
_COLOURS = _HUES * _SHADES + _GREYS
_BANDS = 3
_BAND_OF_PIXEL = (np.arange(_HALF[0] * _HALF[1]) * _BANDS // (_HALF[0] * _HALF[1])) * _COLOURS
_NOISE = 12  # A smaller change of a pixel is the sensor's or the codec's.
_FAINT = 3.0  # Less brightness or contrast than this counts as none.

BLOCKS = (
    # Log brightness and contrast: a view is strange at about half or twice the usual light.
    Block(2, 2, weight=0.1, tells_view=True, least_spread=0.6),
    Block(CELLS * 3, 32, weight=0.5, tells_view=True, least_spread=0.02),  # The layout.
    Block(CELLS, 24, weight=0.5, tells_view=True, least_spread=0.03),  # Edges.
    Block(_BANDS * _COLOURS, 48, weight=0.7, tells_activity=True),  # Colours, in three bands.
    Block(_COLOURS, 32, weight=0.7, tells_activity=True),  # The colours of what moves.
    Block(CELLS * 5, 96, weight=1.3, tells_activity=True),  # Right, down, left, up and any.
)
EXPOSURE, LAYOUT, EDGES, COLOURS, MOVING_COLOURS, MOTION = (
    slice(*ends) for ends in pairwise(accumulate((block.size for block in BLOCKS), initial=0))
)
_STILL = 0.0005  # The share of pixels that change.


def is_still(descriptor: Floats) -> bool:
    return float(np.square(descriptor[MOTION][4::5], dtype=float).mean()) < _STILL


def vivid_share(colours: Floats) -> float:
    """Of a descriptor's COLOURS, the share of pixels that are not grey."""
    return float((colours.reshape(_BANDS, -1)[:, :-_GREYS].astype(float) ** (1 / 0.3)).sum())


def white_share(colours: Floats) -> float:
    return float((colours.reshape(_BANDS, -1)[:, -1].astype(float) ** (1 / 0.3)).sum())


def red_for_blue(colours: Floats) -> Floats:
    """Return a descriptor's COLOURS as they would be with red and blue swapped."""
    bins = np.arange(_COLOURS)
    hues = (2 * _HUES // 3 - 1 - np.arange(_HUES)) % _HUES
    bins[:-_GREYS] = bins[:-_GREYS].reshape(_HUES, _SHADES)[hues].ravel()
    return colours.reshape(_BANDS, -1)[:, bins].ravel()


def upside_down(layout: Floats) -> Floats:
    return layout.reshape(*GRID, 3)[::-1, ::-1].ravel()


class HandcraftedFeatures:
    """Describes one camera's pictures in turn, each beside the one before."""

    def __init__(self) -> None:
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._before: tuple[Pixels, Pixels] | None = None

    def describe(self, picture: Pixels, periods: float | None) -> Floats:
        """`periods` is the time since the last picture; None if that one is too old to compare."""
        grey: Pixels = np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY))
        small: Pixels = np.asarray(cv2.resize(picture, _HALF, interpolation=cv2.INTER_AREA))
        smooth = cv2.pyrDown(grey)
        brightness, contrast = (value.item() + _FAINT for value in cv2.meanStdDev(smooth))
        layout = _pooled(small.astype(np.float32)) / brightness
        edges = _pooled(np.square(cv2.Laplacian(smooth, cv2.CV_32F))) ** 0.5 / brightness
        colour = _colour_indices(small)  # (pixels,)
        colours = np.bincount(colour + _BAND_OF_PIXEL, minlength=_BANDS * _COLOURS) / len(colour)

        moving, motion = np.zeros(_COLOURS), np.zeros((*GRID, 5))
        if self._before is not None and periods:
            red, green, blue = cv2.split(cv2.absdiff(small, self._before[1]))
            changed = (np.maximum(np.maximum(red, green), blue) > _NOISE).astype(np.float32)
            moving = np.bincount(colour, changed.ravel(), _COLOURS) / len(colour)
            dense = self._flow.calc(self._before[0], grey, None)  # type: ignore[call-overload]
            # On a plain surface the flow is a guess, so only pixels that changed count.
            flow = np.asarray(cv2.resize(dense, _HALF) * cv2.merge([changed / periods] * 2))
            net, total = _pooled(flow), _pooled(np.abs(flow))  # (rows, columns, 2)
            motion = np.sqrt(np.dstack([total + net, total - net, _pooled(changed)]).clip(0))
        self._before = (grey, small)
        # The root lets a small object count beside a wall.
        parts = (np.log([brightness, contrast]), layout, edges, colours**0.3, moving**0.3, motion)
        return np.concatenate([part.ravel() for part in parts]).astype(np.float32)


def _colour_table() -> Ints:
    """The bin of each colour of five bits a primary. Hue outlasts a change of light."""
    rgb = (np.indices((32, 32, 32)).reshape(3, 1, -1).T * 8 + 4).astype(np.uint8)
    hue, saturation, value = cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV)[:, 0].T.astype(int)
    shade = np.digitize(saturation, (115, 185)) * 2 + (value > 100)
    vivid = (hue * _HUES // 180) * _SHADES + shade
    grey = _HUES * _SHADES + np.digitize(value, (50, 110, 205))
    return np.where(np.ptp(rgb[:, 0], axis=1) > 24, vivid, grey)


_BIN_OF_COLOUR = _colour_table()


def _colour_indices(picture: Pixels) -> Ints:
    red, green, blue = (picture >> 3).transpose(2, 0, 1).astype(np.uint16, order="C")
    return np.asarray(_BIN_OF_COLOUR.take(((red << 10) + (green << 5) + blue).ravel()))


def _pooled(values: Floats) -> Floats:
    return np.asarray(cv2.resize(values, GRID[::-1], interpolation=cv2.INTER_AREA))
