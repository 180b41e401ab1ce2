import pytest

from anticipation_ros.cli.main import main
from anticipation_ros.io.datasets import load_dataset
from anticipation_ros.simulation.kitchen import ORIGIN_NS, simulate


def test_the_bags_and_their_table_load_as_the_simulated_runs(tmp_path):
    options = ["--recordings", "2", "--seed", "3", "--streams", "features"]
    assert main(["simulate", "--out", str(tmp_path), *options]) == 0
    loaded = {recording.name: recording for recording in load_dataset(tmp_path).recordings}
    assert len(loaded) == 2
    for run in (simulate(3), simulate(4)):
        read = loaded[run.name]
        assert (read.person, read.origin_ns) == (run.person, ORIGIN_NS)
        assert read.features and read.sub_activities and not (read.images or read.scenes)
        for ours, theirs in zip(read.activities, run.activities, strict=True):
            assert ours == pytest.approx(theirs)


def test_a_folder_that_holds_anything_is_left_alone(tmp_path, capsys):
    (tmp_path / "labels.csv").write_text("mine")
    assert main(["simulate", "--out", str(tmp_path)]) == 2
    assert "choose a new or empty folder" in capsys.readouterr().err
    assert (tmp_path / "labels.csv").read_text() == "mine"
