import json

import numpy as np
import pytest
from toy_task import RATE_HZ, STEPS, fitted, frames, recording

from anticipation_ros.cli.main import main
from anticipation_ros.core.timeline import labels_at
from anticipation_ros.io.bags.writer import write_recording
from anticipation_ros.io.model_folder import Entry, save_model
from anticipation_ros.simulation.kitchen import simulate

RUN = recording(100)


@pytest.fixture
def model(tmp_path):
    return str(
        save_model(tmp_path / "model", {"segmenter": Entry(fitted().part.store(), {})}, {}).path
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
