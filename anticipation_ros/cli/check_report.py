"""What the reports on a bag and on the running graph have in common."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from anticipation_ros.io.bags.advice import Fit
    from anticipation_ros.io.bags.survey import Survey

# A topic's figures, each with its heading and format.
_COLUMNS = {
    "topic": ("Topic", "s"),
    "type": ("Type", "s"),
    "messages": ("Messages", "d"),
    "rate_hz": ("Hz", ".3g"),
    "gaps": ("Gaps", "d"),
    "longest_interval_s": ("Longest s", ".3g"),
    "skew_s": ("Skew s", ".3f"),
    "read_as": ("Read as", "s"),
}
_COUNTS = ("zero_stamps", "repeated_stamps", "backward_stamps", "faulty")  # Only in JSON.


def model_parts(name: str | None) -> tuple[Any, ...]:
    from anticipation_ros.io.model_folder import ModelFolder

    if not name:
        return ()
    model = ModelFolder.open(name)
    return model.segmenter("cpu"), model.interaction("cpu"), model.forecaster("cpu")


def figures(survey: Survey) -> dict[str, Any]:
    return {name: getattr(survey, name) for name in (*_COLUMNS, *_COUNTS)}


def verdict(fits: Iterable[Fit]) -> dict[str, Any]:
    parts = {fit.part: {"fits": fit.fits, "reason": fit.reason} for fit in fits}
    return {"fits": all(part["fits"] for part in parts.values()) if parts else None, "parts": parts}


def topic_lines(report: dict[str, Any]) -> list[str]:
    rows = [[heading for heading, _ in _COLUMNS.values()]] + [
        ["-" if t[name] is None else format(t[name], form) for name, (_, form) in _COLUMNS.items()]
        for t in report["topics"]
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def verdict_lines(report: dict[str, Any]) -> list[str]:
    return [
        f"{'Fits' if fit['fits'] else 'Does not fit'} the {part}: {fit['reason']}."
        for part, fit in report["parts"].items()
    ]
