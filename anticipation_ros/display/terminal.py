"""A forecast in the terminal: the past, the heaviest futures and the watched objects."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from rich.cells import set_cell_size
from rich.color import Color
from rich.console import Console, ConsoleOptions, RenderResult
from rich.style import Style
from rich.text import Text

from anticipation_ros.core.forecast import Forecast
from anticipation_ros.core.history import History
from anticipation_ros.core.timeline import Segment
from anticipation_ros.display import summary
from anticipation_ros.display.summary import INK, Colour, colour_of, fitted, percent

_FUTURES, _COMING, _OBJECTS = 8, 3, 4
_MARGIN = 6  # Columns for a row's title or weight.


@dataclass(frozen=True)
class ForecastView:
    """Give it to rich's `Live` or `Console.print`. Its height never changes."""

    history: History | None
    forecast: Forecast

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for line in self._lines(max(options.max_width - _MARGIN, 20)):
            line.truncate(options.max_width, overflow="ellipsis")
            yield line

    def _lines(self, width: int) -> Iterable[Text]:
        forecast = self.forecast
        first_s, last_s = summary.window_s(forecast)
        yield Text.assemble(
            (f" {forecast.status.name} ", _on(summary.STATUS_COLOURS[forecast.status])),
            (f" {fitted(summary.headline(forecast), width)} ", "bold"),
            (fitted(forecast.health.text, width), "dim"),
        )
        past = next(iter(summary.pasts(self.history, forecast)), None)
        yield _axis(f"{first_s:.0f} s", "now", width)
        yield _titled("past", self._bar(past.segments[::-1] if past else (), first_s, 0, width))
        yield _axis("now", f"+{last_s:.0f} s", width)
        futures = summary.futures(forecast)[:_FUTURES]
        for weight, segments in futures:
            yield _titled(percent(weight), self._bar(segments, 0, last_s, width))
        yield from (Text() for _ in range(_FUTURES - len(futures)))

        coming = summary.coming(forecast, _COMING)
        for index, (activity, probability, when) in enumerate(coming):
            name = f" {fitted(activity, 30)} ", _on(colour_of(activity, forecast.vocabulary))
            yield _titled(
                "" if index else "next", Text.assemble(name, f" {probability:.0%} {when}")
            )
        yield from (Text() for _ in range(_COMING - len(coming)))
        yield _titled("hands", Text(fitted(summary.hands(forecast.short_range), width)))
        odds = (f"{o.id} {percent(o.handled_soon)}" for o in summary.watched(forecast, _OBJECTS))
        yield _titled("soon", Text(fitted(", ".join(odds), width)))

    def _bar(self, segments: Iterable[Segment], low_s: float, high_s: float, width: int) -> Text:
        bar = Text()
        for segment in segments:
            start, end = (
                round((time_s - low_s) / (high_s - low_s) * width)
                for time_s in (segment.start_s, segment.end_s)
            )
            if end > start:
                bar.pad_right(max(0, start - bar.cell_len))
                # The mark parts neighbours where there is no colour.
                name = set_cell_size(f"|{fitted(segment.activity, width)}", end - start)
                bar.append(name, _on(colour_of(segment.activity, self.forecast.vocabulary)))
        return bar


def _on(colour: Colour) -> Style:
    return Style(color=Color.from_rgb(*INK), bgcolor=Color.from_rgb(*colour))


def _titled(title: str, line: Text) -> Text:
    return Text.assemble((f"{title:>{_MARGIN - 1}} ", "dim"), line)


def _axis(left: str, right: str, width: int) -> Text:
    return _titled("", Text(f"{left} ".ljust(width - len(right) - 1, "·") + f" {right}", "dim"))
