"""Learns which objects each step handles, and how far that should sway the rollouts.

The sway is fitted on the rollouts of forecasters that had not seen the recording, with profiles
that had not either, and it is kept only if it lowers the Brier score of other recordings still.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch

from anticipation_ros.core.arrays import Floats, Ints
from anticipation_ros.core.clock import to_s
from anticipation_ros.core.history import History
from anticipation_ros.core.outlook import Outlook
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.settings import Sampling
from anticipation_ros.core.status import Status
from anticipation_ros.core.timeline import segment_at
from anticipation_ros.core.vocabulary import Vocabulary
from anticipation_ros.models.common.progress import progress
from anticipation_ros.models.forecaster.forecaster import DefaultForecaster
from anticipation_ros.models.forecaster.hands import (
    BEFORE,
    BLOCKS,
    DURING,
    ENDING,
    KNOTS_S,
    MOST_LOG_GAIN,
    PHASES,
    Hands,
    Prospects,
    Viewer,
    active,
)
from anticipation_ros.models.forecaster.training.mistakes import Recognised
from anticipation_ros.models.forecaster.training.scores import Trial, spaced, true_trials

type Outlooks = Callable[[Recording], Sequence[Outlook]]
type Fold = tuple[DefaultForecaster, Sequence[Recording], Sequence[Recording]]  # Kept, held out.

_AHEAD_S = np.array([0, 1, 2, 5, 10, 20.0])
_SAMPLING = Sampling(horizon_s=21.0, rollouts=128, timelines=1)
_PHASE_S = 1.5
_PRIOR_VIEWS = 10  # A profile starts from the usual view, which counts as this many.
_MOST_S, _MOST_TRIALS, _MOST_CATEGORIES = 3600.0, 1500, 64
_LEAST_TRIALS = 40
_PENALTY = 0.1  # On each squared factor, beside the summed Brier scores.
_ITERATIONS = 30


class _Seen(NamedTuple):
    times_s: Floats
    views: Floats


class _Cases(NamedTuple):
    """T trials of R rollouts."""

    fits: torch.Tensor  # (T, A + 1, phases * BLOCKS)
    cells: torch.Tensor  # (T, 2, R): the current and the next label, each with the earlier knot.
    shares: torch.Tensor  # (T, R): how far it is to the later knot.
    weights: torch.Tensor  # (T, R)
    labels: torch.Tensor  # (T, horizons, R)
    truth: torch.Tensor  # (T, horizons). -1: not known.
    halves: torch.Tensor  # (T,): every other fold.

    def take(self, rows: torch.Tensor) -> _Cases:
        return _Cases(*(field[rows] for field in self))

    def briers(self, factors: torch.Tensor) -> torch.Tensor:
        """Return (T,), over the horizons. The weights are those of `Hands.weigh`."""
        scores = (self.fits[:, None] @ factors).flatten(2)  # (T, 2, labels * knots)
        early, late = (scores.gather(2, self.cells + k).sum(1) for k in (0, 1))
        gains = MOST_LOG_GAIN * torch.tanh(torch.lerp(early, late, self.shares) / MOST_LOG_GAIN)
        weights = (self.weights.log() + gains).softmax(1)[:, None].expand(self.labels.shape)
        grid = torch.zeros(*self.truth.shape, self.fits.shape[1]).scatter_add(
            2, self.labels, weights
        )
        right = grid.gather(2, self.truth.clamp(min=0)[..., None])[..., 0]
        return ((grid.square().sum(2) - 2 * right + 1) * (self.truth >= 0)).mean(1)


def fit_hands(
    folds: Sequence[Fold], outlooks: Outlooks, recogniser: Mapping[str, Sequence[History]]
) -> tuple[Hands | None, dict[str, float]]:
    """`outlooks` gives an interaction model's view of a recording that it had not seen."""
    tracked = [r for _, _, held in folds for r in held if r.scenes]
    total_s = sum(r.duration_s for r in tracked)
    tracked = spaced(tracked, max(len(folds), int(len(tracked) * _MOST_S / max(total_s, 1))))
    said = {
        r: [outlook for outlook in outlooks(r)[::2] if outlook.health.status is Status.OK]
        for r in progress(tracked, "Watching the hands")
    }
    if (viewer := _viewer([outlook for some in said.values() for outlook in some])) is None:
        return None, {}
    seen = {r: views for r, some in said.items() if len((views := _seen(r, some, viewer)).views)}
    vocabulary = folds[0][0].vocabulary
    nothing = torch.zeros(2, len(PHASES) * BLOCKS, len(KNOTS_S))
    factors, scores = [], {}
    for kind, beliefs in (("hands", None), ("belief_hands", recogniser)):
        cases = _cases(folds, seen, viewer, beliefs)
        factors.append(nothing)
        if cases is None or cases.halves.all() or not cases.halves.any():
            continue
        tested = [
            cases.take(rows).briers(_fitted(cases.take(~rows), nothing))
            for rows in (cases.halves, ~cases.halves)
        ]
        scores[f"{kind}_brier"] = float(torch.cat(tested).mean())
        scores[f"{kind}_unused_brier"] = float(cases.briers(nothing).mean())
        if scores[f"{kind}_brier"] < scores[f"{kind}_unused_brier"]:
            factors[-1] = _fitted(cases, nothing)
    if all(each is nothing for each in factors):
        return None, scores
    return Hands(viewer, *_profiles(seen, vocabulary), torch.stack(factors).numpy()), scores


