"""Reads images: hand-crafted features, and a pretrained backbone's grid if there is one."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import batched
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from anticipation_ros.core.arrays import Floats, Pixels
from anticipation_ros.core.clock import to_ns, to_s
from anticipation_ros.core.observations import Image
from anticipation_ros.core.parts import Source
from anticipation_ros.models.common.devices import resolve_device
from anticipation_ros.models.segmenter import handcrafted
from anticipation_ros.models.segmenter.images import picture_of
from anticipation_ros.models.segmenter.readers import Block, Describe, Kept

if TYPE_CHECKING:
    from anticipation_ros.models.segmenter.backbone import Backbone

BUILTIN = "builtin"  # The hand-crafted features alone.
DEFAULT_BACKBONE = "microsoft/resnet-18"
_MOTION_PERIOD_S = 0.2  # Motion is told per this time, whatever the camera's rate.
_MOTION_MEMORY_S = 2.0


@dataclass(frozen=True)
class ImageReader:
    source: ClassVar[Source] = "images"
    backbone: Backbone | None

    @classmethod
    def load(cls, name: str | None, device: str) -> ImageReader:
        if name == BUILTIN:
            return cls(None)
        # Only a pretrained backbone needs torch and transformers, which take seconds to import.
        from anticipation_ros.models.segmenter.backbone import Backbone

        device = resolve_device(device, gains_from_gpu=True)
        return cls(Backbone.load(name or DEFAULT_BACKBONE, device))

    @classmethod
    def restore(
        cls, config: Mapping[str, Any], weights: Mapping[str, NDArray[Any]], device: str
    ) -> ImageReader:
        if not config["backbone"]:
            return cls(None)
        from anticipation_ros.models.segmenter.backbone import Backbone

        device = resolve_device(device, gains_from_gpu=True)
        backbone = Backbone(config["backbone"], weights, device)
        backbone.warm_up()
        return cls(backbone)

    def keep(self) -> Kept:
        if self.backbone is None:
            return {"backbone": None}, {}
        return {"backbone": self.backbone.config}, self.backbone.weights

    @cached_property
    def digest(self) -> str:
        """Tells this reader's descriptors from those of another backbone or release."""
        noise = np.random.default_rng(0).integers(256, size=(2, 480, 640, 3), dtype=np.uint8)
        images = [Image.from_rgb(to_ns(0.1 * i), rgb // (i + 1)) for i, rgb in enumerate(noise)]
        describe = ImageReader(None).start()
        digest = hashlib.sha256(np.array([describe(image) for image in images]).tobytes())
        return digest.hexdigest() + (self.backbone.digest() if self.backbone else "")

    @property
    def blocks(self) -> tuple[Block, ...]:
        if self.backbone is None:
            return handcrafted.BLOCKS
        size = handcrafted.CELLS * self.backbone.channels
        return (*handcrafted.BLOCKS, Block(size, 192, handcrafted.CELLS, tells_view=True))

    def start(self) -> Describe:
        look = _Looker()
        return lambda image: self._with_grids([look(image, picture_of(image))])[0]

    def describe_all(self, frames: Iterable[tuple[Image, Pixels]]) -> Iterator[Floats]:
        """Describe images, given with their pictures, as `start` would, but in batches."""
        look = _Looker()
        looks = (look(image, picture) for image, picture in frames)
        for batch in batched(looks, self.backbone.batch_size if self.backbone else 1):
            yield from self._with_grids(batch)

    def _with_grids(self, looks: Sequence[tuple[Pixels, Floats]]) -> Floats:
        pictures, described = map(np.stack, zip(*looks, strict=True))
        if self.backbone is None:
            return described
        return np.hstack([described, self.backbone.grids(pictures).reshape(len(looks), -1)])


class _Looker:
    def __init__(self) -> None:
        self._features = handcrafted.HandcraftedFeatures()
        self._stamp_ns: int | None = None

    def __call__(self, image: Image, picture: Pixels) -> tuple[Pixels, Floats]:
        elapsed_s = 0.0 if self._stamp_ns is None else to_s(image.stamp_ns - self._stamp_ns)
        self._stamp_ns = image.stamp_ns
        periods = elapsed_s / _MOTION_PERIOD_S if 0 < elapsed_s <= _MOTION_MEMORY_S else None
        return picture, self._features.describe(picture, periods)
