"""What this Python and this shell lack, each as a sentence with its cure.

It has to run where libraries are missing, and on whatever Python came first on the path.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Mapping
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from anticipation_ros.io.definitions import share_path
from anticipation_ros.models.common.torch_release import torch_fault

_REQUIREMENTS = share_path("requirements", "run.txt")
# The libraries that are imported under another name than pip's.
_MODULES = {
    "huggingface-hub": "huggingface_hub",
    "opencv-python-headless": "cv2",
    "pillow": "PIL",
    "pyyaml": "yaml",
    "scikit-learn": "sklearn",
}


def import_fault(error: ImportError) -> str:
    """Say why an import failed, and what mends it."""
    if "torch" in str(error).lower() and (fault := torch_fault()):
        return fault  # transformers claims that there is no torch at all.
    cause = str(error).strip().partition("\n")[0].rstrip(".")
    name = (error.name or "").partition(".")[0]
    if name.startswith(("rcl", "rosidl", "anticipation_ros")) or name.endswith("_msgs"):
        cure = "source ROS 2 and the built workspace, and use the Python that ROS 2 was built for"
    else:
        cure = _cure()
    return f"{sys.executable} cannot load a library ({cause}): {cure}"


def library_faults() -> Iterator[str]:
    """Name the libraries that are missing or too old, with none of them imported."""
    from packaging.requirements import Requirement

    missing, old = [], []
    for line in _REQUIREMENTS.read_text(encoding="utf-8").splitlines():
        if not line or line.startswith("#"):
            continue
        wanted = Requirement(line)
        # A library from apt, or a robot's own OpenCV, may state no version under pip's name.
        version = _installed(wanted.name)
        if not find_spec(_MODULES.get(wanted.name, wanted.name)):
            missing.append(wanted.name)
        elif version and not wanted.specifier.contains(version, prereleases=True):
            old.append(f"{wanted.name} {version} (needs {wanted.specifier})")
    if missing:
        yield f"{sys.executable} lacks {', '.join(missing)}: {_cure()}"
    if old:
        yield f"{sys.executable} has too old a release of {', '.join(old)}: {_cure()}"
    if fault := torch_fault():
        yield fault


def require_image_network() -> None:
    """Refuse at the start what would otherwise fail at the first frame, after a long download."""
    for name in ("torch", "huggingface_hub"):
        if not find_spec(name):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)


def middlewares(environment: Mapping[str, str]) -> set[str]:
    """The installed middlewares, from the ament index, as ROS itself finds them."""
    # The wheels install under sys.prefix, and set no AMENT_PREFIX_PATH.
    prefixes = [*filter(None, environment.get("AMENT_PREFIX_PATH", "").split(":")), sys.prefix]
    index = "share/ament_index/resource_index/rmw_typesupport"
    return {file.name for prefix in prefixes for file in Path(prefix, index).glob("*")}


def middleware_fault() -> str | None:
    """Ask before rclpy is imported, which would end the process with an exit code of its own."""
    named, installed = os.environ.get("RMW_IMPLEMENTATION"), middlewares(os.environ)
    if named and installed and named not in installed:
        return (
            f"RMW_IMPLEMENTATION names {named}, which is not installed: install it, or unset that"
        )
    return None


def _cure() -> str:
    if sys.prefix == sys.base_prefix:
        return (
            "activate the package's Python environment in this shell, "
            "as in `source ~/anticipation_venv/bin/activate`"
        )
    # A newer OpenCV or SciPy would otherwise replace the NumPy that ROS 2 was built against.
    numpy = _installed("numpy") if os.environ.get("ROS_DISTRO") else None
    keep = f" numpy=={numpy}" if numpy else ""
    return f"run `{sys.executable} -m pip install -r {_REQUIREMENTS}{keep}`"


def _installed(name: str) -> str | None:
    return next((found.version for found in metadata.distributions(name=name)), None)
