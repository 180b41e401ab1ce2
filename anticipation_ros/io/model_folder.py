"""A model is a folder: `model.json`, and one safetensors file for each part."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy

from anticipation_ros.core.errors import InputError
from anticipation_ros.core.parts import Forecaster, InteractionModel, Segmenter, Stored
from anticipation_ros.io.atomic import check_free, staged
from anticipation_ros.models.common.devices import resolve_device

FORMAT_VERSION = 1
MANIFEST = "model.json"
SHIPPED = Path(__file__).resolve().parents[1] / "shipped"
PARTS = ("segmenter", "interaction", "forecaster")


class Entry(NamedTuple):
    stored: Stored
    card: Mapping[str, Any]  # The training data, its terms, the command and the held-out scores.


@dataclass(frozen=True)
class ModelFolder:
    """An opened folder. Each part is read when it is asked for, and is None if there is none."""

    path: Path
    manifest: Mapping[str, Any]
    hash: str

    @classmethod
    def open(cls, path: str | Path | None = None) -> ModelFolder:
        """Open a folder; with no path, an empty one or the word `shipped`, the shipped models."""
        path = SHIPPED if path in (None, "", "shipped") else Path(str(path)).expanduser()
        file = path / MANIFEST
        if not file.is_file():
            cause = f"it holds no {MANIFEST}" if path.is_dir() else "there is no such folder"
            raise InputError(f"{path} is no model: {cause}")
        content = file.read_bytes()
        try:
            manifest = json.loads(content)
            if (version := manifest["format_version"]) != FORMAT_VERSION:
                raise InputError(
                    f"{file} has format version {version}, "
                    f"and this release reads version {FORMAT_VERSION}"
                )
            intact = manifest.pop("sha256") == (digest := _digest(manifest))
        except InputError:
            raise
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{file} is damaged: it is not a model's JSON ({error})") from None
        if not intact:
            raise InputError(f"{file} is damaged: it has been changed since it was written")
        return cls(path, manifest, digest[:16])

    @property
    def parts(self) -> tuple[str, ...]:
        return tuple(self.manifest["parts"])

    @property
    def endings(self) -> dict[str, float]:
        """See `core.endings`."""
        return dict(self.manifest["endings"])

    def segmenter(self, device: str = "auto") -> Segmenter | None:
        from anticipation_ros.models.segmenter.restore import restore

        return self._restore("segmenter", restore, device)

    def interaction(self, device: str = "auto") -> InteractionModel | None:
        from anticipation_ros.models.interaction.restore import restore

        return self._restore("interaction", restore, device)

    def forecaster(self, device: str = "auto") -> Forecaster | None:
        from anticipation_ros.models.forecaster.restore import restore

        return self._restore("forecaster", restore, device)

    def entry(self, part: str) -> Entry:
        about, file = self.manifest["parts"][part], self.path / f"{part}.safetensors"
        if not file.is_file():
            raise InputError(f"the model {self.path} is damaged: {file.name} is missing")
        content = file.read_bytes()
        if hashlib.sha256(content).hexdigest() != about["sha256"]:
            raise InputError(f"{file} is damaged: its checksum is not the one in {MANIFEST}")
        weights = safetensors.numpy.load(content)
        return Entry(Stored(about["method"], about["config"], weights), about["card"])

    def _restore[P](self, part: str, restore: Callable[[Stored, str], P], device: str) -> P | None:
        # An absent GPU is named even with no such part.
        resolve_device(device, gains_from_gpu=False)
        return restore(self.entry(part).stored, device) if part in self.parts else None


def check_destination(path: Path, *, replace: bool) -> None:
    """Refuse to overwrite a model unasked, and to overwrite anything that is not a model at all."""
    ours = {MANIFEST, *(f"{part}.safetensors" for part in PARTS)}
    if path.is_file():
        raise InputError(f"{path} is a file, and a model is a folder: choose another path")
    if others := sorted(file.name for file in path.glob("*") if file.name not in ours):
        raise InputError(
            f"{path} holds {others[0]}, which is no part of a model: choose another path"
        )
    check_free(path, replace=replace)


def save_model(
    path: Path, entries: Mapping[str, Entry], endings: Mapping[str, float], *, replace: bool = False
) -> ModelFolder:
    check_destination(path, replace=replace)
    with staged(path, replace=replace) as draft:
        draft.mkdir()
        parts = {}
        for part, (stored, card) in sorted(entries.items()):
            # safetensors writes an array's memory as it lies, whatever its strides.
            content = safetensors.numpy.save(
                {name: np.asarray(array, order="C") for name, array in stored.weights.items()}
            )
            (draft / f"{part}.safetensors").write_bytes(content)
            digest = hashlib.sha256(content).hexdigest()
            parts[part] = {
                "method": stored.method,
                "card": card,
                "config": stored.config,
                "sha256": digest,
            }
        manifest = {"format_version": FORMAT_VERSION, "endings": dict(endings), "parts": parts}
        # Through JSON and back, so that the digest is of what a reader gets; NaN becomes null.
        manifest = json.loads(json.dumps(manifest), parse_constant=lambda _: None)
        text = json.dumps({**manifest, "sha256": _digest(manifest)}, indent=1, ensure_ascii=False)
        (draft / MANIFEST).write_text(text + "\n", encoding="utf-8")
    return ModelFolder.open(path)


def _digest(manifest: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps(manifest, sort_keys=True).encode()).hexdigest()
