"""One step of the interaction model, with its outlook, as the number of objects grows."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count, islice

import numpy as np
from timing import Row, baseline, side_by_side

from anticipation_ros.core.clock import to_ns
from anticipation_ros.core.scene import Objects, Scene
from anticipation_ros.io.model_folder import ModelFolder
from anticipation_ros.simulation.kitchen import simulate

_STEPS = 11  # As many as a batch of rollouts takes, so that each call does the same work.
_REPEATS = 25


def run() -> Iterator[Row]:
    works = [_stepper(5), _stepper(32), _stepper(5, False), _stepper(5, False, batched=True)]
    *totals_s, b_s = side_by_side(*works, baseline(), repeats=_REPEATS)
    few_s, many_s, bare_s, batched_s = (total_s / _STEPS for total_s in totals_s)
    for work, step_s, at_most in (
        ("One interaction step with 5 objects, outlook included", few_s, 1.0),
        ("The same without timelines", bare_s, None),
        ("The same in batches, as `evaluate` runs it", batched_s, None),
    ):
        yield Row(
            work, step_s / b_s, "B", at_most, note=f"{step_s * 1e3:.3g} ms; B is {b_s * 1e3:.3g} ms"
        )
    yield Row(
        "One interaction step with 32 objects, beside 5",
        many_s / few_s,
        "x",
        32 / 5,
        note=f"{many_s * 1e3:.3g} ms",
    )


def _stepper(objects: int, timelines: bool = True, batched: bool = False) -> Callable[[], object]:
    model = ModelFolder.open().interaction("cpu")
    assert model is not None
    run = list(simulate(0, tracks_hz=model.rate_hz).scenes())
    there_and_back = run + run[::-1]
    scenes = (
        _with(
            there_and_back[step % len(there_and_back)],
            to_ns(1 + step / model.rate_hz),
            run[0].objects,
            objects,
        )
        for step in count()
    )
    # Made beforehand, so that only the steps are timed.
    ready, session = iter(list(islice(scenes, 2 * _REPEATS * _STEPS))), model.start(0, timelines)

    def work() -> None:
        some = islice(ready, _STEPS)
        for outlook in session.steps(some) if batched else map(session.step, some):
            # An unfamiliar scene would be answered with less work.
            assert outlook.health.status == 0

    return work


def _with(scene: Scene, stamp_ns: int, spare: Objects, total: int) -> Scene:
    """Keep so many of the scene's objects, and make up for the rest with copies of spare ones."""
    real = scene.objects
    kept = min(total, len(real.ids))
    copies = np.arange(kept, total) % len(spare.ids)
    objects = Objects(
        stamp_ns,
        (*real.ids[:kept], *(f"copy_{index}" for index in range(kept, total))),
        (*real.categories[:kept], *(spare.categories[index] for index in copies)),
        np.concatenate([real.centers[:kept], spare.centers[copies]]),
        np.concatenate([real.sizes[:kept], spare.sizes[copies]]),
        np.zeros((total, 0)),
    )
    return Scene(replace(scene.human, stamp_ns=stamp_ns), objects)
