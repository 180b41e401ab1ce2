"""Names a state of some files, so that what is computed from them can be cached."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from pathlib import Path

_READER = 2  # Raise it when the same files come to give other frames or stamps.


def fingerprint(files: Iterable[Path], *details: str) -> str:
    states = [(str(f.resolve()), f.stat().st_size, f.stat().st_mtime_ns) for f in files]
    return hashlib.sha256(repr((_READER, states, details)).encode()).hexdigest()[:32]
