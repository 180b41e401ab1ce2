"""What each part's trainer is given and gives back."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from anticipation_ros.core.parts import Part

type Arrays = dict[str, NDArray[Any]]
# Takes a key and what computes the arrays, and returns what loads them. The key None keeps them
# only for as long as that loader lives.
type Cache = Callable[[object, Callable[[], Arrays]], Callable[[], Arrays]]


def in_memory(key: object, compute: Callable[[], Arrays]) -> Callable[[], Arrays]:
    return compute().copy


@dataclass(frozen=True)
class Options:
    method: str = "default"  # or "paper"
    seed: int = 0
    device: str = "auto"
    source: str | None = None  # The segmenter's input. None: the first of features, images, tracks.
    backbone: str | None = None  # A Hugging Face name or a folder. None: the default.
    fitted_features: bool = False  # Their network was trained on these very recordings.
    cache: Cache = field(default=in_memory, repr=False)


@dataclass(frozen=True)
class Fitted[P: Part]:
    part: P
    scores: Mapping[str, float]  # On held-out groups, with the simple baselines' beside them.
    verdict: str  # One or two plain sentences: can it be trusted, and beside what?
