"""Trains the segmenter, and scores it on people that it has not seen."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from anticipation_ros.core.history import History
from anticipation_ros.core.metrics.segmentation import Labelled, segmentation_scores
from anticipation_ros.core.recording import Recording, groups_of
from anticipation_ros.core.vocabulary import Vocabulary
from anticipation_ros.models.common.devices import resolve_device
from anticipation_ros.models.common.job import Fitted, Options
from anticipation_ros.models.common.progress import progress
from anticipation_ros.models.segmenter.session import OnlineSegmenter
from anticipation_ros.models.segmenter.training.default import Trial, fit_default
from anticipation_ros.models.segmenter.training.descriptors import (
    choose_rate_hz,
    choose_reader,
    choose_source,
)
from anticipation_ros.models.segmenter.training.examples import prepare
from anticipation_ros.models.segmenter.training.paper import fit_paper

_CUTS = 40  # Of each held-out recording.


@dataclass(frozen=True)
class FittedSegmenter(Fitted[OnlineSegmenter]):
    # By recording: the accounts at some cuts, stamped from its time 0, of a segmenter blind to it.
    held_out: Mapping[str, Sequence[History]]


def fit_segmenter(recordings: Sequence[Recording], options: Options) -> FittedSegmenter:
    labelled = [recording for recording in recordings if recording.activities]
    source = choose_source(labelled, options)
    usable = [recording for recording in labelled if recording.stream(source)]
    vocabulary = Vocabulary(sorted({s.activity for r in usable for s in r.activities}))
    device = resolve_device(options.device, gains_from_gpu=False)
    rate_hz = choose_rate_hz(usable, source)
    reader = choose_reader(usable, source, options)
    training_set = prepare(usable, reader, rate_hz, options)
    if options.method == "paper":
        outcome = fit_paper(training_set, rate_hz, options.seed, device)
    else:
        outcome = fit_default(training_set, source, rate_hz, options.seed, device)
    segmenter = OnlineSegmenter(
        vocabulary, rate_hz, reader, training_set.projection, outcome.recogniser
    )

    about = f"It reads {source} at {rate_hz:.3g} Hz"
    if left_out := len(labelled) - len(training_set.examples):
        about += f" ({left_out} of {len(labelled)} recordings have none under their labels)"
    if not outcome.trials:
        verdict = f"{about}, and is untested: one recording leaves nothing to hold out."
        return FittedSegmenter(segmenter, {}, verdict, {})
    results, held_out = [], {}
    for trial in progress(outcome.trials, "scoring the segmenter"):
        result, held_out[trial.example.recording.name] = _play(segmenter, trial)
        results.append(result)
    scores = segmentation_scores(results, vocabulary)
    held = groups_of([trial.example.recording for trial in outcome.trials]).kind
    return FittedSegmenter(
        segmenter, scores, _verdict(about, held, scores, outcome.augmented), held_out
    )


def _play(segmenter: OnlineSegmenter, trial: Trial) -> tuple[Labelled, list[History]]:
    example, vocabulary = trial.example, segmenter.vocabulary
    session = replace(segmenter, recogniser=trial.recogniser).start()
    cuts = set(np.linspace(0, len(example.labels) - 1, _CUTS + 1)[1:].astype(int).tolist())
    said, histories = [], []
    for index, stamp_ns in enumerate(example.stamps_ns.tolist()):
        said.append(session.step(stamp_ns, example.inputs[index] if example.usual[index] else None))
        if index in cuts:
            histories.append(History(session.accounts(), stamp_ns=stamp_ns))
    columns = np.array([vocabulary.index(name) for name in trial.recogniser.activities])
    return Labelled.of(said, vocabulary, columns[example.labels], segmenter.rate_hz), histories


def _verdict(about: str, held: str, scores: Mapping[str, float], augmented: bool) -> str:
    accuracy, baseline = scores["accuracy"], scores["commonest_accuracy"]
    verdict = (
        f"{about}, and is right on {accuracy:.0%} of the frames of held-out {held}, "
        f"where the commonest activity is right on {baseline:.0%}"
    )
    if augmented:
        verdict += ". That is with noise added, as the features may have learnt these recordings"
    if accuracy < max(0.5, baseline + 0.1):
        verdict += ". Do not rely on it: record more, or label what the frames can tell apart"
    return verdict + "."
