"""Runs each part of the CAD-120 reproduction, and lays its results out as tables."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from anticipation_ros.core.arrays import Ints
from anticipation_ros.core.metrics.interaction import f1_of_means, macro_f1, weighted_f1
from anticipation_ros.experiments.cad120 import generation, methods, segments, shipped, tracks
from anticipation_ros.experiments.results import Table
from anticipation_ros.io.cad120 import read_recordings
from anticipation_ros.io.cad120_segments import read_segmented
from anticipation_ros.models.common.progress import progress

_F1 = ("Sub-activity", "Affordance", "Next sub-activity", "Next affordance")
_F1_WITHOUT_END = partial(macro_f1, without=-1)
_SETTINGS_SUBJECTS = ("Subject3", "Subject4")  # The shipped model was tuned on these alone.
type Rows = dict[str, Sequence[float]]


@dataclass
class Reproduction:
    """Each part yields its tables, and leaves its first seed's rows in `predictions`."""

    data: Path
    cache: Path
    figure: Path
    seeds: Sequence[int]
    full: bool
    predictions: list[tuple[object, ...]] = field(default_factory=list)

    @cached_property
    def _folds(self) -> list[segments.Fold]:
        return segments.subject_folds(read_segmented(self.data))

    @cached_property
    def _protocol(self) -> segments.Protocol:
        return segments.Protocol(self._folds, self.seeds, self.cache)

    def table(self) -> Iterator[Table]:
        paper, protocol = methods.FULL if self.full else methods.SHORT, self._protocol
        runs = {
            "ME-SVRNN": protocol.svrnn("me-svrnn", paper, generating=True),
            "SVRNN": protocol.svrnn("svrnn", methods.changed(paper, multi_entity=False)),
            "S-RNN": protocol.srnn("s-rnn", paper),
        }
        rows: Rows = {}
        others: Rows = {}
        for name, quoted in methods.QUOTED.items():
            rows[f"{name}, the paper's"] = quoted
            if guesses := runs.get(name):
                self._keep(name, guesses[0])
                rows |= _over_seeds(f"{name}, ours", segments.table_rows(guesses, "samples"))
                others |= _other_ways(name, guesses, "samples")
        yield Table("Table I: F1 on segment features, with no true label fed", _F1, rows)
        yield Table("Other ways to score it", _F1, others)
        first = runs["ME-SVRNN"][0]
        generation.draw_figure(first[0].fold.test, first[0].arrays["futures"], self.figure)
        yield from self._generation("ME-SVRNN", first)

    def default(self) -> Iterator[Table]:
        guesses = self._protocol.svrnn("default", methods.DEFAULT, generating=True)
        self._keep("default", guesses[0])
        rows = _over_seeds("default, one network", segments.table_rows(guesses, "samples"))
        rows |= _over_seeds("default", segments.table_rows(guesses, "final"))
        for index, fold in enumerate(self._folds):
            own = segments.table_rows([[folds[index]] for folds in guesses], "final")
            rows[f"default, {fold.subject}"] = own.mean(axis=0).tolist()
        rows |= _other_ways("default", guesses, "final")
        yield Table("Our default: F1 on segment features", _F1, rows)
        yield from self._generation("default", guesses[0])

    def choices(self) -> Iterator[Table]:
        rows: Rows = {}
        for name, method in methods.choices().items():
            guesses = self._protocol.svrnn("choice", method)
            rows |= _over_seeds(name, segments.table_rows(guesses, "samples"))
            rows |= _other_ways(name, guesses, "samples")
        yield Table("The ME-SVRNN under choices that the paper leaves open", _F1, rows)

    def _keep(self, name: str, folds: Sequence[segments.Guesses]) -> None:
        self.predictions += [(name.lower(), "segments", *r) for g in folds for r in g.rows()]

    def _generation(self, name: str, folds: Sequence[segments.Guesses]) -> Iterator[Table]:
        futures = {
            "truth": [generation.true_futures(f.test) for f in self._folds],
            "bigram": [
                generation.bigram_futures(f.train, f.test, self.seeds[0]) for f in self._folds
            ],
            name: [g.arrays["futures"] for g in folds],
        }
        tests = [fold.test for fold in self._folds]
        yield Table(
            "Generation, in percent of the samples",
            (
                "Closes what was closed",
                "Closes what stayed open",
                "Unrelated labels",
                "Right labels",
            ),
            {n: generation.claims(list(zip(tests, f, strict=True))) for n, f in futures.items()},
        )
        errors = np.sum([g.arrays["feature_errors"] for g in folds], axis=0)
        yield Table(
            "Squared error of the person's next features, as a share of the mean's",
            ("Generated", "The last segment's"),
            {name: (errors[:2] / errors[2]).tolist()},
            digits=2,
        )

    def labels(self) -> Iterator[Table]:
        """The end class is left out, since filled-in labels would give it away for nothing."""
        rows: Rows = {}
        run, plain = (
            self._protocol.fewer_labels,
            methods.changed(methods.BRIEF, unlabelled_weight=0),
        )
        for share in (0.25, 0.1):
            without, whole = run(plain, share, self_taught=True), run(methods.BRIEF, share)
            for name, guesses, kind in (
                ("without L^U", without, "final"),
                ("with L^U", whole, "final"),
                ("detecting as L^U favours", whole, "favoured"),
                ("self-taught", without, "pupil"),
            ):
                scores = segments.table_rows(guesses, kind, _F1_WITHOUT_END)
                rows |= _over_seeds(f"{share:.0%}, {name}", scores)
        yield Table("Semi-supervision: F1 by the share of steps that are labelled", _F1, rows)

    def tracks(self) -> Iterator[Table]:
        recordings = read_recordings(self.data)
        subjects = sorted({r.person for r in recordings})
        seeds = [
            [tracks.run_fold(recordings, s, seed, self.cache) for s in progress(subjects, "Tracks")]
            for seed in self.seeds
        ]
        self.predictions += [("default", "tracks", *r) for fold in seeds[0] for r in fold.rows()]
        summaries = [tracks.summarise(folds) for folds in seeds]
        f1 = np.array([list(summary.f1.values()) for summary in summaries])
        yield Table(
            "Live, on box tracks: F1 now and a second ahead, and the percent of steps unanswered",
            (*_F1[:2], "Sub-activity ahead", "Affordance ahead", "Detection held", "Unanswered"),
            _means([s.f1 for s in summaries]) | _over_seeds("mean", f1.mean(axis=1)),
        )
        yield Table(
            "The probability that an object is handled",
            ("Brier", "Brier of the base rate", "Calibration error"),
            _means([s.handled for s in summaries]),
            digits=3,
        )
        yield Table(
            f"The object of {summaries[0].reaches} reaches: "
            "percent named so long before the hand arrives",
            (*(f"{lead_s:g} s" for lead_s in tracks.LEADS_S), "Median lead (s)"),
            _means([s.named for s in summaries]),
        )
        times = [f"{time_s:g} s" for time_s in tracks.TIMELINE_TIMES_S]
        rows = _over_seeds("ours", [s.timelines["ours"] for s in summaries])
        rows |= _means([s.timelines for s in summaries])
        yield Table("Brier score of the sub-activity timelines", times, rows, digits=3)

    def shipped(self) -> Iterator[Table]:
        recordings, rows = read_recordings(self.data), dict[str, Sequence[float]]()
        subjects = sorted({r.person for r in recordings})
        for name in ("shipped", "adapted"):
            run = partial(shipped.run_fold, recordings, adapted=name == "adapted")
            folds = {s: run(s, self.seeds[0], self.cache) for s in progress(subjects, name.title())}
            for kind in ("settings", "test"):
                some = [s for s in subjects if (s in _SETTINGS_SUBJECTS) == (kind == "settings")]
                if some:
                    rows[f"{name}, {' and '.join(some)}"] = shipped.row([folds[s] for s in some])
        yield Table("The shipped model on box tracks", shipped.COLUMNS, rows, digits=3)


