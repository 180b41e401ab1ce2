"""Where torch runs. torch is imported only when the answer needs it."""

import logging
import warnings
from functools import cache

from anticipation_ros.core.errors import InputError
from anticipation_ros.core.parts import DEVICES

_log = logging.getLogger(__name__)
_caveat: str | None = None


def resolve_device(device: str, *, gains_from_gpu: bool) -> str:
    """Turn `auto`, `cpu` or `cuda` into one of the last two, for one model.

    Only a pretrained image network gains from a GPU.
    """
    global _caveat
    if device not in DEVICES:
        raise InputError(f"device must be one of {', '.join(DEVICES)}, not {device!r}")
    if device == "cpu" or (device == "auto" and not gains_from_gpu):
        return "cpu"
    import torch

    if not torch.cuda.is_available():
        if device == "cuda":
            raise InputError("device is cuda, but PyTorch finds no GPU here: use auto or cpu")
        return "cpu"
    if (fault := gpu_fault()) is None:
        return "cuda"
    if device == "cuda":
        raise InputError(f"device is cuda, but {fault}")
    if _caveat is None:
        _caveat = f"the image network runs on the CPU, more slowly, since {fault}"
        _log.warning("Note: %s.", _caveat)
    return "cpu"


def device_caveat() -> str | None:
    """Why `auto` has passed over a GPU in this process, if it has."""
    return _caveat


@cache
def gpu_fault() -> str | None:
    """Try the GPU, if there is one: it is "available" even where torch has no kernels for it."""
    import torch

    if not torch.cuda.is_available():
        return None
    try:
        with warnings.catch_warnings(action="ignore"):  # It lists the GPUs that it was built for.
            # torch's own kernels, cuDNN's and cuBLAS's can each be missing.
            ones = torch.ones((1, 8, 8, 8), dtype=torch.float16, device="cuda")
            (torch.conv2d(ones, ones, padding=1)[0, 0] @ ones[0, 0, :3]).sum().item()
    except Exception as error:  # Besides RuntimeError, torch raises several unrelated kinds here.
        cause = str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".")
        return (
            f"PyTorch {torch.__version__} cannot run on this GPU ({cause}): "
            "install a torch that is built for it"
        )
    return None
