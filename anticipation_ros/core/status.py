"""How far a result can be trusted, and why."""

from enum import IntEnum
from typing import NamedTuple


class Status(IntEnum):
    """The constants of FutureActivities.msg."""

    OK = 0
    WAITING = 1
    DEGRADED = 2
    STALE = 3


class Reason(IntEnum):
    """The constants of Reason.msg."""

    NONE = 0
    NO_INPUT = 1
    INPUT_STOPPED = 2
    SWITCHED_OFF = 3
    BAD_INPUT = 4
    MODEL_MISMATCH = 5
    UNFAMILIAR_INPUT = 6
    NO_PERSON = 7
    CLOCK_SKEW = 8
    HISTORY_LOST = 9
    NO_OBJECTS = 10
    FROZEN_INPUT = 11
    SEVERAL_PEOPLE = 12


class Health(NamedTuple):
    status: Status = Status.OK
    reason: Reason = Reason.NONE
    text: str = ""

    @property
    def has_data(self) -> bool:
        return self.status in (Status.OK, Status.DEGRADED)


HEALTHY = Health()


def switched_off(text: str) -> Health:
    return Health(Status.WAITING, Reason.SWITCHED_OFF, text)
