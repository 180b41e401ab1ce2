"""A pretrained image network, frozen, that turns pictures into a coarse grid of activations."""

from __future__ import annotations

import hashlib
import json
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from torch import nn

from anticipation_ros.core.arrays import Pixels
from anticipation_ros.core.errors import InputError
from anticipation_ros.models.common.cuda_graph import Work, captured
from anticipation_ros.models.segmenter.handcrafted import GRID
from anticipation_ros.models.segmenter.images import PICTURE_SIZE

_IMAGENET = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}
_UNREAD = {"pooler", "mask_token", "num_batches_tracked"}  # No grid depends on these.


class Backbone:
    """Built from a configuration and weights alone, so that a trained model needs no network."""

    def __init__(
        self, config: Mapping[str, Any], weights: Mapping[str, NDArray[Any]], device: str
    ) -> None:
        self.config, self.weights, self._device = dict(config), dict(weights), device
        self._dtype = torch.float16 if device == "cuda" else torch.float32
        network = build_network(config, weights)
        _fold_batch_norms(network)
        network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._network = network.to(device, self._dtype)
        self._mean, self._std = (
            255 * torch.tensor(config[key], device=device).view(1, 3, 1, 1) for key in _IMAGENET
        )
        self._graph: Work | None = None
        self.batch_size = 64 if device == "cuda" else 8
        self.channels = self.grids(np.zeros((1, *PICTURE_SIZE[::-1], 3), np.uint8)).shape[-1]

    @classmethod
    def load(cls, name: str, device: str) -> Backbone:
        """Load an image model of `transformers`, by its Hugging Face name or from a folder."""
        try:
            config, weights = _pretrained(name)
            return cls(config, weights, device)
        except (OSError, ValueError, TypeError, ImportError, RuntimeError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise InputError(
                f"the backbone {name} cannot be loaded ({cause.rstrip('.')}); "
                "`--backbone builtin` needs no download"
            ) from None

    def digest(self) -> str:
        """Changes whenever the grids would."""
        digest = hashlib.sha256(json.dumps([self.config["size"], GRID]).encode())
        digest.update(json.dumps([self.config[key] for key in _IMAGENET]).encode())
        for name in sorted(self.weights):
            digest.update(self.weights[name].tobytes())
        return digest.hexdigest()

    @torch.inference_mode()
    def grids(self, pictures: Pixels) -> NDArray[np.float16]:
        """(batch, height, width, 3) -> (batch, cells, channels), in the cache's precision."""
        batch = torch.tensor(pictures)
        if self._graph and len(batch) == 1:
            (result,) = self._graph(batch)
        else:
            result = self._forward(batch.to(self._device))
        return result.cpu().numpy()

    def warm_up(self) -> None:
        """On a GPU, record one frame's kernels as a CUDA graph."""
        # Other networks than a ResNet may synchronise with the CPU.
        if self._device == "cuda" and self.config["network"]["model_type"] == "resnet":
            black = torch.zeros((1, *PICTURE_SIZE[::-1], 3), dtype=torch.uint8)
            self._graph = captured(lambda pictures: (self._forward(pictures),), black)

    def _forward(self, pictures: torch.Tensor) -> torch.Tensor:
        pixels = (
            pictures.permute(0, 3, 1, 2) - self._mean
        ) / self._std  # (batch, 3, height, width)
        if list(pixels.shape[2:]) != self.config["size"]:
            pixels = nn.functional.interpolate(pixels, self.config["size"], mode="bilinear")
        hidden = self._network(pixel_values=pixels.to(self._dtype)).last_hidden_state
        if hidden.ndim == 3:  # (batch, tokens, channels), where a square of patches comes last.
            side = math.isqrt(hidden.shape[1])
            hidden = hidden[:, -side * side :].transpose(1, 2).unflatten(2, (side, side))
        grid = nn.functional.adaptive_avg_pool2d(hidden, GRID)  # (batch, channels, rows, columns)
        return grid.flatten(2).transpose(1, 2).half()


def build_network(config: Mapping[str, Any], weights: Mapping[str, NDArray[Any]]) -> nn.Module:
    """Return the network as `transformers` runs it."""
    network: nn.Module = transformers.AutoModel.from_config(
        transformers.AutoConfig.for_model(**config["network"]), trust_remote_code=False
    )
    network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    return network.float().eval().requires_grad_(False)


def _pretrained(name: str) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    transformers.logging.set_verbosity_error()  # It would list every layer that is left out.
    transformers.logging.disable_progress_bar()
    config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False).to_dict()
    if config["model_type"] == "resnet":
        # The last stage is most of the weights, and trades the layout for ImageNet's classes.
        config |= {key: config[key][:3] for key in ("depths", "hidden_sizes")}
    unused = ("id2label", "label2id", "stage_names", "out_features", "out_indices")
    config = {k: v for k, v in config.items() if k not in unused and not k.startswith("_")}
    network, loading = transformers.AutoModel.from_pretrained(
        name,
        config=transformers.AutoConfig.for_model(**config),
        use_safetensors=True,
        trust_remote_code=False,
        output_loading_info=True,
    )
    if network.main_input_name != "pixel_values":
        raise ValueError("it is no image model")
    try:
        # Read as plain settings, since the image processors themselves need torchvision.
        settings, _ = transformers.ImageProcessingMixin.get_image_processor_dict(name)
    except OSError:
        settings = {}
    # Transformers learn a position for each patch of one size of image; convolutions take any.
    convolutional = "hidden_sizes" in config and "num_attention_heads" not in config
    size = list(PICTURE_SIZE[::-1]) if convolutional else [_side(config)] * 2
    scaling = {key: settings.get(key) or default for key, default in _IMAGENET.items()}
    weights = {key: value.float().numpy() for key, value in network.state_dict().items()}
    # `transformers` draws what the checkpoint lacks at random, such as a ViT classifier's pooler.
    for key in sorted(loading["missing_keys"]):
        if _UNREAD.isdisjoint(key.split(".")):
            raise ValueError(f"its weights lack {key}")
        weights[key] = np.zeros_like(weights[key])
    return {"name": name, "network": config, "size": size, **scaling}, weights


def _side(config: Mapping[str, Any]) -> int:
    # DINOv2 states a large size, but interpolates its positions to any other.
    return 224 if config["model_type"].startswith("dinov2") else int(config.get("image_size", 224))


def _fold_batch_norms(network: nn.Module) -> None:
    """Fold each of a ResNet's batch norms into the convolution before it."""
    for layer in list(network.modules()):
        convolution, norm = (getattr(layer, key, None) for key in ("convolution", "normalization"))
        if isinstance(convolution, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
            layer.convolution = nn.utils.fuse_conv_bn_eval(convolution, norm)
            layer.normalization = nn.Identity()
