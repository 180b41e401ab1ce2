"""The report's charts, as SVG. They hold no label of a user's, so nothing is read as mathtext."""

from __future__ import annotations

import base64
import io
import math
from collections.abc import Mapping

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from anticipation_ros.evaluation.reliability import Reliability
from anticipation_ros.evaluation.scores import Scores

_LINES = (
    ("", "model", {"color": "#0b62c4", "linewidth": 2.2, "marker": "o"}),
    ("chain_", "Markov chain", {"color": "#1a7f4b", "linestyle": "-."}),
    ("hold_", "hold the last label", {"color": "#d97a00", "linestyle": "--"}),
    ("frequencies_", "class frequencies", {"color": "#777777", "linestyle": ":"}),
)
_TITLES = {
    "now": "The activity now",
    "ahead": "The likeliest activity ahead",
    "started_by": "Starts by a given time",
    "handled": "An object is handled soon",
}


def by_horizon(scores: Scores) -> list[str]:
    rows = {"now": scores.now, **{f"{h} s": score for h, score in scores.by_horizon.items()}}
    addresses = []
    titles = {"accuracy": "Accuracy (higher is better)", "brier": "Brier score (lower is better)"}
    for (metric, title), top in zip(titles.items(), (1.03, 2.06), strict=True):
        figure, axes = _figure(5.2)
        for prefix, label, style in _LINES:
            values = [getattr(score, prefix + metric) for score in rows.values()]
            if not math.isnan(values[-1]):
                axes.plot(list(rows), values, label=label, clip_on=False, **style)
        axes.set(title=title, xlabel="time ahead", ylim=(0, top))
        if metric == "brier":
            axes.legend(framealpha=0.9, edgecolor="none")
        addresses.append(_address(figure))
    return addresses


def reliability(tables: Mapping[str, Reliability]) -> list[str]:
    addresses = []
    for name, bins in ((name, table.bins) for name, table in tables.items() if table.bins):
        figure, axes = _figure(3.3)
        stated, happened, cases = zip(*bins, strict=True)
        areas = [12 + 160 * count / max(cases) for count in cases]
        axes.plot((0, 1), (0, 1), color="#777777", linestyle=":")
        axes.scatter(stated, happened, areas, color="#0b62c4", alpha=0.8, clip_on=False, zorder=3)
        axes.set(title=_TITLES[name], xlabel="stated probability", xlim=(0, 1), ylim=(0, 1))
        axes.set_ylabel("how often it was so")
        addresses.append(_address(figure))
    return addresses


def _figure(width: float) -> tuple[Figure, Axes]:
    """Each chart is a figure of its own, so that a narrow page can stack them."""
    figure = Figure(figsize=(width, 3.2))
    axes = figure.add_axes((0.65 / width, 0.16, 1 - 0.85 / width, 0.72))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    return figure, axes


def _address(figure: Figure) -> str:
    content = io.BytesIO()
    # With no date and no random ids, the same scores give the same file.
    with matplotlib.rc_context({"svg.hashsalt": "anticipation"}):
        figure.savefig(content, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(content.getvalue()).decode()
