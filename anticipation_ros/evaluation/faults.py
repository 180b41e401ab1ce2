"""Finds what would keep a model from answering `OK` on a bag, by playing the bag to it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from anticipation_ros.core import topics
from anticipation_ros.core.course import Course
from anticipation_ros.core.history import History
from anticipation_ros.core.outlook import Outlook
from anticipation_ros.core.parts import InteractionModel, Segmenter
from anticipation_ros.core.status import Health, Reason, Status
from anticipation_ros.evaluation.arrivals import Faulty, arrivals
from anticipation_ros.io.bags import Bag
from anticipation_ros.models.common.progress import progress
from anticipation_ros.pipeline.graph import Pipeline, with_ticks

_PARTS = {History: "segmenter", Outlook: "interaction"}
_LEAST_SHARE = 0.1  # Sound input may be strange for a moment.


class Fault(NamedTuple):
    part: str
    share: float  # Of the part's answers.
    text: str


def faults_in(
    bag: Bag,
    segmenter: Segmenter | None,
    interaction: InteractionModel | None,
    course: Course | None,
) -> Iterator[Fault]:
    pipeline = Pipeline(segmenter=segmenter, interaction=interaction, course=course)
    heard = {kind for stage in pipeline.stages for kind in stage.feeds}
    wanted = [t for t in topics.INPUTS if t.value in heard and len(bag.candidates([t])) == 1]
    answers, causes = Counter[str](), Counter[tuple[str, Reason]]()
    texts: dict[tuple[str, Reason], Counter[str]] = {}
    items = pipeline.read_ahead(with_ticks(arrivals(bag, wanted, [])))
    for now_ns, value in progress(items, "Playing the bag to the model"):
        for output in () if isinstance(value, Faulty) else pipeline.take(now_ns, value):
            health: Health = output.health
            if (part := _PARTS.get(type(output))) and health.has_data:
                answers[part] += 1
                # Another clock is a fault however briefly it is reported.
                if health.status is not Status.OK or health.reason is Reason.CLOCK_SKEW:
                    causes[part, health.reason] += 1
                    texts.setdefault((part, health.reason), Counter())[health.text] += 1
    for (part, reason), count in causes.most_common():
        skewed = reason is Reason.CLOCK_SKEW and part == "segmenter"
        if skewed or count >= _LEAST_SHARE * answers[part]:
            ((text, _),) = texts[part, reason].most_common(1)
            yield Fault(part, 0.0 if skewed else count / answers[part], text)
