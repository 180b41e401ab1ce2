"""Progress bars for long work, on standard error and only in a terminal."""

from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")


def progress(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    bar: Iterable[T] = tqdm(items, description, total, leave=False, disable=None, delay=0.5)
    return bar
