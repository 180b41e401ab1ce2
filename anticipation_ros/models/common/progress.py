"""Progress bars for long work, on standard error and only in a terminal."""

from collections.abc import Iterable

from tqdm import tqdm


def progress[T](items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    bar: Iterable[T] = tqdm(items, description, total, leave=False, disable=None, delay=0.5)
    return bar
