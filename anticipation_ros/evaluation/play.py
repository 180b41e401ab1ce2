"""Plays one recording through the nodes' pipeline."""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any, Literal, NamedTuple

import numpy as np

from anticipation_ros.core import topics
from anticipation_ros.core.clock import to_ns
from anticipation_ros.core.errors import InputError, MismatchError
from anticipation_ros.core.forecast import Forecast
from anticipation_ros.core.history import History
from anticipation_ros.core.markov import ChainForecaster
from anticipation_ros.core.observations import Event, EventKind
from anticipation_ros.core.parts import Forecaster, InteractionModel, Segmenter
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.vocabulary import UNKNOWN, Vocabulary
from anticipation_ros.evaluation.arrivals import Faulty, arrivals
from anticipation_ros.evaluation.lazy import LazyForecaster
from anticipation_ros.evaluation.long_range import baseline_of
from anticipation_ros.evaluation.tasks import Remembering
from anticipation_ros.io.bags import Bag
from anticipation_ros.io.bags.writer import played
from anticipation_ros.io.model_folder import ModelFolder
from anticipation_ros.pipeline.graph import Output, Pipeline, with_ticks
from anticipation_ros.pipeline.settings import PipelineSettings

# What the history is made from. Empty: the recording or the model has no activities.
Drive = Literal["images", "features", "tracks", "events", "labels", "recorded", ""]
_STREAMS = {"images": "images", "features": "features", "tracks": "scenes"}  # Recording's names.
_MAIN_TOPICS = {
    "features": topics.FRAME_FEATURES.name,
    "tracks": topics.HUMAN.name,
    "events": topics.EVENTS.name,
    "": topics.HUMAN.name,
}
_NO_STREAMS: dict[str, Any] = dict.fromkeys(_STREAMS.values())


class Source(NamedTuple):
    recording: Recording
    bag: Bag | None = None


class Parts:
    """A model's parts, each loaded only if some recording needs it."""

    def __init__(self, folder: ModelFolder, device: str) -> None:
        self._folder, self._device = folder, device

    @cached_property
    def segmenter(self) -> Segmenter | None:
        return self._folder.segmenter(self._device)

    @cached_property
    def interaction(self) -> InteractionModel | None:
        return self._folder.interaction(self._device)

    @cached_property
    def forecaster(self) -> Forecaster | None:
        return self._folder.forecaster(self._device)

    @cached_property
    def baseline(self) -> ChainForecaster | None:
        return baseline_of(self._folder.chain)

    @property
    def vocabulary(self) -> Vocabulary | None:
        part = self.forecaster or self.segmenter
        return part.vocabulary if part else None


@lru_cache(maxsize=1)
def load_parts(path: str, model_hash: str, device: str) -> Parts:
    """Each worker process loads the model once."""
    folder = ModelFolder.open(path)
    if folder.hash != model_hash:
        raise InputError(f"the model {path} was replaced while it was being scored")
    return Parts(folder, device)


def drive_of(source: Source, parts: Parts, settings: PipelineSettings) -> Drive:
    """True labels drive the pipeline only where there is nothing to recognise, or to do it with."""
    recording, bag = source
    if parts.vocabulary is None or not recording.activities:
        return ""
    held = [kind for kind, stream in _STREAMS.items() if getattr(recording, stream)]
    segmenter = parts.segmenter if held and settings.perception.use_segmenter else None
    if segmenter and segmenter.source in held:
        return segmenter.source
    if bag and bag.matched([topics.EVENTS]):
        return "events"
    if segmenter:
        raise InputError(
            f"{bag.path if bag else recording.name} has {' and '.join(held)}, but the model's "
            f"segmenter reads {segmenter.source}: train one on this input, or set use_segmenter "
            "to false in a --params-file to score the forecaster alone"
        )
    return "labels"


