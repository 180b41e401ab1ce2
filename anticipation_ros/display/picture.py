"""The debug image: the past, the weighted futures and the watched objects."""

from __future__ import annotations

from functools import cache, lru_cache
from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from anticipation_ros.core.arrays import Pixels
from anticipation_ros.core.forecast import Forecast
from anticipation_ros.core.history import History
from anticipation_ros.display.board import HEIGHT, WIDTH, Box, lay_out


def draw(history: History | None, forecast: Forecast) -> Pixels:
    """Return an RGB image, (HEIGHT, WIDTH, 3)."""
    image = Image.new("RGB", (WIDTH, HEIGHT))
    for shape in lay_out(history, forecast):
        if isinstance(shape, Box):
            left, top, right, bottom = map(round, shape[:4])
            image.paste(shape.colour, (left, top, right, bottom))
        elif shape.text:
            mask = lettering(shape.text, shape.size)
            x = shape.x - mask.width / 2 if shape.centred else shape.x
            image.paste(shape.colour, (round(x), round(shape.y - mask.height / 2)), mask)
    return np.asarray(image)


@lru_cache(maxsize=512)  # Shaping text is most of the work, and most text stays the same.
def lettering(text: str, size: int) -> Image.Image:
    font = _font(size)
    mask = Image.new("L", (round(font.getlength(text)) + 1, 2 * size))
    ImageDraw.Draw(mask).text((0, size), text, fill=255, font=font, anchor="lm")
    return mask


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    # Pillow's own font has one size before version 10.1, and few letters beyond ASCII.
    path = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
    return ImageFont.truetype(str(path), size)
