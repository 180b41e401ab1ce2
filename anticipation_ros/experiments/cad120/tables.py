"""Runs each part of the CAD-120 reproduction, and lays its results out as tables."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from anticipation_ros.core.metrics.interaction import f1_of_means, macro_f1
from anticipation_ros.experiments.cad120 import generation, methods, segments, shipped, tracks
from anticipation_ros.experiments.results import Table
from anticipation_ros.io.cad120 import read_recordings
from anticipation_ros.io.cad120_segments import read_segmented
from anticipation_ros.models.common.progress import progress

_F1 = ("Sub-activity", "Affordance", "Next sub-activity", "Next affordance")
_SETTINGS_SUBJECTS = ("Subject3", "Subject4")  # The shipped model was tuned on these alone.


@dataclass
class Reproduction:
    """Each part yields its tables, and leaves its rows for predictions.csv in `predictions`."""

    data: Path
    cache: Path
    figure: Path
    seed: int
    full: bool
    predictions: list[tuple[object, ...]] = field(default_factory=list)

    @cached_property
    def _folds(self) -> list[segments.Fold]:
        return segments.subject_folds(read_segmented(self.data))

    def table(self) -> Iterator[Table]:
        paper, how = methods.FULL if self.full else methods.SHORT, (self.seed, self.cache)
        runs = {
            "S-RNN": [segments.run_srnn(paper, f, *how) for f in progress(self._folds, "S-RNN")]
        }
        for name, method in (
            ("SVRNN", methods.single_entity(paper)),
            ("ME-SVRNN", paper),
            ("default", methods.DEFAULT),
        ):
            folds = progress(self._folds, name)
            runs[name] = [segments.run_method(name.lower(), method, f, *how) for f in folds]
        for name, guesses in runs.items():
            self.predictions += [(name.lower(), "segments", *r) for g in guesses for r in g.rows()]

        rows: dict[str, Sequence[float]] = {}
        for name, quoted in methods.QUOTED.items():
            rows[f"{name}, the paper's"] = quoted
            if name in runs:
                run = "final" if name == "S-RNN" else "samples"
                rows[f"{name}, ours"] = segments.table_row(runs[name], run)
        rows["default, one network"] = segments.table_row(runs["default"], "samples")
        rows["default"] = segments.table_row(runs["default"], "final")
        yield Table("Table I: F1 on segment features, with no true label fed", _F1, rows)

        rows = {}
        for name in ("SVRNN", "ME-SVRNN", "default"):
            row = partial(segments.table_row, runs[name])
            run = "final" if name == "default" else "samples"
            if run == "samples":
                rows[f"{name}, the samples' probabilities averaged"] = row("final")
            rows[f"{name}, F1 of mean precision and recall"] = row(run, f1_of_means)
            rows[f"{name}, without the end class"] = row(run, partial(macro_f1, without=-1))
            rows[f"{name}, true past labels fed"] = row("past_labels")
        yield Table("Other ways to score it", _F1, rows)
        yield from self._generation({name: runs[name] for name in ("ME-SVRNN", "default")})

    def _generation(self, runs: dict[str, list[segments.Guesses]]) -> Iterator[Table]:
        futures = {
            "truth": [generation.true_futures(f.test) for f in self._folds],
            "bigram": [generation.bigram_futures(f.train, f.test, self.seed) for f in self._folds],
            **{name: [g.arrays["futures"] for g in guesses] for name, guesses in runs.items()},
        }
        tests = [fold.test for fold in self._folds]
        generation.draw_figure(tests[0], futures["ME-SVRNN"][0], self.figure)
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
        errors = {n: np.sum([g.arrays["feature_errors"] for g in runs[n]], axis=0) for n in runs}
        yield Table(
            "Squared error of the person's next features, as a share of the mean's",
            ("Generated", "The last segment's"),
            {name: (error[:2] / error[2]).tolist() for name, error in errors.items()},
            digits=2,
        )

    def labels(self) -> Iterator[Table]:
        rows: dict[str, Sequence[float]] = {}
        cases = [(1.0, True), (0.25, False), (0.25, True), (0.1, False), (0.1, True)]
        for share, unlabelled in progress(cases, "Fewer labels"):
            run = partial(
                segments.run_with_fewer_labels, methods.brief(unlabelled=unlabelled), share
            )
            rest = f", {'with' if unlabelled else 'without'} the unlabelled steps" * (share < 1)
            guesses = [run(fold, self.seed, self.cache) for fold in self._folds]
            rows[f"{share:.0%}{rest}"] = segments.table_row(guesses, "final")
        yield Table("Semi-supervision: F1 by the share of steps that are labelled", _F1, rows)

    def tracks(self) -> Iterator[Table]:
        recordings = read_recordings(self.data)
        subjects = progress(sorted({r.person for r in recordings}), "Tracks")
        folds = [tracks.run_fold(recordings, s, self.seed, self.cache) for s in subjects]
        self.predictions += [("default", "tracks", *row) for fold in folds for row in fold.rows()]
        found = tracks.summarise(folds)
        yield Table(
            "Live, on box tracks: F1 now and a second ahead, and the percent of steps unanswered",
            (*_F1[:2], "Sub-activity ahead", "Affordance ahead", "Detection held", "Unanswered"),
            {**found.f1, "mean": np.mean(list(found.f1.values()), axis=0).tolist()},
        )
        yield Table(
            "The probability that an object is handled",
            ("Brier", "Brier of the base rate", "Calibration error"),
            found.handled,
            digits=3,
        )
        yield Table(
            f"The object of {found.reaches} reaches: percent named so long before the hand arrives",
            (*(f"{lead_s:g} s" for lead_s in tracks.LEADS_S), "Median lead (s)"),
            found.named,
        )
        times = [f"{time_s:g} s" for time_s in tracks.TIMELINE_TIMES_S]
        yield Table("Brier score of the sub-activity timelines", times, found.timelines, digits=2)

    def shipped(self) -> Iterator[Table]:
        recordings, rows = read_recordings(self.data), dict[str, Sequence[float]]()
        subjects = sorted({r.person for r in recordings})
        for name in ("shipped", "adapted"):
            run = partial(shipped.run_fold, recordings, adapted=name == "adapted")
            folds = {s: run(s, self.seed, self.cache) for s in progress(subjects, name.title())}
            for kind in ("settings", "test"):
                some = [s for s in subjects if (s in _SETTINGS_SUBJECTS) == (kind == "settings")]
                if some:
                    rows[f"{name}, {' and '.join(some)}"] = shipped.row([folds[s] for s in some])
        yield Table("The shipped model on box tracks", shipped.COLUMNS, rows, digits=3)
