"""Runs the milk planner in the simulated kitchen, beside a robot that only reacts."""

import argparse
from collections.abc import Iterable
from statistics import fmean
from typing import NamedTuple

from milk_planner import FETCH_S, NEED, MilkPlanner

from anticipation_ros import api
from anticipation_ros.core.clock import to_s
from anticipation_ros.core.recording import Recording
from anticipation_ros.simulation import kitchen

# With no lead, the same planner acts only once it sees the person reach for the milk.
LEADS_S = {"anticipates": MilkPlanner().lead_s, "only reacts": 0.0}


class Outcome(NamedTuple):
    needed: int  # Tasks that need milk.
    waiting_s: float  # The person's, on average over those tasks.
    standing_s: float  # How long the milk stood unused, likewise.
    missed: int  # It never came. The person then waits until the task's end, and for a fetch.
    needless: int  # Fetches in a task without milk, and second fetches.


def arrivals_s(model: api.Model, task: Recording, planner: MilkPlanner) -> list[float]:
    """Play one task's camera through the pipeline, and return when the milk arrived."""
    pipeline, arrivals_ns, reported = model.pipeline(rate_hz=2.5, horizon_s=30), [], 0
    for frame in kitchen.inputs(task):
        now_ns = frame.stamp_ns
        if reported < len(arrivals_ns) and now_ns >= arrivals_ns[reported]:
            pipeline.push(api.Event(now_ns, api.EventKind.DONE, NEED))
            reported += 1
        for output in pipeline.push(frame):
            if isinstance(output, api.Forecast) and planner.should_fetch(output, now_ns):
                arrivals_ns.append(now_ns + api.to_ns(FETCH_S))
    return [to_s(time_ns - task.origin_ns) for time_ns in arrivals_ns]


def measure(model: api.Model, seeds: Iterable[int], lead_s: float) -> Outcome:
    late_s, missed, needless = [], 0, 0
    for seed in seeds:
        task = kitchen.simulate(seed, camera_hz=5, tracks_hz=0)
        arrivals = arrivals_s(model, task, MilkPlanner(lead_s))
        need_s = next((s.start_s for s in task.activities if s.activity == NEED), None)
        needless += len(arrivals if need_s is None else arrivals[1:])
        if need_s is not None:
            missed += not arrivals
            late_s.append(min(arrivals, default=task.duration_s + FETCH_S) - need_s)
    waiting_s = fmean([max(0.0, seconds) for seconds in late_s] or [0.0])
    standing_s = fmean([max(0.0, -seconds) for seconds in late_s] or [0.0])
    return Outcome(len(late_s), waiting_s, standing_s, missed, needless)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=60, help="how many simulated tasks to play")
    parser.add_argument("--seed", type=int, default=0, help="the first task")
    arguments = parser.parse_args()
    seeds, shipped = range(arguments.seed, arguments.seed + arguments.tasks), api.load()
    for robot, lead_s in LEADS_S.items():
        o = measure(shipped, seeds, lead_s)
        print(
            f"A robot that {robot}: in {o.needed} of {len(seeds)} simulated tasks with milk, "
            f"the person waits {o.waiting_s:.1f} s and the milk stands {o.standing_s:.1f} s; "
            f"{o.missed} missed, {o.needless} needless fetches."
        )