def hands_verdict(scores: Mapping[str, float]) -> str:
    kind = "belief_hands" if "belief_hands_brier" in scores else "hands"
    if f"{kind}_brier" not in scores:
        return ""
    used, unused = scores[f"{kind}_brier"], scores[f"{kind}_unused_brier"]
    if used >= unused:
        return " The hands tell it nothing more about the next 20 s."
    return f" Over the next 20 s, the hands lower its Brier score from {unused:.2f} to {used:.2f}."


def _viewer(outlooks: Sequence[Outlook]) -> Viewer | None:
    counts = Counter(t.category for o in outlooks for t in o.objects if t.handled_soon >= 0)
    if not counts:
        return None
    categories = tuple(sorted(name for name, _ in counts.most_common(_MOST_CATEGORIES)))
    return Viewer(categories, outlooks[0].sub_activities, active(outlooks[0].affordances))


def _seen(recording: Recording, outlooks: Sequence[Outlook], viewer: Viewer) -> _Seen:
    pairs = [(to_s(o.stamp_ns - recording.origin_ns), viewer.view(o)) for o in outlooks]
    pairs = [pair for pair in pairs if pair[1] is not None]
    return _Seen(np.array([time_s for time_s, _ in pairs]), np.array([view for _, view in pairs]))


def _profiles(seen: Mapping[Recording, _Seen], vocabulary: Vocabulary) -> tuple[Floats, Floats]:
    usual = np.concatenate([views for _, views in seen.values()]).mean(axis=0)
    counts = np.full((len(vocabulary) + 1, len(PHASES), 1), _PRIOR_VIEWS)
    sums = counts * usual
    for recording, (times_s, views) in seen.items():
        spans = [(vocabulary.index(s.activity), s.start_s, s.end_s) for s in recording.activities]
        if recording.finished:
            spans.append((len(vocabulary), spans[-1][2], spans[-1][2]))
        for label, start_s, end_s in spans:
            for phase, first_s, last_s in (
                (BEFORE, start_s - _PHASE_S, start_s),
                (DURING, start_s, end_s),
                (ENDING, max(start_s, end_s - _PHASE_S), end_s),
            ):
                inside = views[(first_s <= times_s) & (times_s < last_s)]
                sums[label, phase] += inside.sum(axis=0)
                counts[label, phase] += len(inside)
    return (sums / counts).astype(np.float32), usual.astype(np.float32)


def _cases(
    folds: Sequence[Fold],
    seen: Mapping[Recording, _Seen],
    viewer: Viewer,
    recogniser: Mapping[str, Sequence[History]] | None,
) -> _Cases | None:
    """With no `recogniser`, the forecasters are told the true steps."""
    rows = []
    for number, (forecaster, kept, held) in enumerate(folds):
        vocabulary, held = forecaster.vocabulary, [r for r in held if r in seen]
        if not held or not (others := {r: seen[r] for r in kept if r in seen}):
            continue
        profiles, most = _profiles(others, vocabulary), _MOST_TRIALS // len(folds)
        if recogniser is None:
            trials = true_trials(held, min(most, int(1.5 * sum(r.duration_s for r in held)) + 1))
        else:
            trials = spaced(Recognised.of(held, recogniser, vocabulary).beliefs, most)
        for seed, trial in enumerate(trials):
            times_s, views = seen[trial.recording]
            row = np.searchsorted(times_s, trial.time_s + 1e-3) - 1
            if row < 0 or trial.time_s - times_s[row] > 0.5:
                continue
            rollouts = forecaster.rollouts(trial.history, _SAMPLING, seed)
            prospects = Prospects.of(rollouts, rollouts.ends_s[:, 0])
            knot, share = prospects.knots()
            rows.append(
                (
                    viewer.fits(views[row], *profiles).astype(np.float32),
                    np.array([prospects.current, prospects.following]) * len(KNOTS_S) + knot,
                    share.astype(np.float32),
                    prospects.weights.astype(np.float32),
                    rollouts.at(_AHEAD_S).T,
                    _truth(trial, vocabulary),
                    number % 2 == 1,
                )
            )
    if len(rows) < _LEAST_TRIALS:
        return None
    return _Cases(*(torch.as_tensor(np.array(field)) for field in zip(*rows, strict=True)))


def _truth(trial: Trial, vocabulary: Vocabulary) -> Ints:
    steps, after = trial.recording.activities, len(vocabulary) if trial.recording.finished else -1
    labels = np.array([*(vocabulary.index(step.activity) for step in steps), after])
    return np.asarray(labels[segment_at(steps, trial.time_s + _AHEAD_S)])


def _fitted(cases: _Cases, start: torch.Tensor) -> torch.Tensor:
    """The factors are a part that all knots share, plus one of each knot's own."""
    shared, own = start[..., :1].clone().requires_grad_(), start.clone().requires_grad_()
    optimiser = torch.optim.LBFGS(
        [shared, own], max_iter=_ITERATIONS, line_search_fn="strong_wolfe"
    )

    def cost() -> torch.Tensor:
        optimiser.zero_grad()
        total = cases.briers(shared + own).sum()
        total = total + _PENALTY * (shared.square().sum() + own.square().sum())
        total.backward()  # type: ignore[no-untyped-call]
        return total

    optimiser.step(cost)  # type: ignore[no-untyped-call]
    return (shared + own).detach()
