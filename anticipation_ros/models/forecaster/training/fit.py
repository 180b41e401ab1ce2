"""Trains a forecaster, calibrates it on held-out people and scores it there."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from anticipation_ros.core.errors import InputError
from anticipation_ros.core.history import History
from anticipation_ros.core.limits import MAX_NAME_LENGTH, MAX_TASKS
from anticipation_ros.core.markov import MarkovChain
from anticipation_ros.core.parts import Forecaster
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.vocabulary import Vocabulary
from anticipation_ros.models.common.devices import resolve_device
from anticipation_ros.models.common.folds import FOLDS, folds
from anticipation_ros.models.common.job import Fitted, Options
from anticipation_ros.models.common.progress import progress
from anticipation_ros.models.forecaster.forecaster import DefaultForecaster
from anticipation_ros.models.forecaster.paper import PaperForecaster
from anticipation_ros.models.forecaster.runs import Run, distinct
from anticipation_ros.models.forecaster.training import mistakes
from anticipation_ros.models.forecaster.training.hands import Outlooks, fit_hands, hands_verdict
from anticipation_ros.models.forecaster.training.paper import fit_networks
from anticipation_ros.models.forecaster.training.process import calibrate, calibrated, fit_process
from anticipation_ros.models.forecaster.training.scores import Scorer, spaced, true_trials, verdict

_TRIALS = 120  # Of each kind, in each fold.
_TRIALS_A_RECORDING = 20
_OTHER = "other"  # The task of the runs that name none, where some do.


class Draft(NamedTuple):
    """A forecaster that has not yet met its recogniser's mistakes."""

    forecaster: DefaultForecaster
    kept: Sequence[Recording]
    held: Sequence[Recording]


class Copy(NamedTuple):
    """A forecaster and its baseline, both blind to some recordings."""

    forecaster: Forecaster
    chain: MarkovChain
    held: Sequence[Recording]

    @classmethod
    def of(
        cls, forecaster: Forecaster, kept: Sequence[Recording], held: Sequence[Recording]
    ) -> Copy:
        chain = MarkovChain.fit(kept)
        assert chain is not None
        return cls(forecaster, chain, held)


@dataclass(frozen=True)
class FittedForecaster(Fitted[Forecaster]):
    copies: Sequence[Copy]


def draft_forecasters(recordings: Sequence[Recording], seed: int) -> list[Draft]:
    """Return one for each fold, and last the one that is trained on everything."""
    recordings, vocabulary = _labelled(recordings)
    named = sorted({r.task for r in recordings} - {""})
    tasks = tuple(dict.fromkeys(named + [_OTHER for r in recordings if named and not r.task]))
    if len(tasks) > MAX_TASKS or any(len(task) > MAX_NAME_LENGTH for task in tasks):
        raise InputError(
            f"there are {len(tasks)} tasks, and the limit is {MAX_TASKS}, "
            f"of up to {MAX_NAME_LENGTH} characters each"
        )
    count, pairs = len(vocabulary), [*folds(recordings, FOLDS, seed), (recordings, [])]
    runs = [_runs(distinct(kept), vocabulary, tasks) for kept, _ in pairs]
    networks = [
        fit_process(r, count, len(tasks), seed) for r in progress(runs, "training the forecaster")
    ]
    held_runs = [_runs(distinct(held), vocabulary, tasks) for _, held in pairs[:-1]]
    calibration = calibrate(list(zip(networks, runs, held_runs, strict=False)))
    drafts = []
    for pair, their_runs, network in zip(pairs, runs, networks, strict=True):
        weights = {
            **network,
            **calibrated(their_runs, count, calibration),
            **mistakes.fit_mistakes(their_runs, vocabulary),
            **{f"{kind}_shares": shares for kind, shares in mistakes.USUAL_SHARES.items()},
        }
        drafts.append(Draft(DefaultForecaster(vocabulary, weights, tasks), *pair))
    return drafts


