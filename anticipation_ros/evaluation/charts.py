"""The report's charts, as SVG. They hold no label of a user's, so nothing is read as mathtext."""

from __future__ import annotations

import base64
import io
from collections.abc import Mapping, Sequence

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from anticipation_ros.evaluation.reliability import Reliability
from anticipation_ros.evaluation.scores import Scores

_LINES = (
    ("", "model", {"color": "#0b62c4", "linewidth": 2.2, "marker": "o"}),
    ("hold_", "hold the last label", {"color": "#d97a00", "linestyle": "--"}),
    ("frequencies_", "class frequencies", {"color": "#777777", "linestyle": ":"}),
)
_TITLES = {
    "now": "The activity now",
    "ahead": "The likeliest activity ahead",
    "started_by": "Starts by a given time",
    "handled": "An object is handled soon",
}


def by_horizon(scores: Scores) -> str:
    rows = {"now": scores.now, **{f"{h} s": score for h, score in scores.by_horizon.items()}}
    figure, panels = _figure(2, 4.8)
    titles = {"accuracy": "Accuracy (higher is better)", "brier": "Brier score (lower is better)"}
    for axes, (metric, title), top in zip(panels, titles.items(), (1.03, 2.06), strict=True):
        for prefix, label, style in _LINES:
            values = [getattr(score, prefix + metric) for score in rows.values()]
            axes.plot(list(rows), values, label=label, clip_on=False, **style)
        axes.set(title=title, xlabel="time ahead", ylim=(0, top))
    panels[1].legend(framealpha=0.9, edgecolor="none")
    return _address(figure)


def reliability(tables: Mapping[str, Reliability]) -> str:
    if not (filled := {name: table.bins for name, table in tables.items() if table.bins}):
        return ""
    figure, panels = _figure(len(filled), 2.8)
    for axes, (name, bins) in zip(panels, filled.items(), strict=True):
        stated, happened, cases = zip(*bins, strict=True)
        areas = [12 + 160 * count / max(cases) for count in cases]
        axes.plot((0, 1), (0, 1), color="#777777", linestyle=":")
        axes.scatter(stated, happened, areas, color="#0b62c4", alpha=0.8, clip_on=False, zorder=3)
        axes.set(title=_TITLES[name], xlabel="stated probability", xlim=(0, 1), ylim=(0, 1))
    panels[0].set_ylabel("how often it was so")
    return _address(figure)


def _figure(count: int, width: float) -> tuple[Figure, Sequence[Axes]]:
    total = count * width + 0.5
    figure = Figure(figsize=(total, 3.2))
    margins = {"left": 0.65 / total, "right": 1 - 0.2 / total, "bottom": 0.16, "top": 0.88}
    panels = figure.subplots(1, count, squeeze=False, gridspec_kw=margins)[0]
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    return figure, list(panels)


def _address(figure: Figure) -> str:
    content = io.BytesIO()
    # With no date and no random ids, the same scores give the same file.
    with matplotlib.rc_context({"svg.hashsalt": "anticipation"}):
        figure.savefig(content, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(content.getvalue()).decode()
