"""Whether transformers takes this torch, told without importing either."""

from __future__ import annotations

from importlib import metadata

from anticipation_ros.core.errors import InputError

# The oldest release in requirements/run.txt, and the oldest torch that it takes.
_LENIENT_TRANSFORMERS, _ITS_TORCH = "5.6.0", "2.4"


def require_transformers() -> None:
    if fault := torch_fault():
        raise InputError(fault)


def torch_fault() -> str | None:
    """Say why transformers would act as if torch were missing.

    NVIDIA numbers its builds as pre-releases, so that its 2.6.0a0 falls short of `torch>=2.6`.
    """
    try:
        torch, transformers = metadata.version("torch"), metadata.distribution("transformers")
    except metadata.PackageNotFoundError:
        return None
    from packaging.requirements import Requirement
    from packaging.version import Version

    for wanted in map(Requirement, transformers.requires or ()):
        if wanted.name != "torch" or wanted.specifier.contains(torch, prereleases=True):
            continue
        if wanted.marker is None or wanted.marker.evaluate({"extra": "torch"}):
            cure = "install a newer torch that is built for this machine"
            if Version(torch) >= Version(_ITS_TORCH):
                cure += f", or keep it and run `pip install transformers=={_LENIENT_TRANSFORMERS}`"
            return (
                f"transformers {transformers.version} refuses torch {torch}, "
                f"as it needs {wanted.specifier}: {cure}"
            )
    return None
