"""Which files make up a bag."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import yaml
import zstandard

from anticipation_ros.core.errors import InputError

METADATA = "metadata.yaml"
_STORAGE = re.compile(r"(?P<bag>.+?)(_(?P<number>\d+))?\.(db3|mcap)(\.zstd)?")


def is_storage_name(name: str) -> bool:
    return bool(_STORAGE.fullmatch(name))


def holds_storage(path: Path) -> bool:
    return bool(_found(path)) if path.is_dir() else is_storage_name(path.name) and path.is_file()


def is_bag(path: Path) -> bool:
    """Tell a bag from anything else, such as a folder of bags that are one file each."""
    if not holds_storage(path):
        return False
    if path.is_file() or (path / METADATA).is_file():
        return True
    # rosbag2 names the files after their folder and counts them from 0.
    return _pieces(_found(path)[0]) == (path.resolve().name, 0)


def bags_in(path: Path) -> list[Path]:
    """Return the bags in a folder of bags, and none for anything else."""
    if is_bag(path):
        return []
    inside = sorted(filter(holds_storage, path.glob("[!.]*")))
    if any(each.is_dir() for each in inside):
        return inside
    pieces = [_pieces(file) for file in _found(path)]
    names = {name for name, _ in pieces}
    # A bag that has lost its metadata may have been renamed, or have lost its first file too.
    if len(names) == 1 and (len(pieces) == 1 or pieces[0][1] == 0 or path.resolve().name in names):
        return []
    return _found(path)


def storage_files(path: Path) -> tuple[list[Path], list[str]]:
    """Return a bag's storage files in order, and the names of those that it lists but lacks."""
    if path.name == METADATA and path.is_file():
        path = path.parent
    if not path.exists():
        raise InputError(f"{path} is no bag: there is no such file or folder")
    if not path.is_dir():
        if path.suffix == ".bag":
            raise InputError(f"{path} is a ROS 1 bag: convert it with rosbags-convert first")
        if not is_storage_name(path.name):
            raise InputError(f"{path} is no bag: it is neither a folder, a .db3 nor a .mcap file")
        return [path], []
    found, listed = _found(path), _listed(path)
    if not found:
        raise InputError(f"{path} is no bag: it holds no .db3 or .mcap file")
    by_name = {file.name.removesuffix(".zstd"): file for file in found}
    if any(name in by_name for name in listed):
        missing = [name for name in listed if name not in by_name]
        return [by_name[name] for name in listed if name in by_name], missing
    if _pieces(found[0])[0] != _pieces(found[-1])[0]:
        raise InputError(f"{path} holds several bags, such as {found[0].name}: name one of them")
    return found, []


@contextmanager
def unpacked(file: Path) -> Iterator[Path]:
    """Yield a storage file as it was before rosbag2 compressed it, as far as it can be restored."""
    if file.suffix != ".zstd":
        yield file
        return
    with tempfile.TemporaryDirectory(prefix="anticipation-") as folder:
        plain = Path(folder, file.stem)
        # Damage leaves a file that is cut short, which its reader reports.
        with file.open("rb") as source, plain.open("wb") as target, suppress(zstandard.ZstdError):
            zstandard.ZstdDecompressor().copy_stream(source, target)
        yield plain


def _pieces(file: Path) -> tuple[str, int]:
    match = _STORAGE.fullmatch(file.name)
    assert match
    return match["bag"], int(match["number"] or -1)


def _found(folder: Path) -> list[Path]:
    files = {f for f in folder.glob("[!.]*") if is_storage_name(f.name) and f.is_file()}
    # A recorder that dies while it compresses a file leaves both; the plain one is whole.
    return sorted((f for f in files if f.with_suffix("") not in files), key=_pieces)


def _listed(folder: Path) -> list[str]:
    """The files that the metadata names. All else in it can be read from the files themselves."""
    try:
        metadata = yaml.safe_load((folder / METADATA).read_bytes())
        paths = metadata["rosbag2_bagfile_information"]["relative_file_paths"]
        return list(dict.fromkeys(Path(path).name.removesuffix(".zstd") for path in paths))
    except (FileNotFoundError, yaml.YAMLError, KeyError, TypeError):
        return []
