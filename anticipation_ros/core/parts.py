"""What the pipeline and the model folder ask of the three trained parts."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Literal, NamedTuple, Protocol

from numpy.typing import NDArray

from anticipation_ros.core.course import Course
from anticipation_ros.core.evidence import Evidence, Readout
from anticipation_ros.core.forecast import Forecast
from anticipation_ros.core.history import History
from anticipation_ros.core.observations import Features, Image
from anticipation_ros.core.outlook import Outlook
from anticipation_ros.core.scene import Scene, TrackFormat
from anticipation_ros.core.settings import Sampling
from anticipation_ros.core.vocabulary import Vocabulary

DEVICES = ("auto", "cpu", "cuda")

Source = Literal["images", "features", "tracks"]


class Stored(NamedTuple):
    """A part as it is kept. Its package's `restore.restore(stored, device)` brings it back."""

    method: str
    config: dict[str, Any]  # JSON
    weights: dict[str, NDArray[Any]]


class Part(Protocol):
    def store(self) -> Stored: ...


class SegmenterSession(Protocol):
    def push(self, observation: Image | Features | Scene) -> Evidence:
        """Take the next frame. Stamps rise, at `rate_hz` or slower, with gaps of any length.

        On an `InputError` the state is as it was.
        """


class Segmenter(Part, Protocol):
    @property
    def vocabulary(self) -> Vocabulary: ...

    @property
    def source(self) -> Source: ...

    @property
    def rate_hz(self) -> float: ...

    @property
    def feature_size(self) -> int | None:
        """The size of the vectors that it reads, if its source is features."""

    @property
    def track_format(self) -> TrackFormat | None:
        """The tracks that it reads, if its source is tracks."""

    @property
    def readout(self) -> Readout: ...

    def pending(self, *, wait: bool) -> str:
        """Say why it cannot take a frame yet, or nothing. Its image network may have to be fetched.

        With `wait`, a sentence is a failure. Without, the work goes on in the background.
        """

    def start(self) -> SegmenterSession: ...


class InteractionSession(Protocol):
    def step(self, scene: Scene) -> Outlook:
        """Take the next scene. Stamps rise, at `rate_hz` or slower, with gaps of any length.

        The outlook is DEGRADED, with NaN probabilities, if the scene is unfamiliar or shows nobody.
        """

    def steps(self, scenes: Iterable[Scene]) -> list[Outlook]:
        """Take several scenes, for less work. Each outlook is that of `step`, and as causal."""


class InteractionModel(Part, Protocol):
    @property
    def rate_hz(self) -> float: ...

    @property
    def track_format(self) -> TrackFormat: ...

    def start(self, seed: int, timelines: bool = True) -> InteractionSession:
        """Without `timelines`, the outlooks have none and are otherwise the same, for less work."""


class Forecaster(Part, Protocol):
    @property
    def vocabulary(self) -> Vocabulary: ...

    @property
    def tasks(self) -> tuple[str, ...]: ...

    def course(self) -> Course | None: ...

    def forecast(
        self, history: History, sampling: Sampling, seed: int, outlook: Outlook | None = None
    ) -> Forecast:
        """Return the same forecast for the same accounts, facts, sampling, seed and outlook.

        The caller fills in the stamp, the session, the health and the short range.
        """
