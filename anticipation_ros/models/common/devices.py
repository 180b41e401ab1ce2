"""Where torch runs. torch is imported only when the answer needs it."""

from anticipation_ros.core.errors import InputError
from anticipation_ros.core.parts import DEVICES


def resolve_device(device: str, *, gains_from_gpu: bool) -> str:
    """Turn `auto`, `cpu` or `cuda` into one of the last two, for one model."""
    if device not in DEVICES:
        raise InputError(f"device must be one of {', '.join(DEVICES)}, not {device!r}")
    if device == "cpu" or (device == "auto" and not gains_from_gpu):
        return "cpu"
    import torch

    if torch.cuda.is_available():
        return "cuda"
    if device == "cuda":
        raise InputError("device is cuda, but PyTorch finds no GPU here: use auto or cpu")
    return "cpu"
