"""Features to segmenter to forecaster, scored by the field's protocol for anticipation."""

from __future__ import annotations

from dataclasses import replace
from itertools import takewhile

import numpy as np

from anticipation_ros.core.clock import to_ns
from anticipation_ros.core.history import Account, History
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.settings import Sampling
from anticipation_ros.experiments import segmenter_folds
from anticipation_ros.experiments.anticipation.fold import Fold
from anticipation_ros.experiments.anticipation.paper import paper_model
from anticipation_ros.experiments.anticipation.protocol import HORIZON_S, OBSERVED, Cut, Tally
from anticipation_ros.experiments.cache import Arrays, cached
from anticipation_ros.experiments.segmenter_folds import Trained, evidence_of, frames_of, trained
from anticipation_ros.models.common.job import Options
from anticipation_ros.pipeline.following import follow, history_of

CHAINS = {
    "frequencies": "Class frequencies",
    "papers": "The papers' chain",
    "trusted": "Ours, best guess taken as true",
    "guess": "Ours, best guess known to be one",
    "belief": "Ours, the whole belief",
    "truth": "Our forecaster on true labels",
}


def chain_scores(fold: Fold, device: str) -> Arrays:
    """Return sums for each person, named `chain/score`."""
    inputs = segmenter_folds.identity([*fold.train, *fold.test]), len(fold.train), fold.seed
    return cached(fold.cache, f"{fold.name}-chain", inputs, lambda: _score(fold, device))


def _score(fold: Fold, device: str) -> Arrays:
    options = Options(seed=fold.seed, device=device, fitted_features=fold.fitted_features)
    sampling, default = Sampling(horizon_s=HORIZON_S), trained(fold.train, options, fold.cache)
    rnn_hmm = trained(fold.train, replace(options, method="paper"), fold.cache)
    ours, theirs = default.forecaster, paper_model(fold)
    assert ours is not None
    seconds = np.zeros(len(fold.vocabulary))
    for segment in (segment for recording in fold.train for segment in recording.activities):
        seconds[fold.vocabulary.index(segment.activity)] += segment.duration_s

    tally = Tally(fold.test)
    for recording in fold.test:
        cuts = [Cut.of(recording, share, fold.vocabulary, fold.closing) for share in OBSERVED]
        beliefs, paths = (
            _histories(default, recording, cuts),
            _histories(rnn_hmm, recording, cuts),
        )
        for share, cut, belief, path in zip(OBSERVED, cuts, beliefs, paths, strict=True):
            guess = belief.accounts[0].spans
            for chain, forecaster, history in (
                ("papers", theirs, path),
                ("trusted", ours, History.of(span[:2] for span in guess)),
                ("guess", ours, History((Account(1.0, guess),))),
                ("belief", ours, belief),
                ("truth", ours, History.of((s.activity, s.duration_s) for s in cut.observed)),
            ):
                scores = cut.published(forecaster.forecast(history, sampling, fold.seed))
                for name, sums in scores.items():
                    tally.add(recording, share, f"{chain}/{name}", sums)
            frequencies = np.tile(seconds / seconds.sum(), (len(cut.truth), 1))
            tally.add(recording, share, "frequencies/brier", cut.brier(frequencies))
    return tally.sums


def _histories(parts: Trained, recording: Recording, cuts: list[Cut]) -> list[History]:
    """Return what is believed after the last frame before each cut."""
    ends_s = [cut.observed[-1].end_s - 1e-3 for cut in cuts]
    frames = takewhile(lambda f: f[0] < to_ns(ends_s[-1]), frames_of(recording, parts.segmenter))
    evidence, histories = evidence_of(parts.segmenter, frames), []
    lasts = np.searchsorted([time_s for time_s, _ in evidence], ends_s) - 1
    for row, belief in enumerate(follow(parts.model, parts.segmenter, evidence)):
        if count := np.count_nonzero(lasts == row):
            time_s, path = evidence[row][0], evidence[row][1].path
            history = History((Account(1.0, path),)) if path else history_of(belief, time_s)
            histories += [history] * count
    return histories
