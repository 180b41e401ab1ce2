"""Scores recordings, each in one pass and on as many cores as it is given."""

from __future__ import annotations

import math
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import joblib

from anticipation_ros.core.clock import to_ns
from anticipation_ros.core.errors import InputError
from anticipation_ros.core.forecast import Forecast
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.timeline import Timeline
from anticipation_ros.evaluation.arrivals import recorded
from anticipation_ros.evaluation.cuts import Cut, Listener, timed
from anticipation_ros.evaluation.lazy import settled
from anticipation_ros.evaluation.long_range import LongRange
from anticipation_ros.evaluation.play import Drive, Parts, Playback, Source, load_parts
from anticipation_ros.evaluation.short_range import ShortRangeTable
from anticipation_ros.evaluation.triggers import Question
from anticipation_ros.io.model_folder import ModelFolder
from anticipation_ros.models.common.progress import progress
from anticipation_ros.pipeline.settings import PipelineSettings

# At these shares of a recording, the timelines are kept for its picture.
_PICTURED = (0.1, 0.35, 0.6)


class Job(NamedTuple):
    model: ModelFolder
    settings: PipelineSettings = PipelineSettings()
    device: str = "auto"
    question: Question | None = None
    tell_task: bool = False

    def parts(self) -> Parts:
        return load_parts(str(self.model.path.resolve()), self.model.hash, self.device)


class Said(NamedTuple):
    """What else the forecast at a cut said."""

    status: str
    reason: str
    age_s: float
    time_left_s: float
    trigger_probability: float


class Futures(NamedTuple):
    stamp_s: float
    timelines: tuple[Timeline, ...]


@dataclass
class Outcome:
    recording: Recording  # Its labels, without its streams.
    drive: Drive
    listener: Listener
    long: LongRange
    short: ShortRangeTable
    said: list[Said] = field(default_factory=list)
    futures: list[Futures] = field(default_factory=list)
    signal: array[float] = field(default_factory=lambda: array("d"))  # Time, probability, ...
    model_hashes: set[str] = field(default_factory=set)
    unknown_labels: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)
    task_right: list[bool] = field(default_factory=list)  # At each cut, when it was not told.


def score_all(job: Job, sources: Sequence[tuple[Source, Drive]], jobs: int) -> list[Outcome]:
    """The result is the same for any number of jobs, and on any of joblib's back ends."""
    if jobs == 1:
        return [score(job, *source, bar=True) for source in progress(sources, "Scoring")]
    # The bar counts the tasks handed out, which every back end allows.
    tasks = (joblib.delayed(score)(job, *source) for source in progress(sources, "Scoring"))
    outcomes: list[Outcome] = joblib.Parallel(jobs, batch_size=1, pre_dispatch="n_jobs")(tasks)
    return outcomes


def score(job: Job, source: Source, drive: Drive, *, bar: bool = False) -> Outcome:
    playback, task = Playback(source), source.recording.task
    told = task if job.tell_task and drive else ""
    if drive == "recorded":
        arrivals = recorded(source.bag, playback.notes) if source.bag else iter(())
    else:
        arrivals = playback.through(job.parts(), job.model, job.settings, drive, told)
    labels = replace(playback.recording, images=None, features=None, scenes=None, recognised=())
    if not drive:
        labels = replace(labels, activities=())
    # As a node does with its inputs, give up on a publisher that has missed several heartbeats.
    silence_s = max(job.settings.forecast.timeout_s, 3 * job.settings.forecast.heartbeat_s)
    baseline = job.parts().baseline
    outcome = Outcome(
        labels,
        drive,
        Listener(labels, silence_s),
        LongRange(labels, chained=baseline is not None),
        ShortRangeTable(labels),
        notes=playback.notes,
    )
    forecasts = timed(arrivals, labels.origin_ns)
    if job.question:
        forecasts = _asking(job.question, forecasts, outcome)
    cuts, count = outcome.listener.cuts(forecasts), len(outcome.long.times_s)
    pictured = {int(part * count) for part in _PICTURED}
    for row, cut in enumerate(progress(cuts, labels.name, count) if bar else cuts):
        outcome.long.add(cut, baseline)
        outcome.short.add(cut)
        outcome.task_right += [] if told else _task_right(cut, task)
        outcome.said.append(_said(cut, job.question))
        if cut.claim and row in pictured and cut.claim.timelines:
            outcome.futures.append(Futures(cut.time_s - cut.age_s, cut.claim.timelines[:25]))
        if cut.forecast and cut.forecast.model_hash not in outcome.model_hashes:
            outcome.model_hashes.add(cut.forecast.model_hash)
            named = {segment.activity for segment in labels.activities}
            outcome.unknown_labels |= named.difference(cut.forecast.activities)
    outcome.short.close()
    if told:
        outcome.notes, playback.notes = playback.notes, []
        untold = timed(
            playback.through(job.parts(), job.model, job.settings, drive), labels.origin_ns
        )
        for cut in Listener(labels, silence_s).cuts(untold):
            outcome.task_right += _task_right(cut, task)
    outcome.notes += source.bag.damage if source.bag else ()
    return outcome


def _task_right(cut: Cut, task: str) -> list[bool]:
    """Nothing, unless the recording names a task that the model knows."""
    if not (cut.forecast and task in cut.forecast.tasks):
        return []
    return [bool(cut.claim and cut.claim.likeliest_task[0] == task)]


def _asking(
    question: Question, arrivals: Iterable[tuple[float, Forecast]], outcome: Outcome
) -> Iterator[tuple[float, Forecast]]:
    """Ask each forecast as it arrives. Like a careful planner, act on none that is not OK."""
    for arrival_s, forecast in arrivals:
        if forecast.ok and arrival_s >= 0:
            forecast = settled(forecast)
            if question.lead_s >= forecast.horizon_s:
                raise InputError(
                    f"a lead of {question.lead_s:g} s is beyond the forecasts' horizon_s "
                    f"of {forecast.horizon_s:g}"
                )
            now_ns = outcome.recording.origin_ns + to_ns(arrival_s)
            probability = forecast.starts_within(question.activity, question.lead_s, now_ns)
            outcome.signal.extend((arrival_s, probability))
        yield arrival_s, forecast


def _said(cut: Cut, question: Question | None) -> Said:
    forecast, probability = cut.claim, math.nan
    if forecast and question:
        probability = forecast.starts_within(question.activity, question.lead_s + cut.age_s)
    return Said(
        cut.state,
        cut.heard.health.reason.name if cut.heard else "",
        cut.age_s,
        forecast.current_time_left_s - cut.age_s if forecast else math.nan,
        probability,
    )
