"""The camera's picture with the hands, the boxes, their chances and the current step on it."""

from __future__ import annotations

import numpy as np
from PIL import Image, ImageDraw

from anticipation_ros.core.arrays import Pixels
from anticipation_ros.core.body import hands_among
from anticipation_ros.core.forecast import Forecast
from anticipation_ros.core.outlook import ShortRange
from anticipation_ros.core.scene import Human
from anticipation_ros.display import summary
from anticipation_ros.display.picture import lettering
from anticipation_ros.display.summary import GREY, INK, Colour, fitted, percent

HAND: Colour = (80, 220, 255)
SOON: Colour = (255, 190, 40)
_WHITE: Colour = (235, 238, 242)
_WIDTHS = 640, 1280  # Narrower pictures leave no room for text, and wider ones cost time.
_SHARES = 5.0  # Tracks that stay below this are shares of the picture, and not pixels.
_SIZE = 14


def draw_overlay(
    rgb: Pixels, human: Human | None, short: ShortRange, forecast: Forecast | None
) -> Pixels:
    """Tracks in 3-D have no place in the picture, so they get the text alone."""
    height, width, _ = rgb.shape
    scale = min(max(width, _WIDTHS[0]), _WIDTHS[1]) / max(width, height / 2)
    size = max(1, round(width * scale)), max(1, round(height * scale))
    image = Image.fromarray(rgb).resize(size, Image.Resampling.BILINEAR)
    if human is not None and human.positions.shape[1] == 2 and short.health.has_data:
        _draw_tracks(image, human, short, scale)
    _write(image, (0, image.height - 2 * _SIZE), summary.hands(short), _WHITE)
    if forecast:
        text = f"{forecast.status.name}  {summary.headline(forecast)}"
        _write(image, (0, 0), text, summary.STATUS_COLOURS[forecast.status])
    return np.asarray(image)


def _draw_tracks(image: Image.Image, human: Human, short: ShortRange, scale: float) -> None:
    pen = ImageDraw.Draw(image)
    things = [t for t in short.objects if np.isfinite([t.center, t.size]).all()]
    farthest = np.abs(
        [0, *human.positions[human.seen].ravel(), *(t.center[0] for t in things)]
    ).max()
    factors = np.array(image.size) if farthest < _SHARES else np.full(2, scale)
    # The likeliest is drawn last, on top.
    for thing in sorted(things, key=lambda thing: np.nan_to_num(thing.handled_soon)):
        chance = float(np.nan_to_num(thing.handled_soon))
        red, green, blue = (round(a + chance * (b - a)) for a, b in zip(GREY, SOON, strict=True))
        half = np.multiply(thing.size[:2], [[-0.5], [0.5]])
        corners = np.clip((thing.center[:2] + half) * factors, -10, np.add(image.size, 10))
        pen.rectangle(
            corners.ravel().tolist(), outline=(red, green, blue), width=1 + round(3 * chance)
        )
        left, top = corners[0].round().astype(int).tolist()
        label = f"{fitted(thing.category or thing.id, 14)} {percent(thing.handled_soon)}"
        _write(image, (max(left, 0), max(top - 22, 0)), label, (red, green, blue), size=11)
    for point in human.positions[human.seen & hands_among(human.names)] * factors:
        x, y = np.clip(point, -10, np.add(image.size, 10)).tolist()
        pen.ellipse((x - 7, y - 7, x + 7, y + 7), fill=HAND, outline=INK, width=2)


def _write(
    image: Image.Image, corner: tuple[int, int], text: str, colour: Colour, size: int = _SIZE
) -> None:
    mask, (x, y) = lettering(fitted(text, 120), size), corner
    image.paste(INK, (x, y, x + mask.width + 8, y + mask.height))
    image.paste(colour, (x + 4, y), mask)
