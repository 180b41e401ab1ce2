"""Brings a stored segmenter back."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from anticipation_ros.core.errors import InputError
from anticipation_ros.core.parts import Stored
from anticipation_ros.core.vocabulary import Vocabulary
from anticipation_ros.models.segmenter.names import Names
from anticipation_ros.models.segmenter.projection import Projection
from anticipation_ros.models.segmenter.readers import FeatureReader, Reader
from anticipation_ros.models.segmenter.recurrent import RecurrentRecogniser
from anticipation_ros.models.segmenter.rnn_hmm import RnnHmm
from anticipation_ros.models.segmenter.sensor import Usual
from anticipation_ros.models.segmenter.session import (
    Calibration,
    OnlineSegmenter,
    Recogniser,
    Taught,
)
from anticipation_ros.models.segmenter.tracks import TrackReader

_RECOGNISERS: dict[str, Callable[..., Recogniser]] = {
    RecurrentRecogniser.method: RecurrentRecogniser.restore,
    RnnHmm.method: RnnHmm.restore,
}


def restore(stored: Stored, device: str) -> OnlineSegmenter:
    """Only a pretrained backbone runs on `device`. The rest is too small to gain from a GPU."""
    if stored.method not in _RECOGNISERS:
        raise InputError(f"this release knows no segmenter of the method {stored.method!r}")
    config, rate_hz = stored.config, stored.config["rate_hz"]
    taught = None
    if projection := _share(stored, "projection"):
        restore_recogniser = _RECOGNISERS[stored.method]
        taught = Taught(
            Projection.from_weights(projection),
            restore_recogniser(config["recogniser"], _share(stored, "recogniser"), rate_hz),
            Usual(*projection.get("usual", np.zeros(0)).tolist()),
        )
    names = _share(stored, "names")
    return OnlineSegmenter(
        Vocabulary(config["activities"]),
        rate_hz,
        _reader(stored, device),
        taught,
        Names(**names) if names else None,
        Calibration(**config["calibration"]),
    )


def _reader(stored: Stored, device: str) -> Reader:
    source, config = stored.config["source"], stored.config["reader"]
    if source == "features":
        return FeatureReader(config["size"])
    if source == "tracks":
        return TrackReader.restore(config, _share(stored, "reader"))
    from anticipation_ros.models.segmenter.camera import ImageReader  # It imports OpenCV.

    return ImageReader.restore(config, _share(stored, "reader"), device)


def _share(stored: Stored, piece: str) -> dict[str, NDArray[Any]]:
    prefix = f"{piece}."
    return {k.removeprefix(prefix): v for k, v in stored.weights.items() if k.startswith(prefix)}
