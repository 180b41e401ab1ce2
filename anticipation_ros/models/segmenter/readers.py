"""A reader turns each observation of one source into a vector, its descriptor."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol

from numpy.typing import NDArray

from anticipation_ros.core.arrays import Floats
from anticipation_ros.core.errors import MismatchError
from anticipation_ros.core.history import Span
from anticipation_ros.core.observations import Features
from anticipation_ros.core.parts import Source

# Takes one session's observations in turn. None: there is nothing to see, such as no person.
# If it raises, it is as it was.
Describe = Callable[[Any], Floats | None]
Kept = tuple[dict[str, Any], dict[str, NDArray[Any]]]  # A piece's share of `Stored`.


class Opinion(NamedTuple):
    """What a taught recogniser makes of a frame. Arrays follow its activities."""

    log_probabilities: Floats
    log_likelihoods: Floats
    likeness: float = 1.0  # To the taught frames of its likeliest activity, as a cosine.
    path: tuple[Span, ...] = ()


class Block(NamedTuple):
    """A stretch of a descriptor whose numbers are of one kind."""

    size: int
    components: int | None  # How many principal components are kept. None: as many as it needs.
    cells: int = 1  # More than one: a grid of as many vectors, which are first shortened alike.
    mixed_units: bool = False  # Its numbers are each scaled by their own spread.
    tells_view: bool = False  # If it is unlike the training data, so is the whole frame.
    tells_activity: bool = False  # It hardly changes when the camera is nudged.
    least_spread: float = 0.0  # So much change is usual, however little the training data shows.
    weight: float = 1.0  # Its spread among a network's inputs.


class Reader(Protocol):
    source: ClassVar[Source]

    @property
    def blocks(self) -> tuple[Block, ...]: ...

    def start(self) -> Describe: ...

    def keep(self) -> Kept: ...


@dataclass(frozen=True)
class FeatureReader:
    """The user's own vectors, as they are."""

    source: ClassVar[Source] = "features"
    size: int

    @property
    def blocks(self) -> tuple[Block, ...]:
        return (Block(self.size, None, mixed_units=True, tells_view=True),)

    def start(self) -> Describe:
        return self._describe

    def keep(self) -> Kept:
        return {"size": self.size}, {}

    def _describe(self, features: Features) -> Floats:
        if len(features.vector) != self.size:
            raise MismatchError(
                f"the feature vector has {len(features.vector)} numbers, "
                f"but the model was trained on {self.size}"
            )
        return features.vector
