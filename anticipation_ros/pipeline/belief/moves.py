"""What passing time and each kind of fact do to the belief's states."""

from __future__ import annotations

import numpy as np

from anticipation_ros.core.arrays import Floats
from anticipation_ros.core.history import Span
from anticipation_ros.pipeline.belief.past import Past
from anticipation_ros.pipeline.belief.states import Origins, States
from anticipation_ros.pipeline.belief.transitions import Transitions

# The share of changes at which a person gives up a run and begins another. Frames err, and every
# error looks like a step done twice, so they must show it more clearly than events.
_GIVES_UP_SEEN, _GIVES_UP_STATED = 0.0003, 0.01
_STRAIGHT_ON = 0.3  # The share of finished runs that the next follows with no rest.
_MISRECOGNISED, _DOUBTED_SPANS = 0.05, 3  # A fact may show the newest spans to have been wrong.
_TOLD_LATE, _TOLD_WRONGLY = 0.2, 1e-7  # That a task is told in mid-run, and that it is another.
_ORIGINS, _ALL_ORIGINS = 24, 128


def flowed(model: Transitions, states: States, elapsed_s: float, at_s: float) -> States:
    """Let time pass. Only the heaviest origins end: the others wait until they are heavy."""
    onward = -np.expm1(-elapsed_s * model.rates)
    ending = (1 - onward) * -np.expm1(-elapsed_s * model.early_rates)
    ending[-1], onward[-1] = -np.expm1(-elapsed_s * (model.rates[-1] + model.early_rates)), 0
    origins = Origins.of(model, states.weighed(ending), at_s, _ORIGINS)
    ends = np.zeros(states.mass.shape[1:], bool)
    ends.flat[origins.cells] = True
    later = States(*(array[:-1] for array in states.weighed(onward)))
    kept = states.weighed(1 - onward - ending * ends).joined_by(later, phases=slice(1, None))
    return _changed(model, kept, origins, at_s, _GIVES_UP_SEEN)


def resumed(model: Transitions, states: States, at_s: float, anew: float) -> States:
    """End the pause that all states are in, and let any activity follow."""
    origins = Origins.of(model, states, at_s, _ALL_ORIGINS)
    return _changed(model, states.weighed(0.0), origins, at_s, anew)


def interrupted(model: Transitions, states: States, at_s: float) -> States:
    """From this time on, what happened is unknown."""
    origins = Origins.of(model, states, at_s, _ALL_ORIGINS)
    rows = np.tile(_only(model, model.unknown), (len(origins.rows), 1))
    return states.weighed(0.0).joined_by(origins.arrivals(model, rows))


def left(model: Transitions, states: States, at_s: float, share: float) -> States:
    """With this probability the person has gone, and whoever comes begins anew."""
    origins = Origins.of(model, states, at_s, _ALL_ORIGINS)
    waiting = model.task_shares[:, None] * _only(model, model.idle)
    fresh = origins.anew(np.full(len(origins.mass), share), waiting, _fact(model, at_s))
    return states.weighed(1 - share).joined_by(fresh)


def started(model: Transitions, states: States, activity: int, at_s: float) -> States:
    only = _only(model, activity)
    origins = Origins.of(model, states.weighed(1 - only), at_s, _ALL_ORIGINS)
    rows = origins.rows * only
    for place, cell in enumerate(origins.cells.tolist()):
        task, column = divmod(cell % model.first.size, model.over + 1)
        spans = origins.before[place].spans(model.name(column), at_s)
        options = [(rows[place, activity], origins.ended[place])]
        options += _corrections(model, task, spans, activity, at_s)
        rows[place, activity] = sum(weight for weight, _ in options)
        origins.ended[place] = max(options, key=lambda option: option[0])[1]
    anew = _begun(origins) * (_GIVES_UP_STATED + origins.rows[:, model.over])
    result = states.weighed(only).joined_by(origins.arrivals(model, rows))
    result = result.joined_by(origins.anew(anew, model.first * only, _fact(model, at_s)))
    return _stated(result, activity)


def finished(model: Transitions, states: States, activity: int, at_s: float) -> States:
    """The activity under way is complete: a pause begins, or the task is over."""
    under_way = _stated(states.weighed(_only(model, activity)), activity)
    origins = Origins.of(model, under_way, at_s, _ALL_ORIGINS)
    ends = origins.rows[:, model.over, None]
    rows = ends * _only(model, model.over) + (1 - ends) * _only(model, model.idle)
    result = states.weighed(0.0).joined_by(origins.arrivals(model, rows))
    return _stated(_stated(result, model.idle), model.over)


def told(model: Transitions, states: States, task: int, at_s: float) -> States:
    origins = Origins.of(model, states, at_s, _ALL_ORIGINS)
    this = np.arange(len(model.task_shares))[:, None] == task  # (T, 1)
    begun, ends = _begun(origins), origins.rows[:, model.over]
    goes_on = np.zeros(states.mass.shape[1:])
    goes_on.flat[origins.cells] = np.where(begun, _TOLD_LATE * (1 - ends), 1)
    waiting = model.task_shares[:, None] * this * _only(model, model.idle)
    fresh = origins.anew(begun * (_GIVES_UP_STATED + ends), waiting, _fact(model, at_s))
    return states.weighed(goes_on * np.where(this, 1, _TOLD_WRONGLY)).joined_by(fresh)


def _changed(
    model: Transitions, kept: States, origins: Origins, at_s: float, gives_up: float
) -> States:
    rows = origins.rows
    was_over = origins.cells % (model.over + 1) == model.over
    straight_on = rows[:, model.over] * np.where(was_over, 1, _STRAIGHT_ON)
    rows[:, model.over] -= straight_on
    gives_up_now = gives_up * _begun(origins)
    arrivals = origins.arrivals(model, rows * (1 - gives_up_now[:, None]))
    anew = gives_up_now + (1 - gives_up_now) * straight_on
    fresh = origins.anew(anew, model.first, Past(model.start, at_s))
    return kept.joined_by(arrivals, fresh)


def _corrections(
    model: Transitions, task: int, spans: tuple[Span, ...], activity: int, at_s: float
) -> list[tuple[float, Past]]:
    """Return weighted pasts in which the newest recognised spans were really this activity."""
    doubted = 0
    while doubted < min(_DOUBTED_SPANS, len(spans)) and not spans[-1 - doubted].certain:
        doubted += 1
    options: list[tuple[float, Past]] = []
    past, chance = Past(model.start, at_s - sum(span.duration_s for span in spans)), 1.0
    for place, (name, duration_s, certain) in enumerate(spans if doubted else ()):
        column, later = model.vocabulary.index(name), len(spans) - place
        if later <= doubted and column == activity:  # It never ended.
            options.append((_MISRECOGNISED ** (later - 1), past))
        elif later <= doubted and place:
            options.append((_MISRECOGNISED**later * chance, past))
        (row,), (context,) = model.rows([(task, past.context, column)])
        before = past.before_a_fact() if certain else past
        past, chance = Past(context, past.end_s + duration_s, before, name), row[activity]
    return options


def _stated(states: States, column: int) -> States:
    pasts = states.pasts.copy()
    pasts[..., column] = np.frompyfunc(Past.before_a_fact, 1, 1)(pasts[..., column])
    return states._replace(pasts=pasts)


def _begun(origins: Origins) -> Floats:
    return np.array([bool(past.context.done) for past in origins.ended], float)


def _fact(model: Transitions, at_s: float) -> Past:
    return Past(model.start, at_s).before_a_fact()


def _only(model: Transitions, column: int) -> Floats:
    return (np.arange(model.over + 1) == column).astype(float)
