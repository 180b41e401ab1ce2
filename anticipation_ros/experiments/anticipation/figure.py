"""Figure 3 of Abu Farha and Gall (2019): the samples and the mode for one video."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from anticipation_ros.core.timeline import labels_at
from anticipation_ros.experiments.anticipation.fold import Fold
from anticipation_ros.experiments.anticipation.paper import SAMPLES, paper_model, predict
from anticipation_ros.experiments.anticipation.protocol import OBSERVED, Cut
from anticipation_ros.io.atomic import staged


def draw_samples(fold: Fold, path: Path) -> None:
    """Like the paper, take a video of making tea in which only the cup has been taken, if any."""
    cuts = {r.name: Cut.of(r, OBSERVED[0], fold.vocabulary, fold.closing) for r in fold.test}
    teas = (n for n, c in cuts.items() if "tea" in n and c.observed[-1].activity == "take_cup")
    name = next(teas, fold.test[0].name)
    cut, networks = cuts[name], paper_model(fold)
    samples = predict(networks, cut, SAMPLES, np.random.default_rng(fold.seed))
    ranked = samples[np.argsort(-(samples == cut.truth).mean(axis=1), kind="stable")]
    futures = np.vstack([cut.truth, predict(networks, cut, 1, None), ranked])

    frame_s, now_s = 2 * cut.times_s[0], cut.observed[-1].end_s
    seen = labels_at(cut.observed, np.arange(frame_s / 2, now_s, frame_s), fold.closing)
    past = np.tile([fold.vocabulary.index(label) for label in seen], (len(futures), 1))
    labels = np.hstack([past, futures])
    shown, places = np.unique(labels, return_inverse=True)
    colours = colormaps["tab20"]((2 * np.arange(len(shown)) + np.arange(len(shown)) // 10) % 20)

    figure = Figure(figsize=(9, 6), layout="constrained")
    axes = figure.subplots()
    extent = (0.0, labels.shape[1] * frame_s, len(labels) - 0.5, -0.5)
    axes.imshow(
        colours[places.reshape(labels.shape)], aspect="auto", extent=extent, interpolation="nearest"
    )
    axes.hlines(np.arange(len(labels)) + 0.5, *extent[:2], "white")
    axes.axvline(now_s, color="black")
    axes.set_yticks(
        range(len(labels)), ["truth", "mode", *(f"sample {n + 1}" for n in range(SAMPLES))]
    )
    axes.set_xlabel("Seconds. The first 20% is observed, and samples are ranked by frame accuracy.")
    axes.set_title(name, parse_math=False)
    keys = [
        Patch(color=c, label=fold.vocabulary.names[a]) for a, c in zip(shown, colours, strict=True)
    ]
    for text in figure.legend(handles=keys, loc="outside right upper").get_texts():
        text.set_parse_math(False)
    with staged(path, replace=True) as draft:
        figure.savefig(draft, dpi=100)
