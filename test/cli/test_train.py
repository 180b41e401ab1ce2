import json
import re

import numpy as np
import pytest

from anticipation_ros.cli.main import main
from anticipation_ros.io.model_folder import SHIPPED, ModelFolder
from anticipation_ros.models.forecaster.training.fit import FittedForecaster
from anticipation_ros.training.activities import ActivityTrainer

STEPS = [("take_cup", 4), ("pour_milk", 8), ("stir_milk", 6)]


@pytest.fixture
def table(tmp_path):
    rows = ["recording,start,end,activity,person"]
    for run in range(4):
        ends = np.cumsum([seconds + run for _, seconds in STEPS])
        for (name, _), start, end in zip(STEPS, [0, *ends], ends, strict=False):
            rows.append(f"run_{run},{start},{end},{name},p{run % 2}")
    (tmp_path / "data").mkdir()
    (path := tmp_path / "data" / "labels.csv").write_text("\n".join(rows))
    return path


@pytest.fixture
def out(tmp_path):
    return tmp_path / "model"


@pytest.fixture
def old_model(out):
    out.mkdir()
    for file in SHIPPED.iterdir():
        (out / file.name).write_bytes(file.read_bytes())
    return ModelFolder.open(out)


def train(*words):
    return main(["train", *map(str, words)])


def add_features(table, spoil=False):
    """Each activity has a direction of its own, under noise."""
    random = np.random.default_rng(0)
    for run in range(4):
        labels = np.repeat(range(3), [5 * (seconds + run) for _, seconds in STEPS])
        array = np.eye(6)[labels] + random.normal(0, 0.2, (len(labels), 6))
        array[20, 0] = np.nan if spoil else 0
        np.save(table.parent / f"run_{run}.npy", array)


def test_a_typed_table_trains_a_forecaster_and_says_why_nothing_else(table, out, capsys):
    assert train(table, "--out", out, "--terms", "CC0") == 0
    model, told = ModelFolder.open(out), capsys.readouterr().out
    assert (model.parts, model.chain.counts["stir_milk"]) == (("forecaster",), {"": 4})
    assert "Left out the segmenter part: no labelled recording has images" in told
    assert "Left out the interaction part: no recording has tracks" in told
    card = model.entry("forecaster").card
    assert (card["recordings"], card["people"], card["terms"]) == (4, 2, "CC0")
    assert card["scores"]
    assert card["verdict"] in told and told.rstrip().endswith(card["held_out_verdict"])
    assert "too few people" in card["held_out_verdict"] and not card["held_out_intervals"]
    assert card["command"].startswith("anticipation train labels.csv --out MODEL")
    assert str(table.parent) not in (out / "model.json").read_text()


def test_the_forecaster_learns_from_the_segmenters_held_out_output(table, out, capsys, monkeypatch):
    from anticipation_ros.training import activities as forecaster

    fit, given = forecaster.fit_forecaster, []
    monkeypatch.setattr(forecaster, "fit_forecaster", lambda *a: given.append(a[2]) or fit(*a))
    add_features(table)
    assert train(table, "--out", out, "--fps", 5, "--json") == 0
    report = json.loads(capsys.readouterr().out)
    assert list(report["trained"]) == ["segmenter", "forecaster"]
    assert list(report["left_out"]) == ["interaction"]
    assert given[0]
    assert set(given[0]) <= {f"run_{run}" for run in range(4)}


def test_the_card_has_the_names_and_numbers_of_evaluate(table, out, capsys):
    table.write_text(re.sub(r"(run_(\d).*),p\d", r"\1,p\2", table.read_text()))
    add_features(table)
    assert train(table, "--out", out, "--fps", 5, "--json") == 0
    card = json.loads(capsys.readouterr().out.splitlines()[-1])
    words = ["evaluate", out, table, "--fps", 5, "--out", out.parent / "report", "--jobs", 1]
    assert main([*map(str, words), "--json"]) == 0
    metrics = json.loads(capsys.readouterr().out)["metrics"]
    assert set(card["held_out"]) == set(card["held_out_intervals"]) <= set(metrics)
    for name in ("accuracy_now", "brier_now", "brier_10s"):
        low, high = card["held_out_intervals"][name]
        assert low <= metrics[name] <= high
    assert card["held_out"]["accuracy_now"] == pytest.approx(metrics["accuracy_now"], abs=0.08)
    assert "--fitted-features" in card["trained"]["segmenter"]["verdict"]  # It looks too good.


def test_a_damaged_recording_is_an_error_not_a_part_left_out(table, out, capsys):
    add_features(table, spoil=True)
    assert train(table, "--out", out, "--fps", 5) == 2
    assert ".npy, frame 20: the features hold NaN" in capsys.readouterr().err
    assert not out.exists()


@pytest.mark.parametrize(
    "words", [("--only", "interaction"), ("--source", "features"), ("--backbone", "builtin")]
)
def test_a_part_that_was_asked_for_is_never_left_out(table, out, capsys, words):
    assert train(table, "--out", out, *words) == 2
    assert "cannot be trained" in capsys.readouterr().err


def test_the_destination_is_checked_before_the_data_is_read(table, old_model, capsys):
    for out, cause in ((old_model.path, "--force"), (table / "model", "cannot be written")):
        assert train("nowhere", "--out", out) == 2
        assert cause in capsys.readouterr().err
    assert train(table, "--out", table.parent, "--force") == 2
    assert table.exists()


def test_an_interrupted_run_leaves_the_old_model_whole(table, old_model, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(ActivityTrainer, "forecaster", interrupt)
    assert train(table, "--out", old_model.path, "--force") == 130
    assert ModelFolder.open(old_model.path).hash == old_model.hash


def test_force_replaces_a_model_and_only_keeps_its_other_parts(table, old_model, monkeypatch):
    out, forecaster = old_model.path, old_model.forecaster()
    monkeypatch.setattr(
        ActivityTrainer, "forecaster", lambda *_: FittedForecaster(forecaster, {}, "", ())
    )
    assert train(table, "--out", out, "--force", "--only", "forecaster") == 0
    new = ModelFolder.open(out)
    assert (new.parts, new.chain.counts["stir_milk"]) == (old_model.parts, {"": 4})
    assert new.manifest["parts"]["interaction"] == old_model.manifest["parts"]["interaction"]
    assert train(table, "--out", out, "--force") == 0
    assert ModelFolder.open(out).parts == ("forecaster",)
