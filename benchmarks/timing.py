"""The stopwatch, the baseline and the row that every benchmark yields.

A benchmark is a module of this folder with `run() -> Iterator[Row]`. Run one with
`python benchmarks/run.py NAME`.
"""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple


class Row(NamedTuple):
    work: str
    value: float
    unit: str  # Such as "B", "x", "ms" or "MB".
    at_most: float | None = None
    at_least: float | None = None
    note: str = ""

    @property
    def met(self) -> bool | None:
        if self.at_most is not None:
            return bool(self.value <= self.at_most)
        return None if self.at_least is None else bool(self.value >= self.at_least)


def print_table(title: str, rows: Iterable[Row]) -> list[Row]:
    """Print each row as soon as it is measured."""
    print(f"\n### {title}\n\n| Work | Measured | Target | Notes |\n|---|---|---|---|", flush=True)
    printed = []
    for row in rows:
        sign, bound = ("≤", row.at_most) if row.at_least is None else ("≥", row.at_least)
        target = "" if bound is None else f"{sign} {bound:g}: {'met' if row.met else 'MISSED'}"
        value = f"{row.value:.3g}" if abs(row.value) < 1000 else f"{row.value:.0f}"
        print(f"| {row.work} | {value} {row.unit} | {target} | {row.note} |", flush=True)
        printed.append(row)
    return printed


def side_by_side(
    *works: Callable[[], object],
    repeats: int = 100,
    turns: int = 5,
    clock: Callable[[], float] = time.thread_time,
) -> list[float]:
    """Return each call's median seconds of CPU. They take turns, to meet the same load."""
    samples: list[list[float]] = [[] for _ in works]
    for _ in range(turns):
        for work, times in zip(works, samples, strict=True):
            work()  # Warms the caches.
            for _ in range(max(1, repeats // turns)):
                start = clock()
                work()
                times.append(clock() - start)
    return [statistics.median(times) for times in samples]


@cache
def baseline() -> Callable[[], object]:
    """B: one pass of a transformer of FUTR's size on one thread, the fastest peer's future."""
    import torch

    torch.set_num_threads(1)
    model = torch.nn.Transformer(
        128, 8, num_encoder_layers=2, num_decoder_layers=1, dim_feedforward=512, batch_first=True
    ).eval()
    tokens, queries = torch.randn(1, 137, 128), torch.randn(1, 8, 128)

    def work() -> object:
        with torch.inference_mode():
            return model(tokens, queries)

    return work


def in_b(
    name: str, work: Callable[[], object], at_most: float | None = None, repeats: int = 100
) -> Row:
    """Time a call beside the baseline."""
    ours_s, b_s = side_by_side(work, baseline(), repeats=repeats)
    return Row(
        name, ours_s / b_s, "B", at_most, note=f"{ours_s * 1e3:.3g} ms; B is {b_s * 1e3:.3g} ms"
    )
