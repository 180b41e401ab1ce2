"""The forecaster's speed, and how it grows with the job."""

from __future__ import annotations

import itertools
import time
import tracemalloc
from collections.abc import Callable, Iterator

import numpy as np
from timing import Row, in_b, side_by_side

from anticipation_ros import api
from anticipation_ros.core.history import Account, History, Span
from anticipation_ros.core.parts import Forecaster
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.settings import Sampling
from anticipation_ros.core.timeline import Segment
from anticipation_ros.models.common.job import Options
from anticipation_ros.models.forecaster.paper import PaperForecaster
from anticipation_ros.models.forecaster.paper_sampler import sample
from anticipation_ros.models.forecaster.runs import Run
from anticipation_ros.models.forecaster.training.fit import fit_forecaster
from anticipation_ros.models.forecaster.training.paper import fit_networks

Steps = list[tuple[str, float]]

# The first parts of short and long recipes.
BREAKFASTS: list[Steps] = [
    [("SIL", 2.0), ("take_cup", 4.5)],
    [("SIL", 3.0), ("take_bowl", 6.0), ("pour_cereals", 5.0)],
    [("SIL", 4.0), ("pour_oil", 14.0), ("crack_egg", 12.0)],
    [("SIL", 5.0), ("take_knife", 5.0), ("cut_bun", 15.0)],
    [("SIL", 3.0), ("take_plate", 6.0), ("cut_fruit", 30.0), ("put_fruit2bowl", 3.0)],
]


def anew(work: Callable[[Steps], object], histories: list[Steps]) -> Callable[[], object]:
    """Return a call that does the work for the next history, changed so that no cache has it."""
    cases = zip(itertools.cycle(histories), itertools.cycle(np.arange(0, 2, 0.06).tolist()))

    def call() -> object:
        ((name, seconds), *rest), more_s = next(cases)
        return work([(name, seconds + more_s), *rest])

    return call


def run() -> Iterator[Row]:
    model = api.load()
    forecaster = model.forecaster
    assert forecaster is not None
    few = anew(lambda steps: model.forecast(steps, horizon_s=60, rollouts=25), BREAKFASTS)
    full = anew(model.forecast, BREAKFASTS)
    yield in_b("25 futures for a new history, 60 s ahead", few, 0.4, repeats=300)
    yield in_b("The full default forecast for a new history", full, 1.5)
    yield _going_on(model)
    yield _beside_paper(forecaster, few)
    doubting = anew(lambda steps: model.forecast(steps, recognised=True), BREAKFASTS)
    yield in_b("The full forecast for a new recognised history", doubting, 3)
    yield in_b(
        "The full forecast for a new belief of 8 accounts",
        anew(lambda steps: model.forecast(_belief(steps)), BREAKFASTS),
        3,
    )

    salad = [("cut_fruit", 20.0), ("put_fruit2bowl", 4.0)]
    usual = anew(model.forecast, [salad * 25])
    yield from _growth("history (500 segments)", usual, anew(model.forecast, [salad * 250]), 1.5)
    many = anew(lambda steps: model.forecast(steps, rollouts=10 * Sampling.rollouts), BREAKFASTS)
    yield from _growth("rollouts", full, many, 10)
    yield from _vocabulary()


def _going_on(model: api.Model) -> Row:
    """The mean, not the median, so that it counts the calls that draw anew."""
    *done, (current, _) = BREAKFASTS[2]

    def twenty_seconds() -> None:
        for elapsed_s in np.arange(1, 21, 0.05).tolist():
            model.forecast([*done, (current, elapsed_s)])

    row = in_b("The same while an activity goes on, at 20 Hz", twenty_seconds, 0.5, repeats=5)
    return row._replace(value=row.value / 400, note="the mean of 400 calls")


def _beside_paper(forecaster: Forecaster, ours: Callable[[], object]) -> Row:
    """The paper's networks learn the shipped model's own timelines, so draw as many segments."""
    vocabulary = forecaster.vocabulary
    timelines = forecaster.forecast(History(), Sampling(1200, 60, 100, 100), 0).timelines
    runs = [Run.of(timeline.segments, vocabulary, True) for timeline in timelines]
    paper = PaperForecaster(vocabulary, fit_networks(runs, len(vocabulary), 0, "cpu"))
    rng = np.random.default_rng(0)

    def one_at_a_time(steps: Steps) -> object:
        observed = Run.of([Span(*step) for step in steps], vocabulary)
        return [sample(paper, observed, 60, 1, rng) for _ in range(25)]

    ours_s, paper_s = side_by_side(ours, anew(one_at_a_time, BREAKFASTS), repeats=50)
    note = f"the paper's takes {paper_s * 1e3:.3g} ms"
    return Row("25 futures, beside the paper's sampler", paper_s / ours_s, "x", None, 50, note)


def _belief(steps: Steps) -> History:
    others = [other[-1][0] for other in BREAKFASTS] + ["pour_milk", "pour_water"]
    spans = tuple(Span(*step) for step in steps)
    rivals = [Account(0.1, (*spans, Span(other, 1.0))) for other in others]
    return History((Account(1.0, spans), *rivals))


def _growth(
    what: str, usual: Callable[[], object], larger: Callable[[], object], at_most: float
) -> Iterator[Row]:
    usual_s, larger_s = side_by_side(usual, larger, repeats=25)
    yield Row(f"Time at ten times the {what}", larger_s / usual_s, "x", at_most)
    usual_mb, larger_mb = _peak_mb(usual), _peak_mb(larger)
    note = f"{larger_mb:.1f} MB"
    yield Row(f"Memory at ten times the {what}", larger_mb / usual_mb, "x", at_most, note=note)


def _peak_mb(work: Callable[[], object]) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def _task(activities: int) -> list[Recording]:
    """Ten made-up runs of 9 s steps, in which neighbours sometimes swap. 400 take an hour."""
    rng, recordings = np.random.default_rng(0), []
    for number in range(10):
        order = np.argsort(np.arange(activities) + rng.normal(0, 0.5, activities))
        lengths_s = 9 * rng.lognormal(0, 0.3, activities)
        steps = zip(order, lengths_s.cumsum() - lengths_s, lengths_s, strict=True)
        segments = tuple(Segment(f"step_{a}", start_s, s) for a, start_s, s in steps)
        recordings.append(Recording(f"run_{number}", activities=segments))
    return recordings


def _vocabulary() -> Iterator[Row]:
    works, training_s = [], []
    for activities in (40, 400):
        start_s = time.process_time()
        fitted = fit_forecaster(_task(activities), Options())
        training_s.append(time.process_time() - start_s)

        def work(steps: Steps, forecaster: Forecaster = fitted.part) -> object:
            return forecaster.forecast(History.of(steps), Sampling(), 0)

        works.append(anew(work, [[(f"step_{a}", 9.0) for a in range(10)]]))
    yield from _growth("vocabulary (400 activities)", works[0], works[1], 10)
    note = f"{training_s[1]:.0f} s; held-out Brier {fitted.scores['brier']:.2f}"
    work_name = "Training time at ten times the vocabulary and recording length"
    yield Row(work_name, training_s[1] / training_s[0], "x", 100, note=note)
