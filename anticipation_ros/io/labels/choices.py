"""What a user may decide about a label file, where the file itself leaves it open."""

from __future__ import annotations

from typing import NamedTuple

OVERLAP_S = 0.5


class Choices(NamedTuple):
    tiers: tuple[str, ...] = ()  # The tiers, categories, subjects or annotators to read.
    columns: tuple[tuple[str, str], ...] = ()  # Each has one of our columns, and its heading.
    overlap_s: float = OVERLAP_S  # The longest overlap of two labels that is settled.


NO_CHOICES = Choices()
