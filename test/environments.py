"""Environments in which a child Python lacks a library, or takes it for another release."""

import os


def _ahead(folder):
    paths = filter(None, [str(folder), os.environ.get("PYTHONPATH")])
    return {**os.environ, "PYTHONPATH": os.pathsep.join(paths)}


def without(folder, *modules):
    (folder / "sitecustomize.py").write_text(
        f"import sys\nsys.modules.update(dict.fromkeys({modules!r}))\n"
    )
    return _ahead(folder)


def with_release(folder, name, version, *requires):
    about = folder / f"{name}-{version}.dist-info"
    about.mkdir()
    lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    (about / "METADATA").write_text("\n".join(lines + [f"Requires-Dist: {r}" for r in requires]))
    return _ahead(folder)
