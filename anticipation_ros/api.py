"""The Python API. It needs no ROS, and `from_message` imports no torch.

>>> from anticipation_ros import api
>>> forecast = api.load().forecast([("SIL", 2.0), ("take_cup", 4.5)], horizon_s=60)
>>> 0 <= forecast.starts_within("pour_milk", 25) <= 1
True
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from anticipation_ros.core import topics
from anticipation_ros.core.clock import to_ns
from anticipation_ros.core.errors import InputError
from anticipation_ros.core.forecast import Forecast, StartTimes
from anticipation_ros.core.history import Account, History, Span
from anticipation_ros.core.observations import Event, EventKind, Features, Image
from anticipation_ros.core.outlook import Outlook
from anticipation_ros.core.parts import Forecaster, InteractionModel, Segmenter
from anticipation_ros.core.scene import Human, Objects
from anticipation_ros.core.settings import Sampling
from anticipation_ros.core.status import Reason, Status
from anticipation_ros.core.timeline import Segment, Timeline
from anticipation_ros.core.vocabulary import task_index
from anticipation_ros.io import messages
from anticipation_ros.io.model_folder import ModelFolder
from anticipation_ros.pipeline.graph import Pipeline
from anticipation_ros.pipeline.settings import PipelineSettings

__all__ = [
    "Account",
    "Event",
    "EventKind",
    "Features",
    "Forecast",
    "History",
    "Human",
    "Image",
    "InputError",
    "Model",
    "Objects",
    "Outlook",
    "Pipeline",
    "Reason",
    "Segment",
    "Span",
    "StartTimes",
    "Status",
    "Timeline",
    "from_message",
    "load",
    "to_ns",
]

_sampling = lru_cache(maxsize=16, typed=True)(Sampling)  # Checked once, and not on every call.


def load(path: str | Path | None = None, device: str = "auto") -> Model:
    """Open a model folder, or `shipped` or `kitchen` by name. No path means `shipped`."""
    return Model(ModelFolder.open(path), device)


def from_message(message: Any) -> Forecast:
    """Make a `Forecast` of a FutureActivities message, from rclpy or from a bag."""
    forecast: Forecast = messages.decode(topics.FUTURE_ACTIVITIES.type, message)
    return forecast


class Model:
    """A model folder, whose parts are loaded when they are first used."""

    def __init__(self, folder: ModelFolder, device: str) -> None:
        self.folder, self._device = folder, device

    @cached_property
    def segmenter(self) -> Segmenter | None:
        return self.folder.segmenter(self._device)

    @cached_property
    def interaction(self) -> InteractionModel | None:
        return self.folder.interaction(self._device)

    @cached_property
    def forecaster(self) -> Forecaster | None:
        return self.folder.forecaster(self._device)

    def forecast(
        self,
        history: Iterable[tuple[str, float]] | History,
        horizon_s: float = Sampling.horizon_s,
        rollouts: int = Sampling.rollouts,
        *,
        timelines: int = Sampling.timelines,
        time_step_s: float = Sampling.time_step_s,
        recognised: bool = False,
        task: str | None = None,
        done: Iterable[str] = (),
        seed: int = 0,
    ) -> Forecast:
        """Forecast from (activity, seconds) pairs, of which the last is still under way.

        `recognised` says that they may be wrong. A `History` says so itself, span by span.
        `task` names the task, if that is known, and `done` what someone else has done.
        """
        if self.forecaster is None:
            raise InputError(f"the model {self.folder.path} has no forecaster")
        sampling = _sampling(horizon_s, time_step_s, rollouts, timelines)
        sampling.check_grid(len(self.forecaster.vocabulary))
        if not isinstance(history, History):
            history = History.of(history, certain=not recognised)
        if task is not None:
            task_index(self.forecaster.tasks, task)
            history = history.told(task)
        if done := (done,) if isinstance(done, str) else tuple(done):
            history = replace(history, stated_done=(*history.stated_done, *done))
        return replace(
            self.forecaster.forecast(history, sampling, seed),
            stamp_ns=history.stamp_ns,
            session_start_ns=history.session_start_ns,
            model_hash=self.folder.hash,
        )

    def pipeline(self, seed: int = 0, **forecast: float) -> Pipeline:
        """Start the nodes' pipeline. Keywords are parameters of the `forecast` node."""
        return Pipeline(
            segmenter=self.segmenter,
            interaction=self.interaction,
            forecaster=self.forecaster,
            course=self.folder.course(self.forecaster),
            model_hash=self.folder.hash,
            settings=PipelineSettings.seeded(seed, **forecast),
        )
