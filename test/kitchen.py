"""Simulated input for tests, laid on any stretch of time."""

from dataclasses import replace
from functools import cache

from anticipation_ros.core.clock import to_ns, to_s
from anticipation_ros.core.observations import Features
from anticipation_ros.core.scene import Human, Objects
from anticipation_ros.simulation import kitchen

FEATURE_SIZE = 16
ORIGIN_NS = kitchen.ORIGIN_NS
SENSED = (Features, Human, Objects)


def at(seconds):
    return ORIGIN_NS + to_ns(seconds)


def seconds_of(stamp_ns):
    return to_s(stamp_ns - ORIGIN_NS)


@cache
def run(seed=0):
    return kitchen.simulate(seed, tracks_hz=30, feature_size=FEATURE_SIZE)


@cache
def _inputs(seed):
    return list(kitchen.inputs(run(seed)))


def stretch(start_s, end_s, kinds=SENSED, *, seed=0, shift_s=0.0):
    """What the sensors send between two times of a run, with `shift_s` added to the stamps."""
    return [
        replace(value, stamp_ns=value.stamp_ns + to_ns(shift_s))
        for value in _inputs(seed)
        if isinstance(value, kinds) and at(start_s) <= value.stamp_ns < at(end_s)
    ]


def nobody(value):
    """The same input with the person gone."""
    return replace(value, confidence=value.confidence * 0) if isinstance(value, Human) else value
