import json

import numpy as np
import pytest
from toy_task import RATE_HZ, STEPS, recording

from anticipation_ros.cli.main import main
from anticipation_ros.core.timeline import labels_at
from anticipation_ros.experiments import segmenter_folds


@pytest.fixture(scope="module")
def reproduce(tmp_path_factory):
    root = tmp_path_factory.mktemp("toy")
    for folder in ("groundTruth", "features", "splits"):
        (root / folder).mkdir()
    for run in map(recording, range(4)):
        vectors = [frame.vector for frame in run.features()]
        labels = labels_at(run.activities, np.arange(len(vectors)) / RATE_HZ, "")
        np.save(root / "features" / f"{run.name}.npy", vectors)
        (root / "groundTruth" / f"{run.name}.txt").write_text("\n".join(labels))
    (root / "mapping.txt").write_text("".join(f"{i} {step}\n" for i, step in enumerate(STEPS)))
    (root / "splits" / "train.split1.bundle").write_text("run0.txt\nrun1.txt\n")
    (root / "splits" / "test.split1.bundle").write_text("run2.txt\nrun3.txt\n")
    shared = [str(root), "--fps", "4", "--json", "--cache", str(tmp_path_factory.mktemp("cache"))]
    return lambda target, *options: main(["reproduce", target, *shared, *options])


def rows(capsys):
    return [json.loads(line) for line in capsys.readouterr().out.splitlines()]


def test_the_rnn_hmm_is_scored_both_ways_and_trained_once(reproduce, capsys, monkeypatch):
    assert reproduce("segmentation", "--method", "paper") == 0
    first = rows(capsys)
    online, offline = (row for row in first if row["split"] == "mean")
    assert offline["accuracy"] >= online["accuracy"] > 0.7
    monkeypatch.delattr(segmenter_folds, "ActivityTrainer")
    assert reproduce("segmentation", "--method", "paper") == 0
    assert rows(capsys) == first


def test_the_chain_beats_class_frequencies(reproduce, capsys):
    assert reproduce("chain") == 0
    brier = {row["chain"]: row["brier"] for row in rows(capsys)}
    assert len(brier) == 6
    assert brier["belief"] < brier["frequencies"]
