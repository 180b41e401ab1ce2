"""What the readers of label files share: the user's choices, and what there is to tell the user."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from anticipation_ros.core.errors import InputError
from anticipation_ros.io.labels.choices import NO_CHOICES, Choices
from anticipation_ros.io.tables import Place, RowError

_EXPLAINED, _LISTED = 30, 1000  # How many bad rows get their cause, and how many their number.


@dataclass
class Reading:
    fps: float | None = None
    choices: Choices = NO_CHOICES
    notes: list[str] = field(default_factory=list)
    faults: list[RowError] = field(default_factory=list)
    settled: list[tuple[Place, float]] = field(default_factory=list)  # Overlaps, in seconds.

    def rate(self, path: Path, what: str, cure: str = "") -> float:
        if self.fps is None:
            raise InputError(f"{path} {what}, but no frame rate: pass --fps{cure}")
        return self.fps

    @contextmanager
    def noting_faults(self) -> Iterator[None]:
        """A bad row ends the block but not the reading, so that all are reported at once."""
        try:
            yield
        except RowError as fault:
            self.faults.append(fault.with_traceback(None))

    def raise_faults(self) -> None:
        faults = sorted({str(f): f for f in self.faults}.values(), key=lambda fault: fault.place)
        if len(faults) == 1:
            raise faults[0]
        if not faults:
            return
        lines = [f"the labels have {len(faults)} faults:", *map(str, faults[:_EXPLAINED])]
        for file, rest in groupby(faults[_EXPLAINED:_LISTED], lambda fault: fault.place.file):
            lines.append(f"{file}, also rows {', '.join(str(fault.place.row) for fault in rest)}")
        if len(faults) > _LISTED:
            lines.append(f"and {len(faults) - _LISTED} more")
        raise InputError("\n  ".join(lines))
