"""The default forecaster."""

from __future__ import annotations

import numpy as np

from anticipation_ros.core.forecast import Forecast
from anticipation_ros.core.history import Account, History
from anticipation_ros.core.parts import Stored
from anticipation_ros.core.settings import Sampling
from anticipation_ros.core.vocabulary import Vocabulary
from anticipation_ros.forecasting.draws import pick, uniforms
from anticipation_ros.forecasting.past import Pasts
from anticipation_ros.forecasting.process import Process
from anticipation_ros.forecasting.rollouts import Digest, Rollouts


class DefaultForecaster:
    def __init__(self, vocabulary: Vocabulary, process: Process) -> None:
        self.vocabulary, self.process = vocabulary, process

    def store(self) -> Stored:
        return Stored("default", {"activities": self.vocabulary.own}, dict(self.process.weights))

    def forecast(self, history: History, sampling: Sampling, seed: int) -> Forecast:
        count, process, norms = len(self.vocabulary), self.process, self.process.norms
        sampling.check_grid(count)
        accounts = history.accounts or (Account(1.0, ()),)
        ids = [
            np.array([self.vocabulary.index(s.activity) for s in a.spans], int) for a in accounts
        ]
        lengths = [np.array([s.duration_s for s in a.spans]) for a in accounts]
        rollouts = np.arange(sampling.rollouts)
        of = np.searchsorted(
            np.cumsum([a.weight for a in accounts]), (rollouts + 0.5) / len(rollouts)
        )
        pasts = Pasts.stack([Pasts.of(a[:-1], s[:-1], norms) for a, s in zip(ids, lengths)]).take(
            of
        )
        current = np.array([a[-1] if len(a) else -1 for a in ids])[of]
        elapsed_s = np.array([s[-1:].sum() for s in lengths])[of]
        skipped = np.zeros(count, bool)
        skipped[[self.vocabulary.index(name) for name in history.stated_done]] = True
        pasts.spent[:, skipped] = np.maximum(pasts.spent[:, skipped], 1)
        done = (pasts.spent > 0).mean(axis=0)
        for_length, for_activity, for_component = uniforms(seed, 0, rollouts)
        code, features = process.encode(pasts)
        first = pick(process.next_masses(pasts, code, features)[:, :-1], for_activity)
        current = np.where(current < 0, first, current)
        law = process.lengths(code, features, current).choose(for_component, elapsed_s)
        length_s = law.length_s(for_length, elapsed_s)
        left_s = np.maximum(length_s - elapsed_s, 1e-3)
        pasts.add(current, length_s, norms)
        labels, lengths_s = process.roll(pasts, sampling.horizon_s - left_s, skipped, seed)
        weights = np.full(len(rollouts), 1 / len(rollouts))
        ends_s = np.column_stack([left_s, lengths_s]).cumsum(axis=1)
        drawn = Rollouts(np.column_stack([current, labels]), ends_s, elapsed_s, weights)
        return Digest(drawn, self.vocabulary, sampling).forecast(left_s, elapsed_s, weights, done)
