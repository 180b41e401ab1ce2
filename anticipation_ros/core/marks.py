"""Lets a model's card remember what it was trained on, without naming a recording or a person."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable

from anticipation_ros.core.recording import Recording


def marks(recordings: Iterable[Recording]) -> set[str]:
    """Return digests by which a recording is known again, once renamed or else once relabelled."""
    traits = []
    for recording in recordings:
        if labels := recording.activities or recording.sub_activities:
            traits.append([f"{s.activity} {s.end_s:.2f}" for s in labels])
        if recording.origin_ns:
            traits.append([recording.name, str(recording.origin_ns)])
    return {hashlib.sha256(ascii(trait).encode()).hexdigest()[:10] for trait in traits}
