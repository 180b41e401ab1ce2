"""Whether `train`'s card foretells what `evaluate` finds on new people, in the simulated kitchen.

Each trial trains on the features of four people and tests on the other two, several times over.
"""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from statistics import fmean

from timing import Row, print_table

from anticipation_ros.core.markov import MarkovChain
from anticipation_ros.core.recording import Recording
from anticipation_ros.evaluation.outcome import Job
from anticipation_ros.evaluation.run import evaluate
from anticipation_ros.io.datasets import Dataset
from anticipation_ros.io.model_folder import save_model
from anticipation_ros.models.common.job import Options
from anticipation_ros.simulation.kitchen import simulate
from anticipation_ros.simulation.script import write_script
from anticipation_ros.training.model import Origin, Trained, train_parts

TRIALS, TESTS = 6, 2
TRAINED_RUNS, TESTED_RUNS = 20, 10
HEADLINE = ("accuracy_now", "brier_now", "accuracy_10s", "brier_10s", "brier", "brier_gain")


def runs_of(people: set[str], first_seed: int, runs: int) -> list[Recording]:
    seeds = (seed for seed in count(first_seed) if write_script(seed, None).person.name in people)
    return [simulate(seed, tracks_hz=0, feature_size=16) for seed in islice(seeds, runs)]


def trial(number: int, path: Path) -> Iterator[dict[str, tuple[float, bool, float]]]:
    """Yield for each test, by metric: the gap, whether it is inside the interval, and its width."""
    people = [write_script(seed, None).person.name for seed in range(6)]
    new = {people[number % 6], people[(number + 1) % 6]}
    taught = runs_of(set(people) - new, 3000 + 300 * number, TRAINED_RUNS)
    parts = train_parts(taught, Options(seed=number), Origin("simulated", "", ""))
    entries = {part.part: part.entry for part in parts if isinstance(part, Trained)}
    model = save_model(path, entries, MarkovChain.fit(taught))
    card = entries["forecaster"].card
    for test in range(1, TESTS + 1):
        runs = tuple(runs_of(new, 3000 + 300 * number + 60 * test, TESTED_RUNS))
        found = evaluate(Job(model), Dataset(runs, (), runs, (), (), "simulated"), jobs=1).metrics
        yield {
            name: (found[name] - card["held_out"][name], low <= found[name] <= high, high - low)
            for name, (low, high) in card["held_out_intervals"].items()
        }


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        tests = [t for n in range(TRIALS) for t in trial(n, Path(name) / f"model{n}")]
    pairs = zip(tests[::TESTS], tests[1::TESTS], strict=True)
    agree = fmean(
        abs(one[name][0] - other[name][0]) <= 0.08 for one, other in pairs for name in one
    )
    yield Row("Two tests of one model and the same people agree within 0.08", 100 * agree, "%")
    for metric in (*HEADLINE, ""):
        found = [v for test in tests for name, v in test.items() if metric in (name, "")]
        gaps, inside, widths = zip(*found, strict=True)
        note = (
            f"{fmean(abs(gap) <= 0.08 for gap in gaps):.0%} of {len(gaps)} within 0.08; "
            f"mean gap {fmean(gaps):+.3f}, largest {max(map(abs, gaps)):.3f}; "
            f"mean width {fmean(widths):.2f}"
        )
        work = f"{metric or 'Every metric'} inside the card's interval, simulated"
        yield Row(work, 100 * fmean(inside), "%", at_least=90, note=note)


if __name__ == "__main__":
    print_table("card", rows())
