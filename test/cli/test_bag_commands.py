"""check, export and convert."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from bags import START_NS, bag_of, features, grey, video_of
from hypothesis import given
from hypothesis import strategies as st
from kitchen import FEATURE_SIZE, stretch

from anticipation_ros.cli.main import main
from anticipation_ros.core.clock import to_ns
from anticipation_ros.core.observations import Event, EventKind, Features
from anticipation_ros.io.bags import write_bag
from anticipation_ros.io.datasets import load_dataset
from anticipation_ros.io.video import read_video, video_info
from anticipation_ros.io.video_export import shown_until
from anticipation_ros.models.segmenter.images import decode_image


@pytest.fixture
def run(capsys):
    def run(*words, code=0):
        assert main([str(word) for word in words]) == code
        output = capsys.readouterr()
        return json.loads(output.out) if "--json" in words else output.out + output.err

    return run


def test_check_gives_rates_gaps_skew_and_the_remapping(tmp_path, run):
    with write_bag(tmp_path / "bag") as bag:
        for value in features(100):
            if not 40 <= value.vector[0] < 60:
                bag.write(value, value.stamp_ns + to_ns(0.02), "/net/out")
        for second in range(10):
            bag.write(grey(second - 3, 0), START_NS + to_ns(second))
    report = run("check", tmp_path / "bag", "--json")
    camera, net = report["topics"]
    assert (report["messages"], report["remap"]) == (90, {"/net/out": "/frame_features"})
    figures = [net[name] for name in ("rate_hz", "gaps", "longest_interval_s", "skew_s")]
    assert figures == pytest.approx([10, 1, 2.1, 0.02])
    assert (camera["gaps"], camera["skew_s"]) == (0, 3)
    text = run("check", tmp_path / "bag")
    assert "/camera/image_raw lag those of /net/out by 3.0 s" in text
    assert "--remap /net/out:=/frame_features" in text


def test_check_counts_faulty_stamps_and_images(tmp_path, run):
    with write_bag(tmp_path / "bag") as bag:
        for number, time_s in enumerate([1, 1, 3, 2, -1000]):
            bag.write(replace(grey(time_s, 0), encoding="plaid"), START_NS + number)
    (topic,) = run("check", tmp_path / "bag", "--json")["topics"]
    counts = [topic[n] for n in ("repeated_stamps", "backward_stamps", "zero_stamps", "faulty")]
    assert counts == [1, 1, 1, 5]


@pytest.mark.parametrize(
    ("values", "part", "fits", "reason"),
    [
        (features(9, size=FEATURE_SIZE), "segmenter", True, "it reads /frame_features"),
        (features(9, size=FEATURE_SIZE), "forecaster", True, "the segmenter drives it"),
        (features(9, 0.5, FEATURE_SIZE), "segmenter", True, "0.5 Hz is slower"),
        (features(9, size=3), "segmenter", False, f"trained on {FEATURE_SIZE}"),
        ([grey(0, 0)], "segmenter", False, "it needs frame_features"),
        ([Event(START_NS, EventKind.STARTED, "take_cup")], "forecaster", True, "/activity_events"),
        ([Event(START_NS, EventKind.STARTED, "take_cpu")], "forecaster", False, "did you mean"),
    ],
)
def test_check_says_which_parts_a_bag_fits(
    tmp_path, run, feature_model, values, part, fits, reason
):
    # No bag here has the tracks that the interaction part needs.
    bag = bag_of(tmp_path / "bag", values)
    found = run("check", bag, "--model", feature_model, "--json", code=1)["parts"][part]
    assert found["fits"] is fits
    assert reason in found["reason"]


@pytest.mark.parametrize(("gain", "fits"), [(1, True), (0, False), (255, False)])
def test_check_plays_a_bag_to_the_model_to_find_a_faulty_sensor(
    tmp_path, run, feature_model, gain, fits
):
    values = [replace(v, vector=gain * v.vector) for v in stretch(0, 8, Features)]
    bag = bag_of(tmp_path / "bag", values)
    report = run("check", bag, "--model", feature_model, "--json", code=1)
    assert report["parts"]["segmenter"]["fits"] is fits
    assert any("the segmenter is not OK" in text for text in report["warnings"]) != fits


def test_the_bag_commands_import_no_torch(tmp_path):
    bag = bag_of(tmp_path / "bag", [grey(0, 0), grey(1, 0)])
    script = (
        "import sys; from anticipation_ros.cli.main import main; "
        "import anticipation_ros.cli.convert, anticipation_ros.cli.train; "
        "sys.exit(main(['check', sys.argv[1]]) or main(['export', sys.argv[1]]) "
        "or 'torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, bag], check=True, timeout=120)


def test_a_time_in_the_exported_video_is_that_time_in_the_bag(tmp_path, run):
    times_s = [0, 0.11, 0.19, 0.3, 0.41, 1.0, 1.1]
    with write_bag(tmp_path / "bag") as bag:
        for number, time_s in enumerate(times_s):
            # Received in a burst, and of a size that H.264 does not take as it is.
            bag.write(grey(time_s, 30 * number, shape=(23, 31)), START_NS + to_ns(5) + number)
    report = run("export", tmp_path / "bag", "--fps", 10, "--json")
    assert (report["origin_ns"], video_info(tmp_path / "bag.mp4")) == (START_NS, (10, 1.2))
    shown = [round(frame.data.mean() / 30) for frame in read_video(tmp_path / "bag.mp4")]
    assert shown == [0, 1, 2, 3, 4, 4, 4, 4, 4, 4, 5, 6]


@given(st.lists(st.integers(1, 900), max_size=40), st.sampled_from([1, 7.5, 30]))
def test_each_frame_shows_the_newest_image_of_its_time(steps_ms, fps):
    times_s = np.cumsum([0, *steps_ms]) / 1000
    shown, early_s = [], min(0.1, 1 / fps) / 2
    for image, until in shown_until([grey(t, 0, (1, 1)) for t in times_s], fps, 0.1):
        shown += [(image.stamp_ns - START_NS) / 1e9] * (until - len(shown))
    for frame, time_s in enumerate(shown):
        assert time_s <= frame / fps + early_s + 1e-6
        assert not ((time_s + 1e-6 < times_s) & (times_s < frame / fps + early_s - 1e-6)).any()


def test_export_replaces_nothing_unasked_and_leaves_nothing_when_it_fails(tmp_path, run):
    bag = bag_of(tmp_path / "bag", [grey(0, 0)])
    (tmp_path / "bag.mp4").write_text("mine")
    assert "--force" in run("export", bag, code=2)
    broken = bag_of(tmp_path / "broken", [replace(grey(0, 0), encoding="plaid")])
    assert "no image can be decoded" in run(
        "export", broken, "--out", tmp_path / "bag.mp4", "--force", code=2
    )
    assert (tmp_path / "bag.mp4").read_text() == "mine"
    assert "no camera" in run("export", bag_of(tmp_path / "blind", features(2)), code=2)


def test_a_converted_recording_is_the_same_data(tmp_path, run):
    (tmp_path / "labels.csv").write_text("recording,start,end,activity,person\na,0.5,2,stir,p1\n")
    np.save(tmp_path / "a.npy", np.arange(60.0).reshape(3, 20))
    video_of(tmp_path / "a.mp4", range(0, 200, 10))
    out = tmp_path / "out" / "a"
    assert run("convert", tmp_path, "a", "--out", out, "--fps", 10, "--json")["messages"] == 41
    (back,) = load_dataset(out).recordings
    assert (back.person, back.activities) == ("p1", (("idle", 0, 0.5), ("stir", 0.5, 1.5)))
    fifth = list(back.features())[5]
    assert (fifth.stamp_ns - back.origin_ns, list(fifth.vector)) == (to_ns(0.5), [5, 25, 45])
    assert decode_image(list(back.images())[5]).mean() == pytest.approx(50, abs=4)
    assert "one of the bags" in run("convert", out, "a", "--out", out, "--force", code=2)
    assert "no recording 'b'" in run("convert", out, "b", "--out", tmp_path / "b", code=2)


def test_a_folder_of_bags_stands_for_each_of_them(tmp_path, run):
    for name in ("monday", "tuesday"):
        bag_of(tmp_path / "bags" / name, [grey(0, 0), grey(1, 0)])
    (tmp_path / "bags" / "labels.csv").write_text("recording,start,end,activity\n")
    assert run("check", tmp_path / "bags").count("2 messages") == 2
    run("export", tmp_path / "bags", "--out", tmp_path / "videos")
    assert sorted(file.stem for file in (tmp_path / "videos").iterdir()) == ["monday", "tuesday"]
    assert "videos is no bag" in run("check", tmp_path / "videos", code=2)


@pytest.mark.parametrize(
    ("names", "bags"),
    [
        (["monday.mcap", "tuesday.mcap"], 2),
        (["run_1.mcap", "run_2.mcap"], 2),
        (["monday.mcap", "tuesday/tuesday_0.mcap"], 2),
        (["renamed_0.mcap", "renamed_1.mcap"], 1),
        (["bags_1.mcap", "bags_2.mcap"], 1),
    ],
)
def test_bags_of_one_file_are_told_from_the_files_of_one_bag(tmp_path, run, names, bags):
    bag_of(tmp_path / "source", [grey(0, 0), grey(1, 0)])
    (source,) = (tmp_path / "source").glob("*.mcap")
    for file in (tmp_path / "bags" / name for name in names):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(source.read_bytes())
    assert run("check", tmp_path / "bags").count(f"{4 // bags} messages") == bags
