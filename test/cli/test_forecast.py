import json
import subprocess
import sys

import pytest

from anticipation_ros.cli.main import COMMANDS, main


@pytest.fixture
def frames(tmp_path):
    path = tmp_path / "frames.txt"
    path.write_text("SIL\n" * 20 + "take_cup\n" * 45)
    return path


def forecast(capsys, *arguments):
    assert main(["forecast", "shipped", *map(str, arguments), "--horizon", "60", "--json"]) == 0
    return [
        json.loads(line, parse_constant=pytest.fail)
        for line in capsys.readouterr().out.splitlines()
    ]


def test_frames_and_a_table_give_the_same_line_of_json(capsys, frames, tmp_path):
    table = tmp_path / "table.csv"
    table.write_text("recording,start,end,activity\nr,0,2,sil\nr,2,6.5,Take_Cup\n")
    first, second = forecast(capsys, frames, table, "--fps", 10)
    assert first == second
    assert (first["current_activity"], len(first["timelines"])) == ("take_cup", 25)
    assert [len(first["started_by"]), len(first["started_by"][0])] == [61, len(first["activities"])]
    assert first["short_range"]["age_s"] is None


def test_labels_that_may_be_wrong_give_a_less_sure_forecast(capsys, frames):
    (sure,), (unsure,) = (
        forecast(capsys, frames, "--fps", 10, *flag) for flag in ([], ["--recognised"])
    )
    assert unsure["current_probability"] < sure["current_probability"] == 1


def test_the_text_names_what_comes_next(capsys, frames):
    assert main(["forecast", "shipped", str(frames), "--fps", "10"]) == 0
    assert "pour_coffee" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("model", "text", "cause"),
    [
        ("shipped", "take_cupp\n", "misspelling of 'take_cup'"),
        ("shipped", None, "labels.txt"),
        ("nowhere", "SIL\n", "nowhere is no model"),
    ],
)
def test_a_mistake_is_one_sentence_and_exit_code_2(capsys, tmp_path, model, text, cause):
    path = tmp_path / "labels.txt"
    if text:
        path.write_text(text)
    assert main(["forecast", model, str(path), "--fps", "10"]) == 2
    (sentence,) = capsys.readouterr().err.splitlines()
    assert cause in sentence


def test_no_commands_help_imports_torch():
    program = f"""
import contextlib, sys
from anticipation_ros.cli.main import main
for words in [[], *([name] for name in {list(COMMANDS)})]:
    with contextlib.suppress(SystemExit):
        main([*words, "--help"])
    assert not {{"torch", "rclpy"}} & sys.modules.keys(), words
"""
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, timeout=60
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("usage:") == len(COMMANDS) + 1


def test_a_bag_in_place_of_labels_is_named(capsys, tmp_path):
    assert main(["forecast", "shipped", str(tmp_path)]) == 2
    assert f"{tmp_path} is a folder, where a file of labels" in capsys.readouterr().err
