"""Puts a report's files into a folder, over an earlier report's but never over anything else."""

from __future__ import annotations

import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from anticipation_ros.core.errors import InputError

REPORT, METRICS, FORECASTS = FILES = "report.html", "metrics.json", "forecasts.csv"
# The checksums of what was written, by which a file that a user has edited since is kept too.
_LEDGER = ".anticipation-evaluate"


def check_destination(folder: Path) -> None:
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file, and a report is a folder: choose another path")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"{nearest} cannot be written to: choose another path")
    written = _ledger(folder)
    for file in (folder / name for name in FILES):
        if file.is_symlink() or (file.exists() and not (file.is_file() and _sum(file) in written)):
            raise InputError(
                f"{file} was not written by evaluate, or has been changed since: "
                "move it, or choose another folder"
            )


@contextmanager
def report_folder(folder: Path) -> Iterator[Path]:
    """Yield an empty folder, and move the `FILES` made there to `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".evaluate.", dir=folder) as name:
        draft = Path(name)
        yield draft
        check_destination(folder)
        # The old sums stay listed, so an interruption below leaves only files known as ours.
        present = [base / name for base in (folder, draft) for name in FILES]
        (draft / _LEDGER).write_text("".join(f"{_sum(f)}\n" for f in present if f.exists()))
        for name in (_LEDGER, *FILES):
            (draft / name).replace(folder / name)


def _ledger(folder: Path) -> list[str]:
    file = folder / _LEDGER
    return file.read_text(errors="replace").split() if file.is_file() else []


def _sum(file: Path) -> str:
    digest = hashlib.sha256()
    with file.open("rb") as stream:
        while block := stream.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()