def fit_forecaster(
    recordings: Sequence[Recording],
    options: Options,
    recogniser: Mapping[str, Sequence[History]] | None = None,
    drafts: Sequence[Draft] = (),
    outlooks: Outlooks | None = None,
) -> FittedForecaster:
    """`recogniser` holds a segmenter's beliefs about recordings that it had not seen, by name."""
    recordings, vocabulary = _labelled(recordings)
    scorer = Scorer(recordings, vocabulary, options.seed)
    forecaster: Forecaster
    if options.method == "paper":
        forecaster, copies = _fit_paper(recordings, vocabulary, options)
        scores = _scores(scorer, copies)
    else:
        drafts = drafts or draft_forecasters(recordings, options.seed)
        final, copies, scores = _finish(drafts, scorer, recogniser or {})
        if outlooks:
            final.hands, theirs = fit_hands(drafts[:-1], outlooks, recogniser or {})
            scores |= theirs
        forecaster = final
    said = verdict(scores, recordings) + hands_verdict(scores)
    return FittedForecaster(forecaster, scores, said, copies)


def _labelled(recordings: Sequence[Recording]) -> tuple[list[Recording], Vocabulary]:
    recordings = [recording for recording in recordings if recording.activities]
    vocabulary = Vocabulary(sorted({s.activity for r in recordings for s in r.activities}))
    if not vocabulary.own:
        raise InputError("no recording has an activity other than idle and unknown")
    return recordings, vocabulary


def _runs(
    recordings: Sequence[Recording], vocabulary: Vocabulary, tasks: Sequence[str] = ()
) -> list[Run]:
    return [
        Run.of(r.activities, vocabulary, r.finished, tasks.index(r.task or _OTHER) if tasks else 0)
        for r in recordings
    ]


def _scores(scorer: Scorer, copies: Sequence[Copy]) -> dict[str, float]:
    trials = [
        (forecaster, true_trials(held, min(_TRIALS, _TRIALS_A_RECORDING * len(held))))
        for forecaster, _, held in copies
    ]
    return scorer.scores(trials, [copy.chain for copy in copies]) if trials else {}


def _fit_paper(
    recordings: Sequence[Recording], vocabulary: Vocabulary, options: Options
) -> tuple[PaperForecaster, list[Copy]]:
    device = resolve_device(options.device, gains_from_gpu=False)

    def fit(some: Sequence[Recording]) -> PaperForecaster:
        networks = fit_networks(_runs(some, vocabulary), len(vocabulary), options.seed, device)
        return PaperForecaster(vocabulary, networks)

    # One fold only: these networks are slow to train, and the paper calibrates nothing.
    pairs = folds(recordings, FOLDS, options.seed)[:1]
    copies = [Copy.of(fit(kept), kept, held) for kept, held in pairs]
    return fit(recordings), copies


def _finish(
    drafts: Sequence[Draft], scorer: Scorer, recogniser: Mapping[str, Sequence[History]]
) -> tuple[DefaultForecaster, list[Copy], dict[str, float]]:
    vocabulary, tasks = drafts[-1].forecaster.vocabulary, drafts[-1].forecaster.tasks
    held_out = []
    for forecaster, kept, held in drafts:
        heard = mistakes.Recognised.of(kept, recogniser, vocabulary)
        confusion = mistakes.confusion(heard.guesses + heard.beliefs, vocabulary)
        weights = {**forecaster.weights, "confusion": confusion}
        weights |= mistakes.task_of_guess(heard.guesses, vocabulary, tasks)
        held_out.append((DefaultForecaster(vocabulary, weights, tasks), held))
    final = dict(held_out.pop()[0].weights)
    copies = [Copy.of(f, d.kept, held) for (f, held), d in zip(held_out, drafts, strict=False)]
    scores = _scores(scorer, copies)
    recognised = [(f, mistakes.Recognised.of(held, recogniser, vocabulary)) for f, held in held_out]
    for kind, usual in mistakes.USUAL_SHARES.items():
        trials = [(f, spaced(heard.trials(kind, tasks), _TRIALS)) for f, heard in recognised]
        final[f"{kind}_shares"], theirs = mistakes.fit_shares(trials, scorer, usual)
        scores.update({f"{kind}_{name}": score for name, score in theirs.items()})
    shares = {f"{kind}_shares": final[f"{kind}_shares"] for kind in mistakes.USUAL_SHARES}
    copies = [
        copy._replace(forecaster=DefaultForecaster(vocabulary, {**f.weights, **shares}, tasks))
        for copy, (f, _) in zip(copies, held_out, strict=True)
    ]
    return DefaultForecaster(vocabulary, final, tasks), copies, scores
