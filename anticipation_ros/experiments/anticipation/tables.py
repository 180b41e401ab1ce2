"""Lays the splits' sums out as tables. Each function takes one set of arrays for each split."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from anticipation_ros.core.arrays import Floats
from anticipation_ros.core.metrics.anticipation import calibration_error
from anticipation_ros.core.metrics.bootstrap import interval
from anticipation_ros.experiments.anticipation import quoted
from anticipation_ros.experiments.anticipation.protocol import OBSERVED, PREDICTED, cells
from anticipation_ros.experiments.cache import Arrays
from anticipation_ros.experiments.results import Table

_CELLS = [f"{100 * seen:.0f}+{100 * ahead:.0f}" for seen in OBSERVED for ahead in PREDICTED]
_INTERVAL = ["Mean", "2.5%", "97.5%"]
_INPUTS = {"true": "true labels observed", "recognised": "recognised labels observed"}
_MEANS = {model: f"{model}/mean" for model in ("3-grams", "networks")}
_MODES = {model: f"{model}/single" for model in ("3-grams", "networks")}
_PEERS = {
    "networks, mode": "networks/single",
    "networks, top-1": "networks/top-1",
    "networks, top-1 by accuracy": "networks/top-1 by accuracy",
    "hold the last label": "hold/single",
}
# Each of the paper's tables: its input, its subject, and the score behind each row.
_PAPER = {
    1: (
        "true",
        "mean of 25 samples",
        {f"{n}-grams": f"{n}-grams/mean" for n in (2, 3, 4)}
        | {"networks, negative lengths drawn again": "networks/mean, truncated"}
        | _MEANS,
    ),
    2: ("true", "the mode", _MODES),
    3: ("recognised", "mean of 25 samples", _MEANS),
    4: ("recognised", "the mode", _MODES),
    5: ("recognised", "5 runs", {f"{n} samples": f"networks/{n} samples" for n in (5, 10, 25, 50)}),
    6: ("true", "beside others", _PEERS),
    7: ("recognised", "beside others", _PEERS),
}


def _cells(splits: Sequence[Arrays], name: str) -> Floats:
    """Return (runs, 8 cells + their mean), averaged over the splits."""
    scores = np.mean([cells(split[name].sum(axis=0)) for split in splits], axis=0)
    by_run = (
        scores.reshape(len(OBSERVED), -1, len(PREDICTED)).swapaxes(0, 1).reshape(-1, len(_CELLS))
    )
    return np.column_stack([by_run, by_run.mean(axis=1)])


def paper_tables(data: str, splits: Sequence[Arrays]) -> Iterator[Table]:
    for number, (source, subject, names) in _PAPER.items():
        if f"{source}/hold/single" not in splits[0]:
            continue
        rows: dict[str, Sequence[float]] = {}
        theirs = {row: v for (n, row), v in quoted.MOC.get(data, {}).items() if n == number}
        for row in {**names, **theirs}:
            if row in names:
                runs = 100 * _cells(splits, f"{source}/{names[row]}")
                rows[row] = runs.mean(axis=0).tolist()
                if len(runs) > 1:
                    rows[f"{row}, standard deviation"] = runs.std(axis=0, ddof=1).tolist()
            if row in theirs:
                rows[f"{row} (quoted)"] = [*theirs[row], float(np.mean(theirs[row]))]
        title = (
            f"Table {number}, {data}: MoC by observed + predicted %, {_INPUTS[source]}, {subject}"
        )
        yield Table(title, [*_CELLS, "Mean"], rows)

    right, total = np.transpose([split["next segment"] for split in splits])
    rows = {"networks": [100 * float(np.mean(right / total))]}
    rows.update({f"{row} (quoted)": [v] for row, v in quoted.NEXT_SEGMENT.get(data, {}).items()})
    yield Table(f"Table 8, {data}: the next segment's label", ["Accuracy"], rows)
    yield from _scored(data, [splits], brier=True)


def default_tables(data: str, seeds: Sequence[Sequence[Arrays]]) -> Iterator[Table]:
    """It takes the splits of each seed."""
    yield from _scored(data, seeds, brier=False)
    yield from _scored(data, seeds, brier=True)


def _scored(data: str, seeds: Sequence[Sequence[Arrays]], *, brier: bool) -> Iterator[Table]:
    # All seeds score the same frames, so the score of their sums is the mean of their scores.
    splits = [
        {name: np.sum([arrays[name] for arrays in split], axis=0) for name in split[0]}
        for split in zip(*seeds, strict=True)
    ]
    scale, several = 1 if brier else 100, len(seeds) > 1
    for source, observed in _INPUTS.items():
        rows: dict[str, Sequence[float]] = {}
        for name in sorted(splits[0]):
            if name.startswith(f"{source}/") and ("brier" in name) == brier:
                means = interval(
                    [split[name] for split in splits],
                    lambda s: float(cells(s).mean()),
                    recentred=not brier,
                )
                values = np.append(_cells(splits, name)[0, :-1], means)
                if several:
                    by_seed = [_cells(theirs, name)[0, -1] for theirs in seeds]
                    values = np.append(values, np.std(by_seed, ddof=1))
                rows[name.partition("/")[2].replace("/", ": ")] = (scale * values).tolist()
        if rows:
            title = f"{data}: {'Brier score' if brier else 'MoC'}, {observed}"
            spread = [f"Standard deviation of {len(seeds)} seeds"] * several
            yield Table(title, [*_CELLS, *_INTERVAL, *spread], rows, 3 if brier else 1)


def planner_tables(data: str, splits: Sequence[Arrays]) -> Iterator[Table]:
    rows: dict[str, Sequence[float]] = {}
    for model in (m for m in ("default", "networks") if f"{m}/starts" in splits[0]):
        # Every person is in one split, so the splits pool.
        tables, starts = (
            [np.concatenate([split[f"{model}/{name}"] for split in splits])]
            for name in ("reliability", "starts")
        )
        rows[f"{model}: calibration error of started_by"] = interval(tables, calibration_error)
        rows[f"{model}: starts within the 10-90% times"] = interval(starts, lambda s: s[0] / s[2])
        rows[f"{model}: starts that were ruled out"] = interval(starts, lambda s: s[1] / s[2])
    yield Table(f"{data}: cuts all through each recording, true labels", _INTERVAL, rows, 3)

    rows = {}
    for name, row in (("steady", "default"), ("redrawn", "with new random numbers")):
        moved, reordered = np.concatenate([split[f"flicker/{name}"] for split in splits]).T
        if len(moved):
            rows[row] = [moved.mean(), float(np.quantile(moved, 0.99)), reordered.mean()]
    columns = ["Largest change, mean", "99th percentile", "Heaviest timeline reordered"]
    yield Table(f"{data}: flicker between forecasts 0.1 s apart", columns, rows, 3)
