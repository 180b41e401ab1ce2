"""Trains every part of a model that the recordings support."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from anticipation_ros.core.errors import InputError, UnreadableError
from anticipation_ros.core.markov import MarkovChain
from anticipation_ros.core.marks import marks
from anticipation_ros.core.parts import Part
from anticipation_ros.core.recording import Recording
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
    # Imported only now, since it brings in torch.
    from anticipation_ros.training.activities import ActivityTrainer
    from anticipation_ros.training.interaction import train_interaction

    activities, outlooks = ActivityTrainer(recordings, options), None
    for part in PARTS:  # The segmenter is first: the forecaster learns from its mistakes.
        if only and part not in only:
            continue
        together = {}
        try:
            usable = _usable(part, recordings, options)
            fitted: Fitted[Part]
            if part == "interaction":
                fitted = interaction = train_interaction(usable, options)
                outlooks = interaction.held_out
            elif part == "segmenter":
                fitted = activities.segmenter()
            else:
                fitted = forecaster = activities.forecaster(outlooks)
                together = activities.together(forecaster)
        except UnreadableError:
            raise
        except InputError as error:
            if part in demanded:
                raise InputError(f"the {part} part cannot be trained: {error}") from None
            yield LeftOut(part, str(error))
            continue
        card = _card(fitted, usable, options, origin) | together
        yield Trained(part, Entry(fitted.part.store(), card))


def beside_kept(
    path: Path, entries: Mapping[str, Entry], chain: MarkovChain | None
) -> tuple[dict[str, Entry], MarkovChain | None]:
    """Return new parts together with the other parts of the model at `path`, and the chain."""
    if not (path / MANIFEST).is_file():
        return dict(entries), chain
    old = ModelFolder.open(path)
    kept = {part: old.entry(part) for part in old.parts if part not in entries}
    if "segmenter" in entries and "forecaster" in kept:  # They were not scored together.
        stored, card = kept["forecaster"]
        own = {key: value for key, value in card.items() if not key.startswith("held_out")}
        kept["forecaster"] = Entry(stored, own)
    # The chain belongs to the forecaster's data, and data with no activities teaches none.
    if "forecaster" in kept or not entries.keys() & {"forecaster", "segmenter"}:
        chain = old.chain
    return {**kept, **entries}, chain


def _usable(part: str, recordings: Sequence[Recording], options: Options) -> list[Recording]:
    if part == "interaction":
        # Recordings of tracks alone still teach it, as unlabelled steps.
        tracked = [r for r in recordings if r.scenes]
        if not tracked:
            raise InputError("no recording has tracks of a person")
        return tracked
    usable = [r for r in recordings if r.activities]
    if not usable:
        raise InputError("no recording has activity labels")
    if part == "segmenter" and not (options.source == "images" or options.backbone):
        usable = [r for r in usable if r.features or r.images or r.scenes]
        if not usable:
            raise InputError(
                "no labelled recording has images, features or tracks "
                "(`--source images` recognises the steps by their names)"
            )
    return usable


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
