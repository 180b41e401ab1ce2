"""A robot's logs of `activity_events` as recordings, one for each run of a task."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from statistics import median, median_low

from anticipation_ros.core import topics
from anticipation_ros.core.clock import to_ns, to_s
from anticipation_ros.core.errors import InputError
from anticipation_ros.core.limits import MAX_ACTIVITIES, MAX_NAME_LENGTH, MAX_RECORDING_S
from anticipation_ros.core.observations import Event, EventKind
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.timeline import Segment
from anticipation_ros.core.vocabulary import IDLE
from anticipation_ros.io.bags import Bag
from anticipation_ros.io.labels.spelling import spelt
from anticipation_ros.io.tables import some

_STEP_KINDS = (EventKind.STARTED, EventKind.DONE)
# A stamp that is further from the time received than these is on another clock.
_AHEAD_NS, _DATED_BACK_NS = to_ns(5), to_ns(3600)
# A silence ends a run if it lasts this long, and so many of the log's usual intervals.
_SILENCE_S, _SILENT_INTERVALS = 600.0, 10
_RARE_ENDING = 0.1  # Of the runs that reach a step.


@dataclass
class _Step:
    activity: str
    start_ns: int | None  # None: not logged.
    end_ns: int | None
    done: bool = False

    @property
    def length_s(self) -> float | None:
        if self.start_ns is None or self.end_ns is None:
            return None
        return to_s(self.end_ns - self.start_ns)


@dataclass
class _Run:
    task: str = ""
    steps: list[_Step] = field(default_factory=list)
    opened_ns: int | None = None  # The RESET or TASK just before it.
    closed_ns: int | None = None  # The one just after it.
    over: bool = False  # Whether the log went on after it.

    @property
    def bound_s(self) -> float | None:
        """The longest that the step with no logged length can have lasted."""
        first, last = self.steps[0], self.steps[-1]
        if first.start_ns is None:
            return _Step("", self.opened_ns, first.end_ns).length_s
        return _Step("", last.start_ns, self.closed_ns).length_s


def has_events(bag: Bag) -> bool:
    return bool(bag.candidates([topics.EVENTS]))


def has_sensors(bag: Bag) -> bool:
    return bool(bag.candidates([topic for topic in topics.INPUTS if topic is not topics.EVENTS]))


def logged_runs(
    logs: Sequence[tuple[Bag, Recording]], known: Collection[str], notes: list[str], *, closed: bool
) -> list[Recording]:
    """Each log comes with a recording that has its name, its person, and a task for untold runs."""
    logged = [_events(bag, notes) for bag, _ in logs]
    names = [event.activity for events in logged for event in events if event.kind in _STEP_KINDS]
    if len(set(names)) > MAX_ACTIVITIES:
        raise InputError(
            f"the events name {len(set(names))} activities, and the limit is {MAX_ACTIVITIES}"
        )
    spellings = spelt(names, known, closed=closed)
    if strangers := sorted(set(names) - spellings.keys()):
        notes.append(
            f"events about {some(map(repr, strangers))} are left out as unknown or misspelt"
        )
    by_log = [list(_runs(_respelt(events, spellings))) for events in logged]
    runs = [run for own in by_log for run in own]
    if not any(run.bound_s or any(step.length_s for step in run.steps) for run in runs):
        notes += [f"the events of {bag.name} give the length of no step" for bag, _ in logs]
        return []
    notes.append(
        f"the events of {some(bag.name for bag, _ in logs)} stand in for labels, "
        f"and hold {len(runs)} run{'s' * (len(runs) > 1)}"
    )
    if guessed := _fill_lengths(runs):
        notes.append(
            f"in {guessed} of those runs the first or last step has no logged length, so it is "
            "estimated: send both STARTED and DONE for such a step"
        )
    endings = Counter((run.task, run.steps[-1].activity) for run in runs)
    reached = Counter((run.task, name) for run in runs for name in {s.activity for s in run.steps})
    recordings = []
    for (bag, owner), own in zip(logs, by_log, strict=True):
        if not own:
            notes.append(f"the events of {bag.name} hold no step")
        for number, run in enumerate(own, 1):
            last = run.task, run.steps[-1].activity
            # A run is taken to be finished, unless it stops where nearly all the others go on.
            rare = endings[last] == 1 or endings[last] < _RARE_ENDING * reached[last]
            cut_short = rare and reached[last] > 2 and not (run.over and run.steps[-1].done)
            recordings.append(
                replace(
                    owner,
                    name=owner.name if len(own) == 1 else f"{owner.name}#{number}",
                    task=run.task or owner.task,
                    origin_ns=run.steps[0].start_ns or 0,
                    finished=not cut_short and (owner.finished or number < len(own)),
                    activities=tuple(_segments(run.steps)),
                )
            )
    return recordings


def _events(bag: Bag, notes: list[str]) -> list[Event]:
    """Return the events that were not withdrawn, on one clock and in the order of their times."""
    heard: list[tuple[Event, int]] = []
    faults = []
    for message in bag.messages([topics.EVENTS]):
        try:
            event = message.value()
            if event.kind is not EventKind.RESET and not 0 < len(event.activity) <= MAX_NAME_LENGTH:
                raise InputError(f"an event needs a name of 1 to {MAX_NAME_LENGTH} characters")
            heard.append((event, message.receive_ns))
        except InputError as error:
            faults.append(error)
    if faults:
        notes.append(f"{len(faults)} events of {bag.name} are left out: {faults[0]}")
    sessions: list[list[Event]] = [[]]  # No event reaches back beyond a RESET.
    for event in _dated(heard):
        if event.kind is EventKind.RESET:
            sessions += [[event], []]
        elif event.kind is not EventKind.RETRACT:
            sessions[-1].append(event)
        elif about := [i for i, e in enumerate(sessions[-1]) if e.activity == event.activity]:
            del sessions[-1][about[-1]]
    return [event for own in sessions for event in sorted(own, key=lambda event: event.stamp_ns)]


def _dated(heard: Sequence[tuple[Event, int]]) -> list[Event]:
    """Go by the time received where a stamp is unset, or on another clock than the others."""
    stamps_ns = [event.stamp_ns for event, _ in heard]
    near = [-_AHEAD_NS <= received_ns - e.stamp_ns <= _DATED_BACK_NS for e, received_ns in heard]
    # A simulator's clock need not run at the recorder's rate.
    if all(stamps_ns) and not any(near) and all(b > a - _AHEAD_NS for a, b in pairwise(stamps_ns)):
        return [event for event, _ in heard]
    return [
        event if event.stamp_ns and is_near else event._replace(stamp_ns=received_ns)
        for (event, received_ns), is_near in zip(heard, near, strict=True)
    ]


def _respelt(events: Sequence[Event], spellings: dict[str, str]) -> list[Event]:
    return [
        event._replace(activity=spellings[event.activity]) if event.kind in _STEP_KINDS else event
        for event in events
        if event.kind not in _STEP_KINDS or event.activity in spellings
    ]


def _runs(events: Sequence[Event]) -> Iterator[_Run]:
    only_done = not any(event.kind is EventKind.STARTED for event in events)
    times_ns = [event.stamp_ns for event in events if event.kind in _STEP_KINDS]
    usual_s = median_low([to_s(b - a) for a, b in pairwise(times_ns) if b > a] or [0.0])
    silence_ns = to_ns(max(_SILENCE_S, _SILENT_INTERVALS * usual_s))
    runs, first_ns, last_ns = [_Run()], 0, 0
    for stamp_ns, kind, name in events:
        run = runs[-1]
        last = run.steps[-1] if run.steps else None
        under_way = last if last and last.end_ns is None else None
        ends_step = under_way is not None and kind is EventKind.DONE and under_way.activity == name
        if kind is EventKind.DONE and not (ends_step or only_done):
            continue  # The robot's deed.
        silent = stamp_ns - last_ns > silence_ns and not ends_step
        if last and (
            silent or kind not in _STEP_KINDS or to_s(stamp_ns - first_ns) > MAX_RECORDING_S / 2
        ):
            run.over, run.closed_ns = True, None if silent or kind in _STEP_KINDS else stamp_ns
            runs.append(run := _Run())
            last = under_way = None
        if kind not in _STEP_KINDS:
            run.task, run.opened_ns = name if kind is EventKind.TASK else "", stamp_ns
        elif last is None and silent:
            run.opened_ns = None
        first_ns, last_ns = first_ns if last else stamp_ns, stamp_ns
        if kind is EventKind.DONE and only_done:  # A step begins when the one before it is done.
            if not (last and last.activity == name):
                run.steps.append(_Step(name, last.end_ns if last else None, stamp_ns, done=True))
        elif under_way and (
            ends_step or (kind is EventKind.STARTED and name != under_way.activity)
        ):
            under_way.end_ns, under_way.done = stamp_ns, ends_step or name == IDLE
            under_way = None
        if kind is EventKind.STARTED and under_way is None and name != IDLE:
            run.steps.append(_Step(name, stamp_ns, None))
    for run in runs:
        run.steps = [step for step in run.steps if step.length_s is None or step.length_s > 0]
        if run.steps:
            yield run


def _fill_lengths(runs: Sequence[_Run]) -> int:
    """Give a length to each run's step that has none, and return how many are only estimates.

    That is the last step if no DONE closes it, or the first in a log of only DONE events. It
    reaches to the RESET or TASK beside it, unless that is far too soon or too late for a step.
    """
    lengths_s = defaultdict[str, list[float]](list)
    for step in (step for run in runs for step in run.steps):
        if length_s := step.length_s:
            lengths_s[step.activity].append(length_s)
    everything_s = [length_s for own in lengths_s.values() for length_s in own]
    unknown = [(run.bound_s, step) for run in runs for step in run.steps if step.length_s is None]
    limits_s = {
        name: (median(own) / 10, 2 * max(own))
        if (own := lengths_s.get(name) or everything_s)
        else (0, MAX_RECORDING_S)
        for name in {step.activity for _, step in unknown}
    }
    left = []
    for bound_s, step in unknown:
        least_s, most_s = limits_s[step.activity]
        if bound_s and least_s <= bound_s <= most_s:
            _give(step, bound_s)
            lengths_s[step.activity].append(bound_s)
        else:
            left.append(step)
    everything_s = [length_s for own in lengths_s.values() for length_s in own]
    for step in left:
        _give(step, median(lengths_s.get(step.activity) or everything_s))
    return len(left)


def _give(step: _Step, length_s: float) -> None:
    if step.start_ns is None:
        step.start_ns = (step.end_ns or 0) - to_ns(length_s)
    else:
        step.end_ns = step.start_ns + to_ns(length_s)


def _segments(steps: Sequence[_Step]) -> Iterator[Segment]:
    origin_ns = reached_ns = steps[0].start_ns or 0
    for step in steps:
        start_ns, end_ns = step.start_ns or 0, step.end_ns or 0
        if start_ns > reached_ns:
            yield Segment(IDLE, to_s(reached_ns - origin_ns), to_s(start_ns - reached_ns))
        yield Segment(step.activity, to_s(start_ns - origin_ns), to_s(end_ns - start_ns))
        reached_ns = end_ns
