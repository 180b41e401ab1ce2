"""Which joint a keypoint's name stands for, however a tracker spells it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import lru_cache

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SIDES = {"left": "left", "l": "left", "right": "right", "r": "right"}
# Each joint's words, the most exact first.
_CENTRAL = {"head": ("head", "face", "nose"), "neck": ("neck",)}
_PAIRED = {
    "hand": ("hand", "palm", "wrist"),
    **{joint: (joint,) for joint in ("eye", "ear", "shoulder", "elbow", "hip")},
}
HANDS = ("left_hand", "right_hand")


@lru_cache(64)
def joints_among(names: tuple[str, ...]) -> Mapping[str, int]:
    """Return the index of the keypoint that best stands for each joint, such as `left_hand`.

    `LWrist`, `WRIST_LEFT` and `left_palm` all do for that one. A hand of no side takes a free one.
    """
    offers: list[tuple[tuple[int, ...], int, tuple[str, ...]]] = []
    for index, name in enumerate(names):
        words = [word.lower() for word in _WORD.findall(name)]
        sides = [_SIDES[word] for word in words if word in _SIDES][:1]
        if "head" in words and "top" in words:
            offers.append(((), index, ("head_top",)))
            continue
        for joint, spellings in (_CENTRAL | _PAIRED).items():
            places = [f"{side}_{joint}" for side in sides or ("left", "right")]
            offers += [
                (
                    (not sides, len(words), rank),
                    index,
                    (joint,) if joint in _CENTRAL else (*places,),
                )
                for rank, spelling in enumerate(spellings)
                if spelling in words
            ]
    found: dict[str, int] = {}
    for _, index, joints in sorted(offers):
        free = [joint for joint in joints if joint not in found]
        if free and index not in found.values():
            found[free[0]] = index
    return found
