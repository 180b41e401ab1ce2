"""A model is a folder: `model.json`, and one safetensors file for each part."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy

from anticipation_ros.core.course import Course
from anticipation_ros.core.errors import InputError
from anticipation_ros.core.markov import MarkovChain
from anticipation_ros.core.parts import Forecaster, InteractionModel, Segmenter, Stored
from anticipation_ros.io.atomic import check_free, staged
from anticipation_ros.io.migrations import chain_of_endings, from_format_1
from anticipation_ros.models.common.devices import resolve_device

FORMAT_VERSION = 2
MANIFEST = "model.json"
SHIPPED = Path(__file__).resolve().parents[1] / "shipped"
# The shipped model, but with this segmenter, which recognises its steps by name.
KITCHEN = SHIPPED.with_name("shipped_kitchen")
_NAMED = {None: SHIPPED, "": SHIPPED, "shipped": SHIPPED, "kitchen": KITCHEN}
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
        """Open a folder, or `shipped` or `kitchen` by name. No path means `shipped`."""
        path = _NAMED.get(path) or Path(str(path)).expanduser()  # type: ignore[arg-type]
        file = path / MANIFEST
        if not file.is_file():
            cause = f"it holds no {MANIFEST}" if path.is_dir() else "there is no such folder"
            raise InputError(f"{path} is no model: {cause}")
        content = file.read_bytes()
        try:
            manifest = json.loads(content)
            if (version := manifest["format_version"]) not in (1, FORMAT_VERSION):
                raise InputError(
                    f"{file} has format version {version}, "
                    f"and this release reads versions 1 to {FORMAT_VERSION}"
                )
            intact = manifest.pop("sha256") == _digest(manifest)
        except InputError:
            raise
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{file} is damaged: it is not a model's JSON ({error})") from None
        if not intact:
            raise InputError(f"{file} is damaged: it has been changed since it was written")
        if path.resolve() == KITCHEN:
            shipped = cls.open().manifest
            manifest = {**shipped, "parts": {**shipped["parts"], **manifest["parts"]}}
        return cls(path, manifest, _digest(manifest)[:16])

    @property
    def parts(self) -> tuple[str, ...]:
        return tuple(self.manifest["parts"])

    @property
    def chain(self) -> MarkovChain | None:
        """The baseline. A model of format 1, or one that knows no activity, has none."""
        fields = self.manifest.get("chain")
        return MarkovChain(**fields) if fields else None

    def course(self, forecaster: Forecaster | None) -> Course | None:
        """The order and lengths that the belief moves under, given the model's own forecaster."""
        parts = self.manifest["parts"]
        if not (about := parts.get("forecaster") or parts.get("segmenter")):
            return None
        endings = self.manifest.get("endings", {})
        return (
            (forecaster and forecaster.course())
            or self.chain
            or chain_of_endings(about["config"]["activities"], endings)
        )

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
        folder = SHIPPED if part != "segmenter" and self.path.resolve() == KITCHEN else self.path
        about, file = self.manifest["parts"][part], folder / f"{part}.safetensors"
        if not file.is_file():
            raise InputError(f"the model {self.path} is damaged: {file.name} is missing")
        content = file.read_bytes()
        if hashlib.sha256(content).hexdigest() != about["sha256"]:
            raise InputError(f"{file} is damaged: its checksum is not the one in {MANIFEST}")
        weights = safetensors.numpy.load(content)
        stored = Stored(about["method"], about["config"], weights)
        if self.manifest["format_version"] == 1:
            stored = from_format_1(part, stored)
        return Entry(stored, about["card"])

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
    path: Path, entries: Mapping[str, Entry], chain: MarkovChain | None, *, replace: bool = False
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
        manifest = {
            "format_version": FORMAT_VERSION,
            "parts": parts,
            "chain": chain and asdict(chain),
        }
        # Through JSON and back, so that the digest is of what a reader gets; NaN becomes null.
        manifest = json.loads(json.dumps(manifest), parse_constant=lambda _: None)
        text = json.dumps({**manifest, "sha256": _digest(manifest)}, indent=1, ensure_ascii=False)
        (draft / MANIFEST).write_text(text + "\n", encoding="utf-8")
    return ModelFolder.open(path)


def _digest(manifest: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps(manifest, sort_keys=True).encode()).hexdigest()
