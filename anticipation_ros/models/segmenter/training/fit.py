"""Trains the segmenter, and reads held-out recordings with copies that have not seen them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from anticipation_ros.core.arrays import Floats, Ints
from anticipation_ros.core.clock import NS_PER_S
from anticipation_ros.core.errors import InputError
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.vocabulary import Vocabulary
from anticipation_ros.models.common.devices import resolve_device
from anticipation_ros.models.common.job import Options
from anticipation_ros.models.segmenter.image_text import SIGLIP
from anticipation_ros.models.segmenter.names import Names, NamesSession
from anticipation_ros.models.segmenter.session import (
    Calibration,
    OnlineSegmenter,
    Reading,
    Recogniser,
    Taught,
)
from anticipation_ros.models.segmenter.training.default import fit_default
from anticipation_ros.models.segmenter.training.descriptors import (
    MOST_RATE_HZ,
    choose_rate_hz,
    choose_reader,
    choose_source,
)
from anticipation_ros.models.segmenter.training.examples import Example, prepare
from anticipation_ros.models.segmenter.training.names import fit_names, with_examples
from anticipation_ros.models.segmenter.training.paper import fit_paper

_BY_NAME = Calibration(network_weight=0.0, belief_weight=1.0)
_AS_DECODED = Calibration(belief_weight=0.0, patience_s=0.0)


class Trial(NamedTuple):
    """A held-out recording's labelled frames."""

    recording: Recording
    times_s: Floats
    readings: list[Reading]
    truth: Ints  # Places in the segmenter's vocabulary.


class Draft(NamedTuple):
    """A segmenter that is yet to be calibrated, on its trials."""

    segmenter: OnlineSegmenter
    trials: list[Trial]
    about: str


def draft_segmenter(recordings: Sequence[Recording], options: Options) -> Draft:
    labelled = [recording for recording in recordings if recording.activities]
    source = choose_source(labelled, options)
    recorded = [recording for recording in labelled if recording.stream(source)]
    reader = choose_reader(labelled, source, options)
    image_text = getattr(reader, "image_text", None) if options.method != "paper" else None
    if not (recorded or image_text):
        raise InputError(f"no labelled recording has images, and only {SIGLIP} needs none")
    known = labelled if image_text else recorded
    vocabulary = Vocabulary(sorted({s.activity for r in known for s in r.activities}))
    rate_hz = choose_rate_hz(recorded, source) if recorded else MOST_RATE_HZ
    descriptions = {name: text for r in labelled for name, text in r.descriptions.items()}
    names = image_text and fit_names(image_text, vocabulary, descriptions, options.cache)
    about = f"It reads {source} at {rate_hz:.3g} Hz" + " and knows the steps' names" * bool(names)
    if not recorded:
        if not (names and names.steps.any()):
            raise InputError("fewer than two steps have words for a name: add a description column")
        return Draft(OnlineSegmenter(vocabulary, rate_hz, reader, None, names, _BY_NAME), [], about)

    data = prepare(recorded, reader, rate_hz, options)
    if left_out := len(known) - len(data.examples):
        about += f" ({left_out} of {len(known)} recordings have no frames under their labels)"
    places = np.array([vocabulary.index(name) for name in data.activities])

    def named(examples: Sequence[Example]) -> Names | None:
        return names and with_examples(names, [(e.embeddings, places[e.labels]) for e in examples])

    if names and not data.folds:  # Nothing could show how far to trust a network of one recording.
        segmenter = OnlineSegmenter(
            vocabulary, rate_hz, reader, None, named(data.examples), _BY_NAME
        )
        return Draft(segmenter, [], about)
    device = resolve_device(options.device, gains_from_gpu=False)
    if options.method == "paper":
        outcome, calibration = fit_paper(data, rate_hz, options.seed, device), _AS_DECODED
    else:
        outcome = fit_default(data, source, rate_hz, options, device)
        calibration = _BY_NAME if names else Calibration()
    trials = []
    for (blind, held), (kept, _) in zip(outcome.held_out, data.folds, strict=False):
        theirs = named(kept)
        trials += [_trial(example, blind, theirs, places, rate_hz) for example in held]
    taught = Taught(data.projection, outcome.recogniser, data.usual)
    segmenter = OnlineSegmenter(
        vocabulary, rate_hz, reader, taught, named(data.examples), calibration
    )
    return Draft(segmenter, trials, about)


def _trial(
    example: Example, recogniser: Recogniser, names: Names | None, places: Ints, rate_hz: float
) -> Trial:
    times_s = example.stamps_ns / NS_PER_S
    decoder, by_name, readings = recogniser.start(), names and NamesSession(names), []
    steps_s = np.diff(times_s, prepend=times_s[0] - 1 / rate_hz).tolist()
    for row, (time_s, elapsed_s) in enumerate(zip(times_s.tolist(), steps_s, strict=True)):
        opinion = (
            decoder.step(example.inputs[row], time_s, elapsed_s) if example.usual[row] else None
        )
        scores = by_name.scores(example.embeddings[row], elapsed_s) if by_name else None
        readings.append(Reading(opinion, scores, blind=not (opinion or by_name)))
    return Trial(example.recording, times_s, readings, places[example.labels])
