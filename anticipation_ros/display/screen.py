"""Shows forecasts as they change: redrawn in a terminal, and now and then in a log."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from anticipation_ros.core.forecast import Forecast
from anticipation_ros.core.history import History
from anticipation_ros.display.terminal import ForecastView

Show = Callable[[History, Forecast, str], None]  # With a caption.


@contextmanager
def screen(console: Console) -> Iterator[Show]:
    logged = None

    def show(history: History, forecast: Forecast, caption: str) -> None:
        nonlocal logged
        view = Group(Text(f"\n{caption}", "bold"), ForecastView(history, forecast))
        if console.is_interactive:
            live.update(view)
        elif forecast.timelines and forecast.current_activity != logged:
            logged = forecast.current_activity
            console.print(view)

    with Live(console=console, refresh_per_second=8) as live:
        yield show
