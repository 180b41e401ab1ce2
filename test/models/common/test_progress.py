import time

from anticipation_ros.cli.main import main
from anticipation_ros.models.common import progress as module
from anticipation_ros.models.common.progress import progress


def test_piped_work_says_how_far_it_is_even_in_short_loops(capsys, monkeypatch):
    monkeypatch.setattr(module, "LINE_EVERY_S", 0.05)
    monkeypatch.setattr(module, "_said_s", None)
    for _ in range(10):
        assert [time.sleep(0.01) or n for n in progress(range(2), "a fold")] == [0, 1]
    out, err = capsys.readouterr()
    assert not out and err and set(err.splitlines()) <= {"a fold: 1 of 2", "a fold: 2 of 2"}


def test_quick_work_says_nothing(capsys, monkeypatch):
    monkeypatch.setattr(module, "_said_s", None)
    assert list(progress(iter("abc"), "letters")) == list("abc")
    assert capsys.readouterr().err == ""


def test_a_quick_command_after_long_work_says_nothing(capsys, monkeypatch, tmp_path):
    monkeypatch.setattr(module, "_said_s", time.monotonic() - 60)
    words = ["--recordings", "1", "--streams", "features"]
    assert main(["simulate", "--out", str(tmp_path), *words]) == 0
    assert capsys.readouterr().err == ""
