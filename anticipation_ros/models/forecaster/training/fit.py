"""Trains a forecaster, calibrates it on held-out people and scores it there."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from anticipation_ros.core.errors import InputError
from anticipation_ros.core.history import History
from anticipation_ros.core.parts import Forecaster
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.vocabulary import Vocabulary
from anticipation_ros.models.common.devices import resolve_device
from anticipation_ros.models.common.folds import folds
from anticipation_ros.models.common.job import Fitted, Options
from anticipation_ros.models.common.progress import progress
from anticipation_ros.models.forecaster.forecaster import DefaultForecaster
from anticipation_ros.models.forecaster.network import Weights
from anticipation_ros.models.forecaster.paper import PaperForecaster
from anticipation_ros.models.forecaster.runs import Run, distinct
from anticipation_ros.models.forecaster.training import mistakes
from anticipation_ros.models.forecaster.training.paper import fit_networks
from anticipation_ros.models.forecaster.training.process import calibrate, calibrated, fit_process
from anticipation_ros.models.forecaster.training.scores import Scorer, spaced, true_trials, verdict

_FOLDS = 4
_TRIALS = 120  # Of each kind, in each fold.
_TRIALS_A_RECORDING = 20


def fit_forecaster(
    recordings: Sequence[Recording],
    options: Options,
    recogniser: Mapping[str, Sequence[History]] | None = None,
) -> Fitted[Forecaster]:
    """`recogniser` holds a segmenter's beliefs about recordings that it had not seen, by name."""
    recordings = [recording for recording in recordings if recording.activities]
    vocabulary = Vocabulary(sorted({s.activity for r in recordings for s in r.activities}))
    if not vocabulary.own:
        raise InputError("no recording has an activity other than idle and unknown")
    scorer = Scorer(recordings, vocabulary, options.seed)
    forecaster: Forecaster
    if options.method == "paper":
        forecaster, scores = _fit_paper(recordings, vocabulary, scorer, options)
    else:
        forecaster, scores = _fit_default(recordings, vocabulary, scorer, options, recogniser or {})
    return Fitted(forecaster, scores, verdict(scores, recordings))


def _runs(recordings: Sequence[Recording], vocabulary: Vocabulary) -> list[Run]:
    return [Run.of(r.activities, vocabulary, r.finished) for r in recordings]


def _scores(
    scorer: Scorer, held_out: Sequence[tuple[Forecaster, Sequence[Recording]]]
) -> dict[str, float]:
    trials = [
        (forecaster, true_trials(held, min(_TRIALS, _TRIALS_A_RECORDING * len(held))))
        for forecaster, held in held_out
    ]
    return scorer.scores(trials) if trials else {}


def _fit_paper(
    recordings: Sequence[Recording], vocabulary: Vocabulary, scorer: Scorer, options: Options
) -> tuple[PaperForecaster, dict[str, float]]:
    device = resolve_device(options.device, gains_from_gpu=False)

    def fit(some: Sequence[Recording]) -> PaperForecaster:
        networks = fit_networks(_runs(some, vocabulary), len(vocabulary), options.seed, device)
        return PaperForecaster(vocabulary, networks)

    # One fold only: these networks are slow to train, and the paper calibrates nothing.
    held_out = [(fit(kept), held) for kept, held in folds(recordings, _FOLDS, options.seed)[:1]]
    return fit(recordings), _scores(scorer, held_out)


def _fit_default(
    recordings: Sequence[Recording],
    vocabulary: Vocabulary,
    scorer: Scorer,
    options: Options,
    recogniser: Mapping[str, Sequence[History]],
) -> tuple[DefaultForecaster, dict[str, float]]:
    count, pairs = len(vocabulary), folds(recordings, _FOLDS, options.seed)
    sets = [*(kept for kept, _ in pairs), recordings]  # The last trains the one that is kept.
    runs = [_runs(distinct(some), vocabulary) for some in sets]
    networks = [
        fit_process(r, count, options.seed) for r in progress(runs, "training the forecaster")
    ]
    held_runs = [_runs(distinct(held), vocabulary) for _, held in pairs]
    calibration = calibrate(list(zip(networks, runs, held_runs, strict=False)))

    weights: list[Weights] = []
    for some, their_runs, network in zip(sets, runs, networks, strict=True):
        told = mistakes.Recognised.of(some, recogniser, vocabulary)
        weights.append(
            {
                **network,
                **calibrated(their_runs, count, calibration),
                **mistakes.fit_mistakes(their_runs, told.guesses + told.beliefs, vocabulary),
                "lone_shares": mistakes.LONE_SHARES,
                "belief_shares": mistakes.BELIEF_SHARES,
            }
        )
    held_out = [
        (DefaultForecaster(vocabulary, theirs), held)
        for theirs, (_, held) in zip(weights, pairs, strict=False)
    ]
    scores, final = _scores(scorer, held_out), dict(weights[-1])
    recognised = [(f, mistakes.Recognised.of(held, recogniser, vocabulary)) for f, held in held_out]
    for kind, trials in (
        ("lone", [(f, spaced(told.lone, _TRIALS)) for f, told in recognised]),
        ("belief", [(f, spaced(told.beliefs, _TRIALS)) for f, told in recognised]),
    ):
        final[f"{kind}_shares"], theirs = mistakes.fit_shares(
            trials, scorer, final[f"{kind}_shares"]
        )
        scores.update({f"{kind}_{name}": score for name, score in theirs.items()})
    return DefaultForecaster(vocabulary, final), scores
