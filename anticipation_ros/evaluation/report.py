"""Writes a result as report.html, metrics.json and forecasts.csv."""

from __future__ import annotations

import json
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex

from anticipation_ros.core.vocabulary import RESERVED
from anticipation_ros.evaluation import charts, files
from anticipation_ros.evaluation.forecasts_csv import write_table
from anticipation_ros.evaluation.outcome import Outcome
from anticipation_ros.evaluation.strips import Strip, strips, ticks
from anticipation_ros.evaluation.summary import Result

_MOST_PICTURES, _MOST_CONFUSED, _MOST_NOTES = 30, 30, 20


def write_report(result: Result, folder: Path) -> dict[str, Any]:
    """Write the three files, and return what metrics.json holds."""
    content = result.as_json()
    with files.report_folder(folder) as draft:
        text = json.dumps(content, indent=1, allow_nan=False)
        (draft / files.METRICS).write_text(text + "\n", encoding="utf-8")
        write_table(result, draft / files.FORECASTS)
        page = _page(result, content["recordings"])
        (draft / files.REPORT).write_text(page, encoding="utf-8", errors="replace")
    return content


def _page(result: Result, rows: Sequence[dict[str, Any]]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(percent=_shown("{:.0%}"), score=_shown("{:.3f}"))
    environment.filters.update(seconds=_shown("{:.1f}\N{NO-BREAK SPACE}s"))
    pictures = [
        (row, strips(outcome), ticks(outcome)) for row, outcome in _pictured(rows, result.outcomes)
    ]
    return environment.get_template("report.html.j2").render(
        result=result,
        metrics=result.metrics,
        notes=result.notes[:_MOST_NOTES],
        rows=rows,
        pictures=pictures,
        colors=_colors(strip for _, drawn, _ in pictures for strip in drawn),
        horizon_charts=result.scores.by_horizon and charts.by_horizon(result.scores),
        reliability_charts=charts.reliability(result.reliability),
        **_confusions(result.confusions),
    )


def _shown(form: str) -> Any:
    return lambda v: "n/a" if isinstance(v, jinja2.Undefined) or math.isnan(v) else form.format(v)


def _pictured(
    rows: Sequence[dict[str, Any]], outcomes: Sequence[Outcome]
) -> list[tuple[dict[str, Any], Outcome]]:
    """Of many recordings, an even spread from the worst to the best."""
    pairs = list(zip(rows, outcomes, strict=True))
    if len(pairs) <= _MOST_PICTURES:
        return pairs
    pairs.sort(key=lambda pair: -pair[0].get("brier", 0))
    return [pairs[i] for i in np.linspace(0, len(pairs) - 1, _MOST_PICTURES).round().astype(int)]


def _colors(drawn: Iterable[Strip]) -> dict[str, tuple[int, str]]:
    """Give each name a number, since no name may enter the style sheet, and a colour.

    Those that cover the most of the pictures get the colours that are easiest to tell apart.
    """
    areas: Counter[str] = Counter()
    for strip in drawn:
        for box in strip.boxes if strip.kind != "status" else ():
            areas[box.name] += round(box.width * box.height)
    paired = [color for color in colormaps["tab20"](range(20))[:, :3] if np.ptp(color)]
    palette = cycle([*paired[::2], *paired[1::2], *colormaps["tab20b"](range(2, 20, 4))[:, :3]])
    return {
        # Paler, for dark text to stand on.
        name: (number, "#d6d6d6" if name in RESERVED else to_hex(0.3 + 0.7 * next(palette)))
        for number, (name, _) in enumerate(areas.most_common())
    }


def _confusions(confusions: Counter[tuple[str, str]]) -> dict[str, Any]:
    totals: Counter[str] = Counter()
    for (truth, _), count in confusions.items():
        totals[truth] += count
    truths = sorted(name for name, _ in totals.most_common(_MOST_CONFUSED))
    said = [s for (t, s), _ in confusions.most_common() if t in truths and s not in truths]
    columns = [*truths, *list(dict.fromkeys(said))[:8]]
    return {
        "confused_columns": columns,
        "confused_rows": [
            (truth, totals[truth], [confusions[truth, name] / totals[truth] for name in columns])
            for truth in truths
        ],
        "confused_left_out": len(totals) - len(truths),
    }
