from dataclasses import replace
from io import StringIO

import pytest
from forecasts import milk_or_sugar
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from rich.console import Console

from anticipation_ros.core.forecast import Forecast
from anticipation_ros.core.history import History
from anticipation_ros.core.status import Health, Reason, Status
from anticipation_ros.display import board
from anticipation_ros.display.picture import draw
from anticipation_ros.display.summary import colour_of
from anticipation_ros.display.terminal import ForecastView

PAST = replace(History.of([("idle", 500), ("pour_coffee", 4)]), session_start_ns=1)
STALE = replace(
    Forecast.empty(milk_or_sugar().vocabulary, 30, 1),
    health=Health(Status.STALE, Reason.INPUT_STOPPED, "/camera has been silent"),
)


def area(history, forecast, activity):
    colour = colour_of(activity, forecast.vocabulary)
    return (draw(history, forecast) == colour).all(axis=2).sum()


def words(forecast):
    return [shape.text for shape in board.lay_out(PAST, forecast) if isinstance(shape, board.Text)]


def lines(forecast, width=80):
    console = Console(file=StringIO(), width=width, force_terminal=False)
    console.print(ForecastView(PAST, forecast))
    return console.file.getvalue().splitlines()


def test_a_future_takes_room_in_proportion_to_its_weight():
    forecast = milk_or_sugar(0.75)
    ratio = area(PAST, forecast, "pour_milk") / area(PAST, forecast, "spoon_sugar")
    assert ratio == pytest.approx(3, rel=0.1)


def test_the_past_of_another_session_is_not_drawn():
    forecast, other = milk_or_sugar(), replace(PAST, session_start_ns=2)
    alone = area(None, forecast, "pour_coffee")
    assert area(other, forecast, "pour_coffee") == alone < area(PAST, forecast, "pour_coffee")


def test_the_board_names_what_comes_and_leaves_the_unknown_open():
    assert {"pour_milk", "75%", "in 6 s (6 to 6)", "cup_1", "80%", "now ?"} <= set(
        words(milk_or_sugar())
    )


def test_a_stale_forecast_shows_its_reason_and_no_guess():
    assert {"STALE", "No forecast", "/camera has been silent"} <= set(words(STALE))
    assert area(PAST, STALE, "pour_coffee") == 0
    assert "STALE  No forecast /camera has been silent" in lines(STALE)[0]


def test_the_terminal_shows_each_future_with_its_weight():
    shown = [line.replace("|", " ").split() for line in lines(milk_or_sugar())]
    assert ["75%", "pour_coffee", "pour_milk"] in shown
    assert ["past", "idle", "pour_coffee"] in shown


@given(st.text(min_size=1, max_size=200), st.integers(10, 200), st.integers(0, 30))
def test_any_name_stays_within_the_views(name, width, in_s):
    forecast = milk_or_sugar(first=f"{name[:180]}\x1b[2J[bold]", in_s=in_s)
    shown = lines(forecast, width)
    assert len(shown) == len(lines(STALE))
    assert all(cell_len(line) <= width and "\x1b" not in line for line in shown)
    assert draw(PAST, forecast).shape == (board.HEIGHT, board.WIDTH, 3)
