"""The few weighted accounts that stand for the belief in a message."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from anticipation_ros.core.history import Account, Span, joined
from anticipation_ros.core.vocabulary import IDLE, UNKNOWN
from anticipation_ros.pipeline.belief.belief import Belief

ACCOUNTS = 8
_RIVALS = 5  # At most this many accounts are not of the published activity.
_LEAST_SHARE = 0.02
# Spread evenly, and fixed so that pasts hold still.
_QUANTILES = (0.5 + 0.618 * np.arange(ACCOUNTS)) % 1


class Summary(NamedTuple):
    accounts: tuple[Account, ...]  # The first is the heaviest, and ends in the published activity.
    task_probabilities: tuple[float, ...]
    start_s: float  # Of the run that the first account tells.


def summary(belief: Belief, now_s: float) -> Summary:
    """The accounts' weights add up, for each activity under way, to its published probability."""
    model, states = belief.model, belief.states
    rest = model.rest if belief.stated is None else model.idle
    activities = np.append(np.arange(model.over), rest)  # Of the columns.
    factors = (belief.probabilities / np.maximum(belief.marginal, 1e-300))[activities]
    mass = states.mass.transpose(1, 3, 0, 2) * factors[:, None, None]  # (2, C, PHASES, T)
    shares = mass.sum(axis=(2, 3)).ravel()
    published = np.tile(activities == belief.probabilities.argmax(), 2)
    first = int((shares * published).argmax())
    heaviest = (-shares).argsort()[: _RIVALS + 1].tolist()
    rivals = [cell for cell in heaviest if cell != first and shares[cell] >= _LEAST_SHARE][:_RIVALS]
    spare = ACCOUNTS - len(rivals) - 1
    lead = max([0.6 * shares[first], *(1.001 * shares[cell] for cell in rivals)])
    weights = [lead, *[max(0.0, shares[first] - lead) / spare] * spare, *shares[rivals].tolist()]
    lanes, columns = np.divmod([first] * (spare + 1) + rivals, model.over + 1)
    within = mass[lanes, columns].reshape(ACCOUNTS, -1).cumsum(axis=1)
    places = (within > _QUANTILES[:, None] * within[:, -1:]).argmax(axis=1)
    phases, tasks = np.divmod(places, len(model.task_shares))
    pasts = states.pasts[phases, lanes, tasks, columns].tolist()
    if belief.label and belief.shown and not lanes[0]:
        # A state's likeliest past skips short steps that the labels showed.
        pasts[0] = belief.shown

    unknown_s, total = belief.unknown_from_s(now_s), float(sum(weights))
    accounts = []
    for weight, past, activity in zip(weights, pasts, activities[columns].tolist(), strict=True):
        spans = past.spans(model.name(activity), now_s if unknown_s is None else unknown_s)
        if unknown_s is not None:
            known = spans[:-1] if spans[-1][:2] == (IDLE, 0) else spans
            spans = joined((*known, Span(UNKNOWN, now_s - unknown_s)))
        accounts.append(Account(float(weight) / total, spans))
    if belief.frame_s is None:
        accounts = _facts(accounts)
    task_shares = mass.sum(axis=(0, 1, 2))
    named = tuple((task_shares / task_shares.sum()).tolist()) if model.tasks else ()
    return Summary(tuple(accounts), named, pasts[0].start_s)


def _facts(accounts: list[Account]) -> list[Account]:
    """With no frames, pauses are facts too, and accounts differ only in where their run began."""
    merged: dict[tuple[Span, ...], float] = defaultdict(float)
    for weight, spans in accounts:
        merged[tuple(s._replace(certain=s.activity != UNKNOWN) for s in spans)] += weight
    return [Account(weight, spans) for spans, weight in merged.items()]
