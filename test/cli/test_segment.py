import json

import numpy as np
import pytest
from toy_task import RATE_HZ, STEPS, fitted, frames, recording, toy_course

from anticipation_ros.cli.main import main
from anticipation_ros.core.timeline import labels_at
from anticipation_ros.io.bags.writer import write_recording
from anticipation_ros.io.datasets import load_dataset
from anticipation_ros.io.model_folder import Entry, save_model
from anticipation_ros.simulation.kitchen import simulate

RUN = recording(100)


@pytest.fixture
def model(tmp_path):
    return str(
        save_model(
            tmp_path / "model", {"segmenter": Entry(fitted().part.store(), {})}, toy_course()
        ).path
    )


def array(path, rate_hz):
    np.save(path, [frame.vector for frame in frames(RUN.activities, rate_hz=rate_hz)])
    return str(path)


def right(result, segments):
    return np.mean(np.array(result["labels"]) == labels_at(segments, result["times_s"], ""))


def test_each_frame_of_a_faster_file_gets_a_label(model, tmp_path, capsys):
    file = array(tmp_path / "a.npy", 12)
    assert main(["segment", model, file, file, "--fps", "12", "--json"]) == 0
    first, second = map(json.loads, capsys.readouterr().out.splitlines())
    assert first == second
    assert (first["fps"], len(first["labels"])) == (12, len(np.load(file)))
    assert right(first, RUN.activities) > 0.8


def test_people_get_a_list_of_segments(model, tmp_path, capsys):
    assert main(["segment", model, array(tmp_path / "a.npy", RATE_HZ), "--fps", "4"]) == 0
    assert tuple(line.split()[-1] for line in capsys.readouterr().out.splitlines()[-5:]) == STEPS


def test_a_bags_images_are_labelled_from_its_time_zero(tmp_path, capsys):
    run = simulate(1, tracks_hz=0)
    write_recording(run, tmp_path / "bag", replace=False)
    assert main(["segment", "shipped", str(tmp_path / "bag"), "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["fps"] == 10
    assert right(result, run.activities) > 0.8


def test_input_of_another_kind_is_named(model, tmp_path, capsys):
    np.save(file := tmp_path / "a.npy", np.zeros((30, 7)))
    for chosen, cause in ((model, "trained on 12"), ("shipped", "holds no images")):
        assert main(["segment", chosen, str(file), "--fps", "4"]) == 2
        error = capsys.readouterr().err
        assert "a.npy" in error and cause in error


def test_out_writes_a_model_labelled_table_that_train_reads(model, tmp_path, capsys):
    file, table = array(tmp_path / "=a.npy", RATE_HZ), tmp_path / "labels.csv"
    assert main(["segment", model, file, "--fps", "4", "--out", str(table)]) == 0
    assert table.read_text().splitlines()[1].startswith("'=a,0.00,")  # No formula.
    data = load_dataset(table, fps=RATE_HZ)
    (found,) = data.recordings
    assert found.features and "model" in data.notes[0]
    assert tuple(segment.activity for segment in found.activities) == STEPS
    ends_s = [[segment.end_s for segment in run.activities] for run in (found, RUN)]
    np.testing.assert_allclose(*ends_s, atol=1.0)  # It has the benefit of hindsight.
    table.write_text("my corrections")
    assert main(["segment", model, file, "--fps", "4", "--out", str(table)]) == 2
    assert table.read_text() == "my corrections"


def test_a_task_can_be_told_and_an_unknown_one_is_named(tmp_path, capsys):
    write_recording(simulate(1, recipe="coffee", tracks_hz=0), bag := tmp_path / "bag")
    assert main(["segment", "shipped", str(bag), "--task", "coffee", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["task_probabilities"]["coffee"] > 0.9
    assert main(["segment", "shipped", str(bag), "--task", "soup"]) == 2
    assert "cereals, coffee" in capsys.readouterr().err
