"""From the belief to the one activity that is published, without flicker."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from anticipation_ros.core.arrays import Floats
from anticipation_ros.core.evidence import Readout

_LEAST = 1e-5  # However unlikely the belief finds an activity, a network may still speak for it.
_LEAD = 1.02  # Of the published activity over the next.
_BELIEVED = 4.0  # A lead counts this much more where the belief, which knows the order, agrees.


def logits(marginal: Floats, instant: Floats | None, belief_weight: float) -> Floats:
    """Pool the belief and a network, (..., A) each, log-linearly. `unknown` is left out."""
    own = belief_weight * np.log(marginal[..., :-1] + _LEAST)
    return np.asarray(own if instant is None else own + instant[..., :-1])


def pooled(marginal: Floats, instant: Floats | None, readout: Readout) -> Floats:
    values = logits(marginal, instant, readout.belief_weight)
    powers = np.exp(values - values.max())
    return np.concatenate([powers * (marginal[:-1].sum() / powers.sum()), marginal[-1:]])


class Label(NamedTuple):
    """Hysteresis: it changes only when another activity has led for long enough (a CUSUM test)."""

    activity: int
    leads: Floats  # (A,): in probability times seconds
    probabilities: Floats  # (A,), with this activity first

    @classmethod
    def after(
        cls, old: Label | None, said: Floats, marginal: Floats, elapsed_s: float, patience_s: float
    ) -> Label:
        if old:
            gains = (said - said[old.activity]) * (1 + _BELIEVED * marginal)
            leads = np.maximum(old.leads + gains * elapsed_s, 0)
            if leads.max() <= patience_s:
                return cls(old.activity, leads, led_by(old.activity, said))
        activity = int((leads if old else said).argmax())
        return cls(activity, np.zeros(len(said)), led_by(activity, said))


def led_by(activity: int, probabilities: Floats) -> Floats:
    """Level the activities that have caught up with the published one, so that it stays first.

    Otherwise whoever takes the likeliest activity of a message would see the flicker again.
    """
    level = probabilities * _LEAD > probabilities[activity]
    if np.count_nonzero(level) == 1:
        return probabilities
    result = np.where(level, probabilities[level].mean(), probabilities)
    result[activity] *= _LEAD
    return np.asarray(result / result.sum())
