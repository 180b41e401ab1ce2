"""Reads images: hand-crafted features, and a pretrained backbone's grid if there is one."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import batched
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from anticipation_ros.core.arrays import Floats, Pixels
from anticipation_ros.core.clock import to_ns, to_s
from anticipation_ros.core.observations import Image
from anticipation_ros.core.parts import Source
from anticipation_ros.models.common.devices import resolve_device
from anticipation_ros.models.common.torch_release import require_transformers
from anticipation_ros.models.segmenter import handcrafted
from anticipation_ros.models.segmenter.image_text import ImageText, is_image_text
from anticipation_ros.models.segmenter.images import decode_image, picture_of
from anticipation_ros.models.segmenter.readers import Block, Describe, Kept

if TYPE_CHECKING:
    from anticipation_ros.models.segmenter.backbone import Backbone

BUILTIN = "builtin"  # The hand-crafted features alone.
DEFAULT_BACKBONE = "microsoft/resnet-18"
_MOTION_PERIOD_S = 0.2  # Motion is told per this time, whatever the camera's rate.
_MOTION_MEMORY_S = 2.0
# An embedding costs as much as a hundred frames do without, so it serves for several.
_EMBEDDING_PERIOD_S, _STILL_PERIOD_S = 0.95, 10.0


@dataclass(frozen=True)
class ImageReader:
    source: ClassVar[Source] = "images"
    backbone: Backbone | None
    image_text: ImageText | None = None  # In place of a backbone. Its embedding comes last.

    @classmethod
    def load(cls, name: str | None, device: str) -> ImageReader:
        if name == BUILTIN:
            return cls(None)
        if name and is_image_text(name):
            return cls(None, ImageText.load(name, device))
        # Only a pretrained backbone needs torch and transformers, which take seconds to import.
        require_transformers()
        from anticipation_ros.models.segmenter.backbone import Backbone

        device = resolve_device(device, gains_from_gpu=True)
        return cls(Backbone.load(name or DEFAULT_BACKBONE, device))

    @classmethod
    def restore(
        cls, config: Mapping[str, Any], weights: Mapping[str, NDArray[Any]], device: str
    ) -> ImageReader:
        if named := config.get("image_text"):
            return cls(None, ImageText(named["name"], named["size"], device))
        if not config["backbone"]:
            return cls(None)
        require_transformers()
        from anticipation_ros.models.segmenter.backbone import Backbone

        device = resolve_device(device, gains_from_gpu=True)
        backbone = Backbone(config["backbone"], weights, device)
        backbone.warm_up()
        return cls(backbone)

    def keep(self) -> Kept:
        if named := self.image_text:
            return {"backbone": None, "image_text": {"name": named.name, "size": named.size}}, {}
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
        if self.image_text:  # Its code, and not its output: that would take a second to get.
            for module in ("views.py", "vision_transformer.py", "int8.py"):
                digest.update(Path(__file__).with_name(module).read_bytes())
            digest.update(repr((self.image_text.name, _EMBEDDING_PERIOD_S)).encode())
        return digest.hexdigest() + (self.backbone.digest() if self.backbone else "")

    @property
    def blocks(self) -> tuple[Block, ...]:
        if self.image_text:
            return (*handcrafted.BLOCKS, Block(2 * self.image_text.size, 64))
        if self.backbone is None:
            return handcrafted.BLOCKS
        size = handcrafted.CELLS * self.backbone.channels
        return (*handcrafted.BLOCKS, Block(size, 192, handcrafted.CELLS, tells_view=True))

    def start(self) -> Describe:
        look = _Looker(self.image_text)
        return lambda image: self._with_grids([look(image, picture_of(image))])[0]

    def describe_all(self, frames: Iterable[tuple[Image, Pixels]]) -> Iterator[Floats]:
        """Describe images, given with their pictures, as `start` would, but in batches."""
        look = _Looker(self.image_text)
        looks = (look(image, picture) for image, picture in frames)
        for batch in batched(looks, self.backbone.batch_size if self.backbone else 1):
            yield from self._with_grids(batch)

    def _with_grids(self, looks: Sequence[tuple[Pixels, Floats]]) -> Floats:
        pictures, described = map(np.stack, zip(*looks, strict=True))
        if self.backbone is None:
            return described
        return np.hstack([described, self.backbone.grids(pictures).reshape(len(looks), -1)])


class _Looker:
    def __init__(self, image_text: ImageText | None) -> None:
        self._features = handcrafted.HandcraftedFeatures()
        self._embed = image_text and image_text.start()
        self._stamp_ns: int | None = None
        self._embedding: Floats = np.zeros(0, np.float32)
        self._embedded_s, self._moved = -np.inf, True

    def __call__(self, image: Image, picture: Pixels) -> tuple[Pixels, Floats]:
        elapsed_s = 0.0 if self._stamp_ns is None else to_s(image.stamp_ns - self._stamp_ns)
        periods = elapsed_s / _MOTION_PERIOD_S if 0 < elapsed_s <= _MOTION_MEMORY_S else None
        described = self._features.describe(picture, periods)
        self._stamp_ns, time_s = image.stamp_ns, to_s(image.stamp_ns)
        self._moved |= not (periods and handcrafted.is_still(described))
        waited_s = abs(time_s - self._embedded_s)
        # Slow changes, such as of the light, show in no two neighbouring frames.
        if self._embed and waited_s >= (_EMBEDDING_PERIOD_S if self._moved else _STILL_PERIOD_S):
            self._embedding = self._embed(decode_image(image), time_s)
            self._embedded_s, self._moved = time_s, False
        return picture, np.concatenate([described, self._embedding])
