"""One split of a data set, as every scorer here takes it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from anticipation_ros.core.recording import Recording
from anticipation_ros.core.timeline import Segment
from anticipation_ros.core.vocabulary import Vocabulary
from anticipation_ros.experiments.anticipation.protocol import (
    OBSERVED,
    Cut,
    closing_class,
)
from anticipation_ros.io.datasets import decoded, load_dataset
from anticipation_ros.models.forecaster.runs import Run


class Fold(NamedTuple):
    name: str
    train: Sequence[Recording]
    test: Sequence[Recording]
    decoded: Mapping[float, Mapping[str, tuple[Segment, ...]]]  # By observed share, then by name.
    vocabulary: Vocabulary
    closing: str
    seed: int
    cache: Path
    fitted_features: bool = False
    action_units: int | None = None  # Of the paper's action network, if not the usual number.

    @classmethod
    def load(cls, path: Path, split: int, fps: float | None, seed: int, cache: Path) -> Fold:
        data = load_dataset(path, split=split, fps=fps)
        has_decoded = (path / "decoded").is_dir()
        return cls(
            f"{path.resolve().name}-{split}",
            data.train,
            data.test,
            {share: decoded(path, split, share, fps) for share in OBSERVED if has_decoded},
            Vocabulary(sorted({s.activity for r in data.recordings for s in r.activities})),
            closing_class(data.train),
            seed,
            cache,
            data.fitted_features,
        )

    @property
    def key(self) -> object:
        """All that its scores rest on."""
        labels = [(r.group, r.task, r.activities, r.recognised) for r in (*self.train, *self.test)]
        return labels, len(self.train), self.decoded, self.seed

    def runs(self, recordings: Sequence[Recording]) -> list[Run]:
        return [Run.of(r.activities, self.vocabulary, r.finished) for r in recordings]

    def cuts(self) -> Iterator[tuple[Recording, float, str, Cut]]:
        """Yield each test video's cuts, observing the `true` labels, then the `recognised`."""
        for recording in self.test:
            for share in OBSERVED:
                cut = Cut.of(recording, share, self.vocabulary, self.closing)
                yield recording, share, "true", cut
                if recognised := self.decoded.get(share, {}).get(recording.name):
                    yield recording, share, "recognised", cut._replace(observed=recognised)
