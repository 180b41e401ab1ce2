"""Runs a model over a bag, and draws what it says on the bag's images."""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Iterator
from contextlib import suppress

from anticipation_ros.core import topics
from anticipation_ros.core.errors import InputError
from anticipation_ros.core.observations import Image
from anticipation_ros.display.overlay import draw_overlay
from anticipation_ros.io.bags import Bag
from anticipation_ros.io.bags.streams import in_stamp_order
from anticipation_ros.models.segmenter.images import decode_image
from anticipation_ros.pipeline.graph import Pipeline, with_ticks

_BESIDE_THE_CAMERA = topics.EVENTS, topics.FRAME_FEATURES, topics.OBJECTS, topics.HUMAN


def overlaid(images: Iterable[Image], bag: Bag, pipeline: Pipeline) -> Iterator[Image]:
    """Each image shows what was known at its stamp. One that cannot be decoded stays as it is."""
    streams = [in_stamp_order(bag, [topic]) for topic in _BESIDE_THE_CAMERA]
    values = heapq.merge(*streams, images, key=lambda value: value.stamp_ns)
    for now_ns, value in with_ticks((value.stamp_ns, value) for value in values):
        pipeline.take(now_ns, value)
        if isinstance(value, Image):
            stage, (_, forecast) = pipeline.interaction, pipeline.forecast.shown
            with suppress(InputError):
                short = stage.result().summary(0.0)
                drawn = draw_overlay(decode_image(value), stage.human, short, forecast)
                value = Image.from_rgb(value.stamp_ns, drawn)
            yield value