def _over_seeds(name: str, values: ArrayLike) -> Rows:
    """From (seeds, columns), a row of means, and for several seeds one of standard deviations."""
    seeds = np.asarray(values)
    spread = {f"{name}, spread": seeds.std(axis=0, ddof=1).tolist()} if len(seeds) > 1 else {}
    return {name: seeds.mean(axis=0).tolist(), **spread}


def _other_ways(name: str, seeds: Sequence[Sequence[segments.Guesses]], run: str) -> Rows:
    ways: dict[str, tuple[str, Callable[[Ints], float]]] = {
        "F1 of mean precision and recall": (run, f1_of_means),
        "F1 weighted by the classes' counts": (run, weighted_f1),
        "without the end class": (run, _F1_WITHOUT_END),
    }
    if "past_labels.0" in seeds[0][0].arrays:
        ways["true past labels fed"] = "past_labels", macro_f1
        ways["true past labels fed, F1 weighted"] = "past_labels", weighted_f1
        if run == "samples":
            ways["the samples' probabilities averaged"] = "final", macro_f1
    return {
        f"{name}, {way}": segments.table_rows(seeds, *how).mean(axis=0).tolist()
        for way, how in ways.items()
    }


def _means(seeds: Sequence[Rows]) -> Rows:
    return {name: np.mean([rows[name] for rows in seeds], axis=0).tolist() for name in seeds[0]}