class Playback:
    """One pass over a recording. Times of arrival are on the clock of its stamps."""

    def __init__(self, source: Source) -> None:
        self._given, self._bag = source
        self.recording = self._given
        if self._bag is None:  # It is played as its converted bag would be.
            origin_ns, _ = played(replace(self._given, **_NO_STREAMS))
            self.recording = replace(self._given, origin_ns=origin_ns)
        self.notes: list[str] = []
        self._segmenter: Any = None

    def through(
        self,
        parts: Parts,
        folder: ModelFolder,
        settings: PipelineSettings,
        drive: Drive,
        task: str = "",
    ) -> Iterator[tuple[int, Forecast]]:
        """`task` is told at the start. After that, a second pass reads no frame again."""
        if drive in _STREAMS and self._segmenter is None and (segmenter := parts.segmenter):
            if problem := segmenter.pending(wait=True):
                raise InputError(problem)
            self._segmenter = Remembering(segmenter) if task else segmenter
        interaction = parts.interaction if self.recording.scenes else None
        pipeline = Pipeline(
            segmenter=self._segmenter,
            interaction=interaction,
            forecaster=parts.forecaster and LazyForecaster(parts.forecaster),
            course=folder.course(parts.forecaster),
            model_hash=folder.hash,
            settings=settings,
        )
        history = History()
        origin_ns = self.recording.origin_ns or 1
        told = [(origin_ns, Event(origin_ns, EventKind.TASK, task))] if task else []
        inputs = chain(told, self._inputs(pipeline, drive, parts.vocabulary))
        items = with_ticks(self._to_the_end(inputs))
        for arrival_ns, output in _outputs(pipeline, pipeline.read_ahead(items)):
            if isinstance(output, History):
                history = output
            elif isinstance(output, Forecast):
                yield arrival_ns, output if parts.forecaster else _recognition(output, history)
        feeds = [feed for stage in pipeline.stages for feed in stage.feeds.values()]
        for feed in {feed.name: feed for feed in feeds if feed.dropped}.values():
            unfit = isinstance(feed.problem, MismatchError) and feed.dropped == feed.received
            # Scores of zero would blame the model for what is the wrong model or the wrong bag.
            if unfit and feed.name == _MAIN_TOPICS.get(drive):
                where = self._bag.path if self._bag else self.recording.name
                raise InputError(f"{where} does not fit the model: on {feed.name}, {feed.problem}")
            self.notes.append(
                f"{feed.dropped} of {feed.received} messages on {feed.name} were dropped: "
                f"{feed.problem}"
            )

    def _inputs(
        self, pipeline: Pipeline, drive: Drive, vocabulary: Vocabulary | None
    ) -> Iterator[tuple[int, Any]]:
        heard = {kind for stage in pipeline.stages for kind in stage.feeds}
        streams = []
        if drive == "labels" and vocabulary:
            steps = tuple(
                step if step.activity in vocabulary else step._replace(activity=UNKNOWN)
                for step in self.recording.activities
            )
            origin_ns = self.recording.origin_ns or 1  # A simulator's 0 would be taken for unset.
            labels = replace(self.recording, activities=steps, origin_ns=origin_ns, **_NO_STREAMS)
            streams.append(_at_their_stamps(labels))
        if self._bag:
            wanted = [topic for topic in topics.INPUTS if topic.value in heard]
            streams.append(arrivals(self._bag, wanted, self.notes))
        else:
            used = {_STREAMS.get(drive), "scenes"}
            unused: dict[str, Any] = {name: None for name in _STREAMS.values() if name not in used}
            streams.append(_at_their_stamps(replace(self._given, activities=(), **unused)))
        yield from heapq.merge(*streams, key=lambda arrival: arrival[0])

    def _to_the_end(self, inputs: Iterable[tuple[int, Any]]) -> Iterator[tuple[int, Any]]:
        """Stop where the labels do, and keep the clock running through silences until then."""
        now_ns = self.recording.origin_ns
        end_ns = now_ns + to_ns(self.recording.duration_s)
        for arrival_ns, value in heapq.merge(inputs, [(end_ns, None)], key=lambda a: a[0]):
            if arrival_ns > end_ns:
                return
            # The pipeline would take a very long silence for a jump of the clock.
            yield from ((ns, None) for ns in range(now_ns, arrival_ns, to_ns(600))[1:])
            now_ns = max(now_ns, arrival_ns)
            yield arrival_ns, value


def _outputs(pipeline: Pipeline, items: Iterable[tuple[int, Any]]) -> Iterator[tuple[int, Output]]:
    for now_ns, value in items:
        if isinstance(value, Faulty):
            pipeline.refuse(*value)
        else:
            for output in pipeline.take(now_ns, value):
                yield now_ns, output


def _at_their_stamps(recording: Recording) -> Iterator[tuple[int, Any]]:
    return ((value.stamp_ns, value) for value in played(recording)[1])


def _recognition(forecast: Forecast, history: History) -> Forecast:
    """With no forecaster, the history gives the activity now, and nothing lies ahead."""
    blank = Forecast.empty(Vocabulary(history.activities), 0.0, 1.0)
    now = np.zeros((1, len(blank.activities)))
    for weight, spans in history.accounts:
        now[0, blank.vocabulary.index(spans[-1].activity if spans else UNKNOWN)] += weight
    return replace(
        blank,
        probabilities=now,
        started_by=np.zeros_like(now),
        current_activity=blank.activities[now.argmax()],
        current_probability=now.max(),
        stamp_ns=forecast.stamp_ns,
        model_hash=forecast.model_hash,
        health=history.health,
        short_range=forecast.short_range,
    )
