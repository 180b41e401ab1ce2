"""Writing so that an interruption leaves the old result, or the new one, and never a part."""

from __future__ import annotations

import ctypes
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from anticipation_ros.core.errors import InputError

_AT_FDCWD, _RENAME_EXCHANGE = -100, 2  # From renameat2(2), which Python does not wrap.


def check_free(path: Path, *, replace: bool) -> None:
    """Refuse a path that holds something, unless told to replace it."""
    if not replace and (path.is_file() or (path.is_dir() and any(path.iterdir()))):
        raise InputError(
            f"{path} exists already: choose another path, or pass --force to replace it"
        )


@contextmanager
def staged(path: Path, *, replace: bool) -> Iterator[Path]:
    """Yield an unused path of the same name, and move the file or folder made there to `path`."""
    check_free(path, replace=replace)
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{path.name}.", dir=path.parent) as folder:
        draft = Path(folder, path.name)
        yield draft
        for file in filter(Path.is_file, (draft, *draft.rglob("*"))):
            with file.open("rb") as stream:
                os.fsync(stream.fileno())
        check_free(path, replace=replace)
        if draft.is_dir() and path.is_dir():
            _exchange(draft, path)
        else:
            draft.replace(path)


def _exchange(new: Path, old: Path) -> None:
    libc = ctypes.CDLL(None)
    if libc.renameat2(_AT_FDCWD, bytes(new), _AT_FDCWD, bytes(old), _RENAME_EXCHANGE) != 0:
        # Network file systems cannot swap. The old folder stays whole beside the path meanwhile.
        aside = old.rename(f"{new.parent}.old")
        new.rename(old)
        aside.rename(new)
