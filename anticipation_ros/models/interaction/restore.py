"""Brings a stored interaction model back. On the CPU it runs without torch."""

from anticipation_ros.core.parts import Stored
from anticipation_ros.models.common.devices import resolve_device
from anticipation_ros.models.interaction.model import TrackModel
from anticipation_ros.models.interaction.ops import Ops


def restore(stored: Stored, device: str) -> TrackModel:
    # A step is hundreds of tiny operations, each of which would cost a kernel launch on a GPU.
    if resolve_device(device, gains_from_gpu=False) == "cpu":
        return TrackModel.from_stored(stored, Ops())
    from anticipation_ros.models.interaction.torch_ops import TorchOps

    return TrackModel.from_stored(stored, TorchOps("cuda"))
