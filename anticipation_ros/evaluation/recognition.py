"""The field's segmentation scores, of the current activity at each cut."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from anticipation_ros.core.metrics import segmentation
from anticipation_ros.core.vocabulary import UNKNOWN
from anticipation_ros.evaluation.cuts import STEP_S
from anticipation_ros.evaluation.long_range import NOTHING, LongRange
from anticipation_ros.evaluation.reliability import share


def pooled(tables: Sequence[LongRange]) -> dict[str, float]:
    pairs = [
        (table.predicted[rows, 0], table.truth[rows, 0])
        for table in tables
        if (rows := table.truth[:, 0] != NOTHING).any()
    ] or [(np.zeros(0, object),) * 2]
    names = np.unique(np.concatenate([labels for pair in pairs for labels in pair]))
    silent = [code for code, name in enumerate(names) if name in (NOTHING, UNKNOWN)]
    scores, noticed_s = segmentation.segment_scores(
        [(names.searchsorted(said), names.searchsorted(true), 1 / STEP_S) for said, true in pairs],
        segmentation.background_among(names) + silent,
    )
    scores["notice_delay_s"] = share(float(noticed_s.sum()), len(noticed_s))
    return scores if len(names) else dict.fromkeys(scores, math.nan)
