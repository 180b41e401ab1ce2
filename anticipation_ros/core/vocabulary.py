"""The names of a task's activities."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from anticipation_ros.core.errors import InputError, MismatchError, suggestion
from anticipation_ros.core.limits import MAX_ACTIVITIES, MAX_NAME_LENGTH

IDLE = "idle"
UNKNOWN = "unknown"
RESERVED = (IDLE, UNKNOWN)
# What data sets call the time before and after a task.
BACKGROUND = ("background", "SIL")


class Vocabulary:
    """Distinct activity names in a fixed order. The last two are always `idle` and `unknown`."""

    def __init__(self, names: Iterable[str]) -> None:
        own = [name for name in dict.fromkeys(names) if name not in RESERVED]
        if len(own) > MAX_ACTIVITIES:
            raise InputError(f"there are {len(own)} activities, and the limit is {MAX_ACTIVITIES}")
        if not all(0 < len(name) <= MAX_NAME_LENGTH for name in own):
            raise InputError(f"an activity's name must have 1 to {MAX_NAME_LENGTH} characters")
        self.names: tuple[str, ...] = (*own, *RESERVED)
        self._indices = {name: index for index, name in enumerate(self.names)}

    @property
    def own(self) -> tuple[str, ...]:
        """The names without the reserved two."""
        return self.names[: -len(RESERVED)]

    def index(self, name: str) -> int:
        try:
            return self._indices[name]
        except KeyError:
            raise MismatchError(
                f"the model knows no activity {name[:MAX_NAME_LENGTH]!r}"
                + suggestion(name, self.names)
            ) from None

    def __contains__(self, name: object) -> bool:
        return name in self._indices

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Vocabulary) and self.names == other.names

    def __hash__(self) -> int:
        return hash(self.names)

    def __repr__(self) -> str:
        return f"Vocabulary({self.own})"


def task_index(tasks: Sequence[str], name: str) -> int:
    if name not in tasks:
        known = f"its tasks are {', '.join(tasks)}" if tasks else "it was trained without tasks"
        raise MismatchError(f"the model knows no task {name[:MAX_NAME_LENGTH]!r}: {known}")
    return tasks.index(name)
