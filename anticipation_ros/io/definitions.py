"""The package's own files, `msg/` and `config/`, found with no ROS running."""

from __future__ import annotations

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]


def share_path(*parts: str) -> Path:
    """A file such as `share_path("config", "kitchen.yaml")`, in any kind of install."""
    # A copying install puts them inside the package. Editable and symlink installs run the source.
    installed = _PACKAGE / "share"
    return (installed if installed.is_dir() else _PACKAGE.parent).joinpath(*parts)


def message_definitions() -> dict[str, str]:
    """The text of each .msg file, by type name, such as "anticipation_ros/msg/Timeline"."""
    return {
        f"anticipation_ros/msg/{path.stem}": path.read_text(encoding="utf-8")
        for path in sorted(share_path("msg").glob("*.msg"))
    }
