"""Runs the milk planner in the simulated kitchen, beside a robot that only reacts."""

import argparse
import math
from collections.abc import Iterable
from statistics import fmean
from typing import NamedTuple

from milk_planner import FETCH_S, NEED, MilkPlanner

from anticipation_ros import api
from anticipation_ros.core.clock import to_s
from anticipation_ros.core.recording import Recording
from anticipation_ros.models.common.progress import progress
from anticipation_ros.simulation import kitchen

# With no lead, the same planner acts only once it sees the person reach for the milk.
LEADS_S = {"anticipates": FETCH_S, "only reacts": 0.0}


class Outcome(NamedTuple):
    needed: int  # Tasks that need milk.
    waiting_s: float  # The person's, on average over the tasks whose milk came.
    standing_s: float  # How long the milk stood unused, likewise.
    missed: int  # Tasks whose milk never came.
    needless: int  # Fetches in a task without milk, and second fetches.


def forecasts_of(model: api.Model, task: Recording) -> list[api.Forecast]:
    """Play one task's camera through the pipeline that the nodes run."""
    pipeline = model.pipeline(rate_hz=2.5, horizon_s=30)
    outputs = (output for frame in kitchen.inputs(task) for output in pipeline.push(frame))
    return [output for output in outputs if isinstance(output, api.Forecast)]


def lateness_s(task: Recording, forecasts: list[api.Forecast], lead_s: float) -> list[float]:
    """How long after the need each fetch ends. NaN in a task without milk."""
    need_s = next((s.start_s for s in task.activities if s.activity == NEED), math.nan)
    planner = MilkPlanner(lead_s)
    starts_ns = [f.stamp_ns for f in forecasts if planner.should_fetch(f, f.stamp_ns)]
    return [to_s(start_ns - task.origin_ns) + FETCH_S - need_s for start_ns in starts_ns]


def compare(model: api.Model, seeds: Iterable[int]) -> dict[str, Outcome]:
    needed, fetches = 0, {robot: [] for robot in LEADS_S}
    for seed in seeds:
        task = kitchen.simulate(seed, camera_hz=5, tracks_hz=0)
        needed += any(segment.activity == NEED for segment in task.activities)
        forecasts = forecasts_of(model, task)
        for robot, lead_s in LEADS_S.items():
            fetches[robot].append(lateness_s(task, forecasts, lead_s))
    return {robot: outcome(needed, by_task) for robot, by_task in fetches.items()}


def outcome(needed: int, fetches_by_task: list[list[float]]) -> Outcome:
    late_s = [
        first for fetches in fetches_by_task for first in fetches[:1] if not math.isnan(first)
    ]
    return Outcome(
        needed,
        waiting_s=fmean([max(0.0, seconds) for seconds in late_s] or [math.nan]),
        standing_s=fmean([max(0.0, -seconds) for seconds in late_s] or [math.nan]),
        missed=needed - len(late_s),
        needless=sum(map(len, fetches_by_task)) - len(late_s),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=30, help="how many simulated tasks to play")
    parser.add_argument("--seed", type=int, default=0, help="the first task")
    arguments = parser.parse_args()
    seeds = range(arguments.seed, arguments.seed + arguments.tasks)
    for robot, o in compare(api.load(), progress(seeds, "tasks")).items():
        print(
            f"A robot that {robot}: in {o.needed} of {len(seeds)} simulated tasks with milk, "
            f"the person waits {o.waiting_s:.1f} s and the milk stands {o.standing_s:.1f} s; "
            f"{o.missed} missed, {o.needless} needless fetches."
        )
