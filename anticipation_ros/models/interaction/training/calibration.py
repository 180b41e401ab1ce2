"""Calibrates and scores the live interaction model on what its members did not see."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from anticipation_ros.core.arrays import Bools, Floats, Ints
from anticipation_ros.core.metrics.anticipation import calibration_error, reliability
from anticipation_ros.core.metrics.interaction import confusion, macro_f1
from anticipation_ros.models.common.calibration import least_log_loss
from anticipation_ros.models.interaction.beliefs import Calibration, Logits
from anticipation_ros.models.interaction.foresight import Foresight
from anticipation_ros.models.interaction.reader import Reader
from anticipation_ros.models.interaction.svrnn import Svrnn
from anticipation_ros.models.interaction.training.batches import to_batch, whole_clips
from anticipation_ros.models.interaction.training.examples import Example
from anticipation_ros.models.interaction.training.network import predict

_PHASES = 3
_SHARPNESSES = np.geomspace(0.25, 2, 7)
_PRIOR_ROWS, _PRIOR_BEND = 100, 10.0


class Truths(NamedTuple):
    """Labels for the rows of Logits, field by field, and one more. -1: none."""

    detected: Ints
    anticipated: Ints
    objects_detected: Ints
    objects_anticipated: Ints
    soon: Ints
    handled_soon: Ints  # Of objects that are handled now, too.


class HeldOut(NamedTuple):
    logits: Logits  # Of one member: (rows, classes).
    truths: Truths
    later: Floats  # (rows, horizons, classes): the logits of `Entity.later`.
    later_truths: Ints  # (rows, horizons)

    @classmethod
    def joined(cls, parts: Sequence[HeldOut]) -> HeldOut:
        fields = list(zip(*parts, strict=True))
        logits, truths = (map(np.concatenate, zip(*f, strict=True)) for f in fields[:2])
        return cls(Logits(*logits), Truths(*truths), *map(np.concatenate, fields[2:]))


def hold_out(network: Svrnn, examples: Sequence[Example], reader: Reader) -> HeldOut:
    parts = []
    for clip in (clip for e in examples for clip in whole_clips(e, reader, _PHASES)):
        batch = to_batch(clip, reader)
        logits, traces = predict(network, batch)
        contexts = traces[0].contexts[1:][batch.present[0]]
        shape = len(contexts), network.architecture.horizons, network.architecture.classes[0]
        later = network.entities[0].later(contexts).numpy() if shape[1] else np.zeros(0)
        human, objects = batch.labels
        truths = human[:-1], human[1:], objects[:-1], objects[1:], batch.soon, clip.handled_soon
        masks = 2 * [batch.present[0]] + 4 * [batch.present[1]]
        parts.append(
            HeldOut(
                Logits(*(part[mask] for part, mask in zip(logits, masks, strict=False))),
                Truths(*(np.asarray(t)[mask] for t, mask in zip(truths, masks, strict=True))),
                later.reshape(shape),
                batch.later[batch.present[0]],
            )
        )
    return HeldOut.joined(parts)


def calibrate(held: HeldOut, handling: Bools) -> Calibration:
    """Scale and shift each kind of logits for the least log loss."""
    soon = np.column_stack([np.zeros_like(held.logits.soon), held.logits.soon])
    person = np.zeros(held.logits.detected.shape[1], bool)
    shifted = person, person, handling, handling, np.array([False, True])
    fits = map(_scale_and_shift, (*held.logits[:-1], soon), held.truths, shifted)
    return Calibration(*np.array(list(fits), np.float32).T)


def fit_foresight(held: HeldOut) -> Foresight:
    """At each horizon, trust the logits as far as gives the least Brier score."""
    classes, fits = held.later.shape[-1], []
    now = held.truths.detected
    overall = (np.bincount(now[now >= 0], minlength=classes) + 1) / ((now >= 0).sum() + classes)
    for logits, truth in zip(held.later.swapaxes(0, 1), held.later_truths.T, strict=True):
        logits, truth = logits[truth >= 0], np.eye(classes)[truth[truth >= 0]]
        usual = (truth.sum(axis=0) + _PRIOR_ROWS * overall) / (len(truth) + _PRIOR_ROWS)
        claims = softmax(_SHARPNESSES[:, None, None] * logits, axis=-1) - usual
        # The score is a parabola in the trust. Few rows keep its least point near no trust.
        slope = (claims * (truth - usual)).sum(axis=(1, 2))
        bend = np.square(claims).sum(axis=(1, 2)) + _PRIOR_BEND
        trust = np.clip(slope / bend, 0, 1)
        best = np.argmax(trust * (2 * slope - trust * bend))
        fits.append((_SHARPNESSES[best], trust[best], usual))
    return Foresight(*(np.array(field, np.float32) for field in zip(*fits, strict=True)))


def score(held: HeldOut, calibration: Calibration, handling: Bools) -> dict[str, float]:
    """F1 in percent and Brier scores, each beside that of a simple rule."""
    beliefs = calibration.apply(Logits(*(part[None] for part in held.logits)), handling)
    truths, now = held.truths, beliefs.detected.argmax(axis=-1)

    def f1(truth: Ints, predicted: Ints, beside: Floats) -> float:
        return 100 * macro_f1(confusion(truth, predicted, beside.shape[-1]))

    commonest = np.bincount(truths.detected[truths.detected >= 0], minlength=1).argmax()
    people, things = beliefs.detected, beliefs.objects_detected
    scores = {
        "sub_activity_f1": f1(truths.detected, now, people),
        "sub_activity_f1_commonest": f1(truths.detected, np.full_like(now, commonest), people),
        "sub_activity_ahead_f1": f1(truths.anticipated, beliefs.anticipated.argmax(-1), people),
        "sub_activity_ahead_f1_hold": f1(truths.anticipated, now, people),
    }
    if (truths.objects_detected >= 0).any():
        ahead = beliefs.objects_anticipated.argmax(axis=-1)
        scores["affordance_f1"] = f1(truths.objects_detected, things.argmax(axis=-1), things)
        scores["affordance_ahead_f1"] = f1(truths.objects_anticipated, ahead, things)
    if (known := truths.handled_soon >= 0).any():
        claims, truth = beliefs.handled_soon[known], truths.handled_soon[known]
        scores["handled_soon_brier"] = float(np.square(claims - truth).mean())
        scores["handled_soon_brier_base_rate"] = float(truth.var())
        scores["handled_soon_calibration_error"] = calibration_error(reliability(claims, truth > 0))
    return scores


def _scale_and_shift(logits: Floats, truth: Ints, shifted: Bools) -> tuple[float, float]:
    logits, truth = logits[truth >= 0].astype(float), truth[truth >= 0]
    log_factor, offset = least_log_loss(
        lambda p: logits * math.exp(p[0]) + p[1] * shifted, truth, (0.0, 0.0), [(-3, 1), (-5, 5)], 5
    )
    return math.exp(log_factor), offset
