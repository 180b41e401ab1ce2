"""The RNN-HMM of Richard, Kuehne and Gall (2017), the recogniser of Abu Farha and Gall (2019).

Each activity is a left-to-right chain of states. A GRU on a short window gives the states'
posteriors, and Viterbi decodes them under a grammar. Live, the window trails the newest frame.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from anticipation_ros.core.arrays import Floats, Ints
from anticipation_ros.core.history import Span
from anticipation_ros.core.vocabulary import UNKNOWN
from anticipation_ros.models.segmenter.grammar import Grammar
from anticipation_ros.models.segmenter.network import WindowGru, softmax
from anticipation_ros.models.segmenter.paths import Past
from anticipation_ros.models.segmenter.readers import Kept, Opinion

STATE_S = 0.7
WINDOW_S = 1.4
_LEAST_POSTERIOR = 1e-10
_MOST_STEPS = 8  # For one frame after a gap.


class Chains(NamedTuple):
    """The states of all activities, one chain after another."""

    lengths: Ints  # (activities,)
    log_prior: Floats  # (states,)
    log_stay: Floats  # (states,)
    log_leave: Floats  # (states,)

    def likelihoods(self, posteriors: Floats) -> Floats:
        """By Bayes' rule, log p(x | s) = log p(s | x) - log p(s) + a constant."""
        return np.asarray(np.log(posteriors + _LEAST_POSTERIOR) - self.log_prior)


def window_frames(rate_hz: float) -> int:
    return max(1, round(WINDOW_S * rate_hz))


@dataclass(frozen=True, eq=False)
class RnnHmm:
    method: ClassVar[str] = "paper"
    activities: tuple[str, ...]
    rate_hz: float
    gru: WindowGru
    chains: Chains
    grammar: Grammar

    def start(self) -> Viterbi:
        return Viterbi(self)

    def decode_offline(self, inputs: Floats) -> list[str]:
        """Label all of (frames, inputs) by the best path that ends where the grammar may."""
        viterbi, period_s = self.start(), 1 / self.rate_hz
        for index, frame in enumerate(inputs):
            viterbi.step(frame, index * period_s, period_s)
        spans = viterbi.finished(len(inputs) * period_s)
        labels = [span.activity for span in spans for _ in range(round(span.duration_s / period_s))]
        return [UNKNOWN] * (len(inputs) - len(labels)) + labels  # An account's length is capped.

    def keep(self) -> Kept:
        weights = {**self.gru._asdict(), **self.chains._asdict(), **self.grammar._asdict()}
        return {"activities": list(self.activities)}, weights

    @classmethod
    def restore(
        cls, config: Mapping[str, Any], weights: Mapping[str, NDArray[Any]], rate_hz: float
    ) -> RnnHmm:
        return cls(
            tuple(config["activities"]),
            rate_hz,
            WindowGru(*(weights[name] for name in WindowGru._fields)),
            Chains(*(weights[name] for name in Chains._fields)),
            Grammar(*(weights[name] for name in Grammar._fields)),
        )


class Viterbi:
    """Token passing: each state of each node of the grammar holds the best path that ends in it."""

    def __init__(self, model: RnnHmm) -> None:
        self._model = model
        chains, grammar = model.chains, model.grammar
        lengths = chains.lengths[grammar.activity]  # (nodes,)
        self._last = lengths.cumsum() - 1
        self._first = self._last - lengths + 1
        self._activity = np.repeat(grammar.activity, lengths)  # (tokens,)
        offsets = (chains.lengths.cumsum() - chains.lengths)[grammar.activity] - self._first
        self._state = np.repeat(offsets, lengths) + np.arange(lengths.sum())
        self._stay, self._leave = chains.log_stay[self._state], chains.log_leave[self._state]
        self._scores: Floats | None = None  # (tokens,)
        self._pasts = np.full(len(self._state), Past(), dtype=object)
        self._window: deque[Floats] = deque(maxlen=window_frames(model.rate_hz))

    def step(self, inputs: Floats, now_s: float, elapsed_s: float) -> Opinion:
        model = self._model
        # The HMM counts frames, so a frame stands in for those that were lost before it.
        steps = min(max(1, round(elapsed_s * model.rate_hz)), _MOST_STEPS)
        self._window.extend([inputs] * (steps if self._window else window_frames(model.rate_hz)))
        posteriors = model.gru.posteriors(np.array(self._window)[:, None])[0]
        likelihoods = model.chains.likelihoods(posteriors)[self._state]
        for left in reversed(range(steps)):
            scores = self._advanced(now_s - elapsed_s * left / steps) + likelihoods
            self._scores = scores - scores.max()
        best = np.full(len(model.activities), -np.inf)
        np.maximum.at(best, model.grammar.activity, np.maximum.reduceat(scores, self._first))
        logs = np.log(softmax(best) + _LEAST_POSTERIOR)
        # Live, the best path may end in any state.
        return Opinion(logs, logs, path=self._path(int(scores.argmax()), now_s))

    def new_view(self) -> None:
        """The paper's model does not adapt."""

    def finished(self, now_s: float) -> tuple[Span, ...]:
        assert self._scores is not None
        scores = self._scores[self._last] + self._model.grammar.to_end
        ends = np.isfinite(scores.max())  # A recording may be too short for any transcript.
        return self._path(
            int(self._last[scores.argmax()] if ends else self._scores.argmax()), now_s
        )

    def skip(self, from_s: float, to_s: float) -> None:
        past = Past()
        if self._scores is not None:
            best = int(self._scores.argmax())
            past = Past(self._pasts[best], self._name(best), from_s)
        self._pasts[:] = Past(past, UNKNOWN, to_s)
        self._window.clear()

    def _advanced(self, now_s: float) -> Floats:
        """Move each token on, or leave it, whichever scores better, and return the scores."""
        grammar = self._model.grammar
        if self._scores is None:
            scores = np.full(len(self._state), -np.inf)
            scores[self._first] = grammar.from_start
            return scores
        leaving, staying = self._scores + self._leave, self._scores + self._stay
        entries = leaving[self._last][grammar.parents] + grammar.from_parent  # (nodes, parents)
        arriving, pasts = np.roll(leaving, 1), np.roll(self._pasts, 1)
        arriving[self._first] = entries.max(axis=1)
        moved = arriving > staying
        nodes = np.flatnonzero(moved[self._first])
        origins = self._last[grammar.parents[nodes, entries[nodes].argmax(axis=1)]].tolist()
        ended = {end: Past(self._pasts[end], self._name(end), now_s) for end in set(origins)}
        pasts[self._first[nodes]] = [ended[origin] for origin in origins]
        np.copyto(self._pasts, pasts, where=moved)
        return np.asarray(np.maximum(arriving, staying))

    def _path(self, token: int, now_s: float) -> tuple[Span, ...]:
        past: Past = self._pasts[token]
        return past.spans(self._name(token), now_s)

    def _name(self, token: int) -> str:
        return self._model.activities[int(self._activity[token])]
