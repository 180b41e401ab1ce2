"""`evaluate` as a function: from a model and a data set to a result."""

from __future__ import annotations

from collections.abc import Sequence

import joblib

from anticipation_ros.core import topics
from anticipation_ros.core.errors import InputError
from anticipation_ros.core.marks import marks
from anticipation_ros.core.vocabulary import task_index
from anticipation_ros.evaluation import short_range
from anticipation_ros.evaluation.outcome import Job, Outcome, score_all
from anticipation_ros.evaluation.play import Drive, Source, drive_of
from anticipation_ros.evaluation.summary import Result, summarise
from anticipation_ros.io.datasets import Dataset
from anticipation_ros.io.datasets.streams import some

_MOST_WORKERS = 8  # Unless more are asked for: each holds a copy of the model.
_DRIVES = {
    "labels": "no recogniser ran on {}: the true labels were given to the model as events, so the "
    "scores are the forecaster's alone, with perfect recognition",
    "events": "no recogniser ran on {}: the history came from activity_events alone",
}


def evaluate(
    job: Job, dataset: Dataset, *, recorded: bool = False, jobs: int | None = None
) -> Result:
    """Score the data set's test recordings, or all if it was loaded with no split.

    `recorded` scores the forecasts that the bags hold. `jobs` is the number of worker processes,
    or of tasks at a time under `joblib.parallel_config`.
    """
    recordings = dataset.test or dataset.recordings
    if not (sources := [Source(r, dataset.bags.get(r.name)) for r in recordings if r.duration_s]):
        raise InputError(f"{dataset.name} has no labels to score against")
    if recorded and job.tell_task:
        raise InputError("forecasts that were recorded cannot be told the task afterwards")
    notes = list(dataset.notes)
    planned = _recorded(sources, notes) if recorded else _played(job, sources, notes)
    jobs = min(jobs or min(joblib.cpu_count(), _MOST_WORKERS), len(planned))
    outcomes = score_all(job, planned, jobs)
    warnings = _warnings(job, outcomes)
    if trouble := short_range.trouble([outcome.short for outcome in outcomes]):
        notes.append(trouble)
    for outcome in outcomes:
        notes += [f"in {outcome.recording.name}, {note}" for note in outcome.notes]
    if job.model.chain is None and "forecaster" in job.model.parts:
        notes.append(
            "the model holds no Markov chain, as none of format 1 does, so it is set beside the "
            "two easier baselines only: train it again to add the chain"
        )
    return summarise(job, dataset.name, outcomes, warnings, notes)


def _recorded(sources: Sequence[Source], notes: list[str]) -> list[tuple[Source, Drive]]:
    wanted = [topics.FUTURE_ACTIVITIES]
    if lacking := [r.name for r, bag in sources if not (bag and bag.matched(wanted))]:
        if len(lacking) == len(sources):
            raise InputError(f"there is no bag with future_activities for {some(lacking)}")
        # Leaving them out would hide the very runs in which the node was dead.
        notes.append(f"no future_activities were recorded for {some(lacking)}: that is silence")
    return [(source, "recorded") for source in sources]


def _played(job: Job, sources: Sequence[Source], notes: list[str]) -> list[tuple[Source, Drive]]:
    parts = job.parts()
    if job.question:
        if parts.forecaster is None:
            raise InputError(f"the model {job.model.path} has no forecaster to ask")
        parts.forecaster.vocabulary.index(job.question.activity)
    if job.tell_task:
        tasks = parts.forecaster.tasks if parts.forecaster else ()
        if bare := [s.recording.name for s in sources if not s.recording.task]:
            raise InputError(f"there is no task to tell for {some(bare)}: add a task column")
        for source in sources:
            task_index(tasks, source.recording.task)
    planned = [(source, drive_of(source, parts, job.settings)) for source in sources]
    fine = [s for s in sources if s.recording.scenes and parts.interaction]
    if not any(drive for _, drive in planned) and not any(s.recording.sub_activities for s in fine):
        raise InputError(
            f"the model {job.model.path} has no part that the labels of "
            f"{some(s.recording.name for s in sources)} could score"
        )
    # True labels among recognised ones would inflate the pooled scores.
    if any(drive not in ("labels", "") for _, drive in planned) and (
        bare := [source.recording.name for source, drive in planned if drive == "labels"]
    ):
        notes.append(f"labels with no input are left out: {some(bare)}")
        planned = [(source, drive) for source, drive in planned if drive != "labels"]
    return planned


def _warnings(job: Job, outcomes: Sequence[Outcome]) -> list[str]:
    """What changes the meaning of the scores."""
    warnings = []
    cards = [part["card"] for part in job.model.manifest["parts"].values()]
    taught = {mark for card in cards for mark in card.get("marks", "").split()}
    if seen := [o.recording.name for o in outcomes if marks([o.recording]) & taught]:
        warnings.append(
            f"the model was trained on {len(seen)} of the {len(outcomes)} scored recordings "
            f"({some(seen)}), so these scores are better than it will do on new ones"
        )
    for drive, sentence in _DRIVES.items():
        if names := [o.recording.name for o in outcomes if o.drive == drive]:
            warnings.append(sentence.format(some(names)))
    if unknown := sorted({label for outcome in outcomes for label in outcome.unknown_labels}):
        warnings.append(
            f"the model does not know {some(map(repr, unknown))}, and is always wrong there"
        )
    if any(outcome.model_hashes - {job.model.hash} for outcome in outcomes):
        warnings.append(
            f"the forecasts were made by another model, not by {job.model.hash}, "
            "so it is not known whether it was trained on these recordings"
        )
    return warnings
