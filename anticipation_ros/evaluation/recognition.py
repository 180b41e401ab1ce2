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
    edits, delays_s = [], []
    counts = np.zeros((len(segmentation.OVERLAPS), 2))
    for table in tables:
        if not (rows := table.truth[:, 0] != NOTHING).any():
            continue
        labels = np.concatenate([table.predicted[rows, 0], table.truth[rows, 0]])
        names, codes = np.unique(labels, return_inverse=True)
        silent = [code for code, name in enumerate(names) if name in (NOTHING, UNKNOWN)]
        said, truth = codes.reshape(2, -1)
        background = segmentation.background_among(names) + silent
        edits.append(segmentation.edit_score(said, truth, background))
        counts += segmentation.overlap_counts(said, truth, background)
        delays_s += (segmentation.delays(said, truth, background) * STEP_S).tolist()
    noticed_s = [delay_s for delay_s in delays_s if not math.isnan(delay_s)]
    return {
        "edit": share(sum(edits), len(edits)),
        **{
            f"f1_{100 * overlap:.0f}": share(*pair)
            for overlap, pair in zip(segmentation.OVERLAPS, counts, strict=True)
        },
        "notice_delay_s": share(sum(noticed_s), len(noticed_s)),
        "never_noticed": 1 - share(len(noticed_s), len(delays_s)),
    }
