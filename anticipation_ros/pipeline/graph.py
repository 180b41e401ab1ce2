"""The three stages wired as the nodes are, for bags and the Python API."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from anticipation_ros.core.clock import to_ns
from anticipation_ros.core.course import Course
from anticipation_ros.core.errors import InputError
from anticipation_ros.core.forecast import Forecast
from anticipation_ros.core.history import Account, History, Span
from anticipation_ros.core.observations import Image
from anticipation_ros.core.outlook import Outlook
from anticipation_ros.core.parts import Forecaster, InteractionModel, Segmenter
from anticipation_ros.pipeline.forecast import ForecastStage
from anticipation_ros.pipeline.interaction import InteractionStage
from anticipation_ros.pipeline.perception import PerceptionStage
from anticipation_ros.pipeline.settings import PipelineSettings

Output = History | Outlook | Forecast
# How often a node is told the time.
TICK_S = 0.1
_MOST_AHEAD, _MOST_IMAGE_BYTES_AHEAD = 512, 16 << 20


class Pipeline:
    def __init__(
        self,
        *,
        segmenter: Segmenter | None = None,
        interaction: InteractionModel | None = None,
        forecaster: Forecaster | None = None,
        course: Course | None = None,
        model_hash: str = "",
        settings: PipelineSettings | None = None,
    ) -> None:
        settings = settings or PipelineSettings()
        course = course or (forecaster.course() if forecaster else None)
        self.perception = PerceptionStage(segmenter, course, settings.perception)
        self.interaction = InteractionStage(interaction, settings.interaction)
        self.forecast = ForecastStage(forecaster, model_hash, settings.forecast)
        self.stages = (self.perception, self.interaction, self.forecast)

    def push(self, value: Any, now_ns: int | None = None) -> list[Output]:
        """Take an input that arrived at `now_ns`, or at its own stamp, and return what follows."""
        if isinstance(value, History | Outlook):  # From another recogniser.
            return [*self.forecast.push(_as_sent(value), now_ns)]
        outputs: list[Output] = []
        for stage in (self.perception, self.interaction):
            for result in stage.push(value, now_ns):
                outputs += [result, *self.forecast.push(_as_sent(result), stage.now_ns)]
        return outputs

    def refuse(self, kind: type, error: InputError) -> None:
        """Count a message that could not be made into a value."""
        for stage in self.stages:
            stage.refuse(kind, error)

    def tick(self, now_ns: int) -> list[Output]:
        """Say that the time is now `now_ns`, and return any heartbeats and changes of status."""
        outputs: list[Output] = []
        for stage in (self.perception, self.interaction):
            for result in stage.tick(now_ns):
                outputs += [result, *self.forecast.push(_as_sent(result), now_ns)]
        return [*outputs, *self.forecast.tick(now_ns)]

    def latest(self, now_ns: int | None = None) -> Forecast:
        """Return the newest forecast, whether or not one is due. A time is that of a `tick`."""
        if now_ns is not None:
            self.perception.tick(now_ns)
            self.forecast.push(_as_sent(self.perception.result()), now_ns)
            self.tick(now_ns)
        return self.forecast.result()

    def play(self, arrivals: Iterable[tuple[int, Any]]) -> Iterator[tuple[int, Output]]:
        """Run (time of arrival, value) pairs, ticking as the nodes do, and yield timed outputs."""
        for now_ns, value in with_ticks(arrivals):
            for output in self.take(now_ns, value):
                yield now_ns, output

    def read_ahead(self, items: Iterable[tuple[int, Any]]) -> Iterator[tuple[int, Any]]:
        """Yield the items of `with_ticks` as they are, each once its outlooks are worked out."""
        stretch, image_bytes = [], 0
        for now_ns, value in items:
            stretch.append((now_ns, value))
            image_bytes += value.data.nbytes if isinstance(value, Image) else 0
            if len(stretch) == _MOST_AHEAD or image_bytes > _MOST_IMAGE_BYTES_AHEAD:
                self.interaction.read_ahead(stretch)
                yield from stretch
                stretch, image_bytes = [], 0
        self.interaction.read_ahead(stretch)
        yield from stretch

    def take(self, now_ns: int, value: Any) -> list[Output]:
        """Take one item of `with_ticks`."""
        return self.tick(now_ns) if value is None else self.push(value, now_ns)


def _as_sent(result: History | Outlook) -> History | Outlook:
    """Round a history to float32 as its message does: the last digits can change what is drawn."""
    if isinstance(result, Outlook):
        return result
    accounts = []
    for weight, spans in result.accounts:
        weight, *lengths_s = array("f", [weight, *(span.duration_s for span in spans)])
        rounded = (Span(s.activity, n, s.certain) for s, n in zip(spans, lengths_s, strict=True))
        accounts.append(Account(weight, tuple(rounded)))
    shares = tuple(array("f", result.task_probabilities))
    return replace(result, accounts=tuple(accounts), task_probabilities=shares)


def with_ticks(arrivals: Iterable[tuple[int, Any]]) -> Iterator[tuple[int, Any]]:
    """Put (time, None) between the arrivals every `TICK_S`. A gap of over an hour is a jump."""
    period_ns, due_ns = to_ns(TICK_S), None
    for now_ns, value in arrivals:
        if due_ns is None or not -2 * period_ns <= now_ns - due_ns <= to_ns(3600):
            due_ns = now_ns + period_ns
        while due_ns < now_ns:
            yield due_ns, None
            due_ns += period_ns
        yield now_ns, value
