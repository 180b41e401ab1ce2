"""Trains the two parts that know activities, each of which needs the other.

The segmenter is calibrated under the forecaster's order and lengths, and the forecaster then learns
from the segmenter's mistakes.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from anticipation_ros.core.course import Course
from anticipation_ros.core.markov import MarkovChain
from anticipation_ros.core.recording import Recording
from anticipation_ros.io import frame_cache
from anticipation_ros.models.common.job import Options
from anticipation_ros.models.forecaster.training.fit import (
    Draft,
    FittedForecaster,
    draft_forecasters,
    fit_forecaster,
)
from anticipation_ros.models.forecaster.training.hands import Outlooks
from anticipation_ros.models.segmenter.training.fit import draft_segmenter
from anticipation_ros.training.card import card_of
from anticipation_ros.training.held_out import score_held_out
from anticipation_ros.training.recognition import FittedSegmenter, finish_segmenter


class ActivityTrainer:
    def __init__(self, recordings: Sequence[Recording], options: Options) -> None:
        self._recordings, self._options = [r for r in recordings if r.activities], options
        self._segmenter: FittedSegmenter | None = None

    def segmenter(self) -> FittedSegmenter:
        draft = draft_segmenter(self._recordings, replace(self._options, cache=frame_cache.on_disk))
        frame_cache.trim()
        self._segmenter = finish_segmenter(draft, self._course_without, self._options)
        return self._segmenter

    def forecaster(self, outlooks: Outlooks | None = None) -> FittedForecaster:
        held_out = self._segmenter.held_out if self._segmenter else None
        return fit_forecaster(self._recordings, self._options, held_out, self._drafts, outlooks)

    def together(self, forecaster: FittedForecaster) -> dict[str, Any]:
        """Return the card's fields for the whole pipeline."""
        recognised = self._segmenter.at_cuts if self._segmenter else {}
        tables = score_held_out(forecaster.copies, recognised, self._options.seed)
        return card_of(tables, self._recordings, recognised=bool(recognised))

    @cached_property
    def _drafts(self) -> list[Draft]:
        paper = self._options.method == "paper"
        return [] if paper else draft_forecasters(self._recordings, self._options.seed)

    @cached_property
    def _courses(self) -> dict[Recording | None, Course]:
        """The key None stands for any recording that no fold holds out."""
        chain = MarkovChain.fit(self._recordings)
        courses: dict[Recording | None, Course] = {None: chain} if chain else {}
        for forecaster, _, held in self._drafts:
            courses |= dict.fromkeys(held or (None,), forecaster.course())
        return courses

    def _course_without(self, recording: Recording) -> Course:
        return self._courses.get(recording) or self._courses[None]


def fit_segmenter(recordings: Sequence[Recording], options: Options) -> FittedSegmenter:
    return ActivityTrainer(recordings, options).segmenter()
