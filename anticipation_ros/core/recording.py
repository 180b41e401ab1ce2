"""One recorded run of a task, as training and scoring see it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from anticipation_ros.core.observations import Features, Image
from anticipation_ros.core.parts import Source
from anticipation_ros.core.scene import Scene
from anticipation_ros.core.timeline import Segment


@dataclass(frozen=True, eq=False)
class Recording:
    """Labels, in seconds from `origin_ns`, and whichever streams were recorded.

    A stream is a function that starts reading anew, in the order of stamps, so that nothing large
    is held in memory. Streams can be pickled for worker processes.
    """

    name: str
    person: str = ""  # Empty: not stated.
    origin_ns: int = 0
    fps: float | None = None  # The rate of the labels, if they came as one per frame.
    finished: bool = True  # False: it stops before the task does.
    task: str = ""  # Empty: not stated.
    # By activity: what it looks like, in words.
    descriptions: Mapping[str, str] = field(default_factory=dict)

    activities: tuple[Segment, ...] = ()  # From 0, without gaps.
    sub_activities: tuple[Segment, ...] = ()  # A gap has no label.
    affordances: Mapping[str, tuple[Segment, ...]] = field(default_factory=dict)  # By object id.
    # What a recogniser, which had not seen this recording, made of its first part.
    recognised: tuple[tuple[Segment, ...], ...] = ()

    features: Callable[[], Iterator[Features]] | None = None
    images: Callable[[], Iterator[Image]] | None = None
    scenes: Callable[[], Iterator[Scene]] | None = None
    # Changes whenever the images do, so that what is made of them can be cached. Empty: don't.
    fingerprint: str = ""

    def stream(self, source: Source) -> Callable[[], Iterator[Any]] | None:
        """The stream that a segmenter of this source reads."""
        return {"features": self.features, "images": self.images, "tracks": self.scenes}[source]

    @property
    def duration_s(self) -> float:
        """The end of the last label."""
        levels = (self.activities, self.sub_activities, *self.affordances.values())
        return max((segments[-1].end_s for segments in levels if segments), default=0.0)

    @property
    def group(self) -> str:
        """What is held out together: the person if known, else the recording."""
        return self.person or self.name


class Groups(NamedTuple):
    names: list[str]  # Of each recording's group.
    kind: str  # "people" or "recordings"


def groups_of(recordings: Sequence[Recording], fewest: int = 2) -> Groups:
    """Say what is held out or resampled together: people, or with too few of them, recordings.

    A recording of an unnamed person is a group of its own, and the groups are then not called
    people, since that person may be in another.
    """
    names = [recording.group for recording in recordings]
    if len(set(names)) < fewest:
        return Groups([recording.name for recording in recordings], "recordings")
    return Groups(names, "people" if all(r.person for r in recordings) else "recordings")
