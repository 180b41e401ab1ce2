"""Features to segmenter to forecaster, scored by the field's protocol for anticipation."""

from __future__ import annotations

from dataclasses import replace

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
from anticipation_ros.models.common.job import Options
from anticipation_ros.models.forecaster.training.fit import fit_forecaster
from anticipation_ros.models.segmenter.session import OnlineSegmenter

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
    options, sampling = Options(seed=fold.seed, device=device), Sampling(horizon_s=HORIZON_S)
    segmenter, held_out = segmenter_folds.trained(fold.train, options, fold.cache)
    rnn_hmm, _ = segmenter_folds.trained(fold.train, replace(options, method="paper"), fold.cache)
    ours, theirs = fit_forecaster(fold.train, options, held_out).part, paper_model(fold)
    seconds = np.zeros(len(fold.vocabulary))
    for segment in (segment for recording in fold.train for segment in recording.activities):
        seconds[fold.vocabulary.index(segment.activity)] += segment.duration_s

    tally = Tally(fold.test)
    for recording in fold.test:
        cuts = [Cut.of(recording, share, fold.vocabulary, fold.closing) for share in OBSERVED]
        beliefs, paths = (
            _histories(segmenter, recording, cuts),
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


def _histories(segmenter: OnlineSegmenter, recording: Recording, cuts: list[Cut]) -> list[History]:
    """Return what the segmenter believes after the last frame before each cut."""
    session, histories = segmenter.start(), list[History]()
    ends_ns = [to_ns(cut.observed[-1].end_s - 1e-3) for cut in cuts]
    for stamp_ns, descriptor in segmenter_folds.frames_of(recording, segmenter):
        while stamp_ns >= ends_ns[len(histories)]:
            histories.append(History(session.accounts()))
            if len(histories) == len(cuts):
                return histories
        session.read(stamp_ns, descriptor)
    return histories + [History(session.accounts())] * (len(cuts) - len(histories))
