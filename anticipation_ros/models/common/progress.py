"""Progress of long work, on standard error: a bar in a terminal, and otherwise a line at times."""

import sys
import time
from collections.abc import Iterable, Iterator, Sized

LINE_EVERY_S = 10.0
_said_s: float | None = None  # Shared, since long work may be many short loops.


def progress[T](items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    if sys.stderr.isatty():
        from tqdm import tqdm

        bar: Iterable[T] = tqdm(items, description, total, leave=False, delay=0.5)
        return bar
    return _in_lines(items, description, len(items) if isinstance(items, Sized) else total)


def restart_progress() -> None:
    """Begin new work, which the time of earlier work in this process must not make seem long."""
    global _said_s
    _said_s = None


def _in_lines[T](items: Iterable[T], description: str, total: int | None) -> Iterator[T]:
    global _said_s
    _said_s = _said_s or time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if time.monotonic() - _said_s >= LINE_EVERY_S:
            _said_s = time.monotonic()
            print(f"{description}: {done}" + f" of {total}" * bool(total), file=sys.stderr)
