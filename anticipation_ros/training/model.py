"""Trains every part of a model that the recordings support."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from anticipation_ros.core.errors import InputError, UnreadableError
from anticipation_ros.core.history import History
from anticipation_ros.core.marks import marks
from anticipation_ros.core.parts import Part
from anticipation_ros.core.recording import Recording
from anticipation_ros.io import frame_cache
from anticipation_ros.io.model_folder import MANIFEST, PARTS, Entry, ModelFolder
from anticipation_ros.models.common.devices import resolve_device
from anticipation_ros.models.common.job import Fitted, Options


class Origin(NamedTuple):
    """What a model's cards say of its making. Models get shared, so it names no folder."""

    data: str
    terms: str
    command: str


class Trained(NamedTuple):
    part: str
    entry: Entry


class LeftOut(NamedTuple):
    part: str
    reason: str


def train_parts(
    recordings: Sequence[Recording], options: Options, origin: Origin, only: Collection[str] = ()
) -> Iterator[Trained | LeftOut]:
    """Yield each part's outcome as soon as it is known.

    A part that the data cannot support is left out, unless it was asked for: by `only`, or by an
    option that concerns it alone. A damaged recording is always an error.
    """
    resolve_device(options.device, gains_from_gpu=False)
    demanded = {*only, *(["segmenter"] if options.source or options.backbone else [])}
    recogniser = None
    for part in PARTS:  # The segmenter is first: the forecaster learns from its mistakes.
        if only and part not in only:
            continue
        try:
            usable = _usable(part, recordings)
            fitted = _fit(part, usable, options, recogniser)
        except UnreadableError:
            raise
        except InputError as error:
            if part in demanded:
                raise InputError(f"the {part} part cannot be trained: {error}") from None
            yield LeftOut(part, str(error))
            continue
        recogniser = getattr(fitted, "held_out", recogniser)
        yield Trained(part, Entry(fitted.part.store(), _card(fitted, usable, options, origin)))


def beside_kept(
    path: Path, entries: Mapping[str, Entry], endings: Mapping[str, float]
) -> tuple[dict[str, Entry], Mapping[str, float]]:
    """Return new parts together with the other parts of the model at `path`, and the endings."""
    if not (path / MANIFEST).is_file():
        return dict(entries), endings
    old = ModelFolder.open(path)
    kept = {part: old.entry(part) for part in old.parts if part not in entries}
    # Endings belong to the forecaster's data, and data with no activities teaches none.
    if "forecaster" in kept or not entries.keys() & {"forecaster", "segmenter"}:
        endings = old.endings
    return {**kept, **entries}, endings


def _usable(part: str, recordings: Sequence[Recording]) -> list[Recording]:
    if part == "interaction":
        labelled = [r for r in recordings if r.sub_activities or r.affordances]
        # Recordings of tracks alone still teach it, as unlabelled steps.
        tracked = [r for r in recordings if r.scenes]
        if not tracked:
            raise InputError("no recording has tracks of a person")
        if not any(r.scenes for r in labelled):
            raise InputError("no recording with tracks has sub-activity labels")
        return tracked
    usable = [r for r in recordings if r.activities]
    if not usable:
        raise InputError("no recording has activity labels")
    if part == "segmenter":
        usable = [r for r in usable if r.features or r.images or r.scenes]
        if not usable:
            raise InputError("no labelled recording has images, features or tracks")
    return usable


def _fit(
    part: str,
    recordings: Sequence[Recording],
    options: Options,
    recogniser: Mapping[str, Sequence[History]] | None,
) -> Fitted[Part]:
    # Each trainer is imported only when it is needed, since it brings in torch.
    if part == "segmenter":
        from anticipation_ros.models.segmenter.training.fit import fit_segmenter

        fitted = fit_segmenter(recordings, replace(options, cache=frame_cache.on_disk))
        frame_cache.trim()
        return fitted
    if part == "interaction":
        from anticipation_ros.models.interaction.training.fit import fit_interaction

        return fit_interaction(recordings, options)
    from anticipation_ros.models.forecaster.training.fit import fit_forecaster

    return fit_forecaster(recordings, options, recogniser)


def _card(
    fitted: Fitted[Part], recordings: Sequence[Recording], options: Options, origin: Origin
) -> dict[str, Any]:
    return {
        **origin._asdict(),
        "recordings": len(recordings),
        "people": len({r.person for r in recordings if r.person}),
        "minutes": round(sum(r.duration_s for r in recordings) / 60, 1),
        "seed": options.seed,
        "scores": {name: round(float(score), 4) for name, score in fitted.scores.items()},
        "verdict": fitted.verdict,
        "marks": " ".join(sorted(marks(recordings))),  # By which `evaluate` knows them again.
    }
