"""Calibrates and scores a segmenter inside the belief, on people that neither part has seen."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate

import numpy as np

from anticipation_ros.core.arrays import Floats
from anticipation_ros.core.course import Course
from anticipation_ros.core.history import Account, History
from anticipation_ros.core.metrics.segmentation import (
    Labelled,
    background_among,
    edit_score,
    segmentation_scores,
)
from anticipation_ros.core.recording import Recording, groups_of
from anticipation_ros.models.common.calibration import least_log_loss
from anticipation_ros.models.common.job import Fitted, Options
from anticipation_ros.models.common.progress import progress
from anticipation_ros.models.segmenter.session import NOVELTY_BOUNDS, Calibration, OnlineSegmenter
from anticipation_ros.models.segmenter.training.fit import Draft, Trial
from anticipation_ros.pipeline.belief.belief import Belief
from anticipation_ros.pipeline.belief.readout import Label, logits, pooled
from anticipation_ros.pipeline.belief.transitions import Transitions
from anticipation_ros.pipeline.following import columns_of, follow, history_of, published
from anticipation_ros.training.held_out import Histories, sampled_cuts

_CUTS = 40  # Of each held-out recording.
_FRAMES_TUNED = 12_000
_PATIENCES_S = (0.15, 0.3, 0.6, 1.0)
_EDIT_WORTH = 0.2  # A point of edit score, in points of accuracy.
_PRIOR_FRAMES = 50.0
_NAMES_WHEN_TAUGHT, _CLEAR_GAIN = 0.08, 0.02
# Of held-out frames, so many may be taken for something untaught: in all, and of those named well.
# Likeness tells less in features and tracks, so it may cost less there.
_MOST_ALARMS, _MOST_LOST = 0.05, {"images": 0.015, "features": 0.002, "tracks": 0.002}
_LIKE_IN_IMAGES = 0.42  # Among the hundreds of numbers of an image, this cosine is a match.
_LEAST_SPREAD, _LEAST_GAP = 0.03, 0.15  # Of likenesses, and from their median to the limit.
_ALARM = 5.0  # The log-odds at which the belief takes the way out.
_TOO_GOOD = 0.85


@dataclass(frozen=True)
class FittedSegmenter(Fitted[OnlineSegmenter]):
    # By recording: the belief at some cuts, stamped from its time 0, of parts blind to it.
    held_out: Mapping[str, Sequence[History]]
    # The same at the cuts that the card scores, as the perception node would publish it.
    at_cuts: Histories


def finish_segmenter(
    draft: Draft, course_without: Callable[[Recording], Course], options: Options
) -> FittedSegmenter:
    segmenter, trials, about = draft
    if not trials:
        cause = "one recording leaves nothing to hold out"
        if not (segmenter.taught or (segmenter.names and segmenter.names.examples.any())):
            cause = "record a run, and correct what `segment --out` makes of it"
        return FittedSegmenter(segmenter, {}, f"{about}, and is untested: {cause}.", {}, {})
    courses = {id(course): course for course in (course_without(t.recording) for t in trials)}
    tables = {key: Transitions(course) for key, course in courses.items()}
    models = {t.recording: tables[id(course_without(t.recording))] for t in trials}
    if options.method != "paper":
        order = np.random.default_rng(options.seed).permutation(len(trials)).tolist()
        before = accumulate((len(trials[n].truth) for n in order), initial=0)
        tuned = [trials[n] for n, seen in zip(order, before, strict=False) if seen < _FRAMES_TUNED]
        segmenter = _calibrated(segmenter, tuned, models)
        if not segmenter.names:
            segmenter = replace(segmenter, calibration=_with_novelty(segmenter, trials))

    results, held_out = [], {}
    due_s = sampled_cuts([trial.recording for trial in trials])
    at_cuts: dict[Recording, dict[float, History]] = {recording: {} for recording in due_s}
    for trial in progress(trials, "scoring the segmenter"):
        model, said, histories = models[trial.recording], [], []
        cuts = set(np.linspace(0, len(trial.truth) - 1, _CUTS + 1)[1:].astype(int).tolist())
        times_s = due_s.get(trial.recording, np.zeros(0))
        newest = np.maximum(np.searchsorted(trial.times_s, times_s + 1e-6) - 1, 0)
        for row, belief in enumerate(_beliefs(segmenter, trial, model)):
            said.append(published(belief))
            if row in cuts:
                histories.append(history_of(belief, float(trial.times_s[row])))
            for time_s in times_s[newest == row].tolist():
                history = history_of(belief, float(max(time_s, trial.times_s[row])))
                if path := segmenter.weigh(trial.readings[row]).path:
                    history = replace(history, accounts=(Account(1.0, path),))
                at_cuts[trial.recording][time_s] = history
        truth = _places(segmenter, model)[trial.truth]
        results.append(Labelled.of(np.array(said), truth, segmenter.rate_hz))
        held_out[trial.recording.name] = histories
    scores = segmentation_scores(results, model.vocabulary)
    held = groups_of([trial.recording for trial in trials]).kind
    verdict = _verdict(about, held, scores, segmenter.source == "features", options)
    return FittedSegmenter(segmenter, scores, verdict, held_out, at_cuts)


def _beliefs(segmenter: OnlineSegmenter, trial: Trial, model: Transitions) -> Iterator[Belief]:
    evidence = map(segmenter.weigh, trial.readings)
    return follow(model, segmenter, zip(trial.times_s.tolist(), evidence, strict=True))


def _places(segmenter: OnlineSegmenter, model: Transitions) -> np.ndarray:
    return np.array([model.vocabulary.index(name) for name in segmenter.vocabulary])


def _calibrated(
    segmenter: OnlineSegmenter, trials: Sequence[Trial], models: Mapping[Recording, Transitions]
) -> OnlineSegmenter:
    model, usual = models[trials[0].recording], segmenter.calibration
    whole = replace(segmenter, calibration=usual._replace(network_weight=1.0))
    columns, silent = columns_of(segmenter, model.vocabulary), np.zeros(len(segmenter.vocabulary))
    instants = [whole.weigh(reading).instant for trial in trials for reading in trial.readings]
    network = np.array([silent if row is None else row for row in instants])[:, columns]
    truth = _places(segmenter, model)[np.concatenate([trial.truth for trial in trials])]

    def fitted(start: Calibration, prior: Sequence[float]) -> tuple[float, Calibration, Floats]:
        calibration, bounds = start, ((0.0 if segmenter.names else 0.1, 1.2), (0.1, 1.0))
        for _ in range(2):  # The belief trusts the network as far as the first round found it to.
            trusting = replace(segmenter, calibration=calibration)
            beliefs = (b for t in trials for b in _beliefs(trusting, t, models[t.recording]))
            marginals = np.array([belief.marginal for belief in beliefs])
            pool = partial(_logits, marginals, network)
            weights = least_log_loss(pool, truth, prior, bounds, _PRIOR_FRAMES)
            calibration = start._replace(network_weight=weights[0], belief_weight=weights[1])
        return (
            float(np.mean(pool(np.array(weights)).argmax(axis=1) == truth)),
            calibration,
            marginals,
        )

    taught = Calibration(network_weight=0.5, names_weight=_NAMES_WHEN_TAUGHT)
    fits = [fitted(taught, Calibration()[:2])]
    if (
        segmenter.names
    ):  # Names lead until held-out recordings show that the network clearly should.
        accuracy, calibration, marginals = fitted(usual, usual[:2])
        fits.append((accuracy + _CLEAR_GAIN, calibration, marginals))
    _, calibration, marginals = max(fits, key=lambda fit: fit[0])
    segmenter = replace(segmenter, calibration=calibration)

    weighed = zip(marginals, calibration.network_weight * network, strict=True)
    said = np.array([pooled(*pair, segmenter.readout) for pair in weighed])
    ends = np.cumsum([len(trial.truth) for trial in trials])[:-1]
    background, period_s = background_among(model.vocabulary), 1 / segmenter.rate_hz

    def worth(patience_s: float) -> float:
        scores = []
        for rows, believed, true in zip(
            *(np.split(a, ends) for a in (said, marginals, truth)), strict=True
        ):
            label, labels = None, np.zeros(len(rows), int)
            for place, row in enumerate(rows):
                label = Label.after(label, row, believed[place], period_s, patience_s)
                labels[place] = label.activity
            scores.append(
                np.mean(labels == true) + _EDIT_WORTH * edit_score(labels, true, background)
            )
        return float(np.mean(scores))

    patience_s = max(_PATIENCES_S, key=worth)
    return replace(segmenter, calibration=segmenter.calibration._replace(patience_s=patience_s))


def _logits(marginals: Floats, network: Floats, weights: Floats) -> Floats:
    return logits(marginals, weights[0] * network, weights[1])


def _with_novelty(segmenter: OnlineSegmenter, trials: Sequence[Trial]) -> Calibration:
    """Set the likeness below which a frame is untaught as high as held-out people allow."""
    assert segmenter.taught is not None
    places = np.array(list(map(segmenter.vocabulary.index, segmenter.taught.recogniser.activities)))
    rows = [
        (opinion.likeness, opinion.log_probabilities.argmax(), true)
        for trial in trials
        for (opinion, *_), true in zip(trial.readings, trial.truth, strict=True)
        if opinion
    ]
    if not rows:
        return segmenter.calibration
    likeness, said, truth = map(np.array, zip(*rows, strict=True))
    right, offsets = places[said] == truth, np.zeros(len(places))
    if segmenter.source == "images":  # Activities that vary more between people get more room.
        for activity, count in zip(*np.unique(said[right], return_counts=True), strict=True):
            gap = np.median(likeness[right & (said == activity)]) - np.median(likeness[right])
            offsets[activity] = min(gap, 0) * count / (count + _PRIOR_FRAMES)
    spread = max(_LEAST_SPREAD, float(np.subtract(*np.quantile(likeness, (0.75, 0.25)))) / 4)
    highest = float(np.median(likeness)) - _LEAST_GAP
    highest = min(highest, _LIKE_IN_IMAGES) if segmenter.source == "images" else highest
    for least in np.arange(highest, -1, -spread / 3).tolist():
        steps = np.clip((least - likeness) / spread, *NOVELTY_BOUNDS) / segmenter.rate_hz
        # A CUSUM test stands in for the belief, which would take minutes to try them all.
        odds = accumulate(steps.tolist(), lambda total, step: min(max(total + step, 0), 2 * _ALARM))
        alarms = np.fromiter(odds, float) > _ALARM
        if (
            alarms.mean() <= _MOST_ALARMS
            and (alarms * right).mean() <= _MOST_LOST[segmenter.source]
        ):
            break
    return segmenter.calibration._replace(
        least_likeness=least, likeness_spread=spread, likeness_offsets=tuple(offsets.tolist())
    )


def _verdict(
    about: str, held: str, scores: Mapping[str, float], features: bool, options: Options
) -> str:
    accuracy, baseline = scores["accuracy"], scores["commonest_accuracy"]
    verdict = (
        f"{about}, and is right on {accuracy:.0%} of the frames of held-out {held}, "
        f"where the commonest activity is right on {baseline:.0%}."
    )
    if features and options.fitted_features:
        verdict += " That is with noise added, since the features were fitted to these recordings."
    elif features and accuracy > _TOO_GOOD:
        verdict += (
            " Was the features' network trained on these recordings? "
            "If so, new people will do far worse: train again with --fitted-features."
        )
    if accuracy < max(0.5, baseline + 0.1):
        verdict += " Do not rely on it: record more, or label what the frames can tell apart."
    return verdict
