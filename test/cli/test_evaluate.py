import csv
import json
import re
import shutil
from dataclasses import replace
from html.parser import HTMLParser
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from forecasts import milk_or_sugar
from kitchen import FEATURE_SIZE, nobody

from anticipation_ros import api
from anticipation_ros.cli.main import main
from anticipation_ros.core.clock import to_ns
from anticipation_ros.core.observations import Event, EventKind
from anticipation_ros.core.recording import Recording
from anticipation_ros.core.status import Health, Reason, Status
from anticipation_ros.core.timeline import Segment
from anticipation_ros.core.topics import HUMAN
from anticipation_ros.evaluation.scores import score_forecasts
from anticipation_ros.io.bags import write_bag, write_recording
from anticipation_ros.io.datasets import load_dataset
from anticipation_ros.io.model_folder import ModelFolder, save_model
from anticipation_ros.simulation.kitchen import ORIGIN_NS, inputs, simulate

TABLE = """recording,start,end,activity
one,0,2,SIL
one,2,12,pour_cereals
one,12,20,pour_milk
two,0,2,SIL
two,2,9,add_teabag
two,9,16,pour_water
"""


def short_run(seed=0, seconds=12, **options):
    """The opening of a simulated run."""
    run = simulate(seed, tracks_hz=10, camera_hz=5, **options)

    def cut(segments):
        kept = (s for s in segments if s.start_s < seconds)
        return tuple(s._replace(duration_s=min(s.end_s, seconds) - s.start_s) for s in kept)

    affordances = {name: cut(labels) for name, labels in run.affordances.items()}
    labels = {"activities": cut(run.activities), "sub_activities": cut(run.sub_activities)}
    return replace(run, finished=False, affordances=affordances, **labels)


def bag_of(path, run, *more, late_s=0.0, sensors=True):
    values = [v for v in inputs(run) if v.stamp_ns < ORIGIN_NS + to_ns(run.duration_s) and sensors]
    with write_bag(path) as bag:
        bag.write(run)
        for value in sorted([*values, *more], key=lambda value: value.stamp_ns):
            bag.write(value, value.stamp_ns + to_ns(late_s))
    return path


def model_of(path, *parts):
    shipped = ModelFolder.open()
    entries = {part: shipped.entry(part) for part in parts}
    return save_model(path, entries, shipped.chain).path


@pytest.fixture(scope="module")
def bags(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bags")
    for seed in (0, 1):
        bag_of(folder / f"run{seed}", short_run(seed))
    return folder


@pytest.fixture
def table(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/labels.csv").write_text(TABLE)
    return tmp_path / "data"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "report"


@pytest.fixture
def evaluate(capsys, out):
    """Run the command; return its JSON, or what it wrote to standard error if it fails."""

    def run(data, *options, model="shipped", code=0):
        words = ["evaluate", model, data, "--out", out, "--json", "--jobs", 1, *options]
        assert main(list(map(str, words))) == code, capsys.readouterr().err
        printed = capsys.readouterr()
        return printed.err if code else json.loads(printed.out)

    return run


def rows_of(out):
    with (out / "forecasts.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_bags_give_the_numbers_of_the_plain_pipeline(evaluate, bags, out):
    run = short_run()
    outputs = api.load().pipeline().play((v.stamp_ns, v) for v in bag_values(run))
    plain = score_forecasts((run, [o for _, o in outputs if isinstance(o, api.Forecast)]))
    result = evaluate(bags / "run0")
    metrics = result["metrics"]
    assert (metrics["brier"], metrics["accuracy"]) == pytest.approx(plain.ahead[1::-1], abs=1e-5)
    assert metrics["accuracy_now"] > 0.7 and metrics["sub_activity_accuracy"] > 0.5
    assert metrics["handled_brier"] < metrics["frequencies_handled_brier"]
    assert (result["warnings"], result["recordings"][0]["input"]) == ([], "images")
    assert result == json.loads((out / "metrics.json").read_text())
    right = [row["truth_now"] == row["predicted_now"] for row in rows_of(out)]
    assert len(right) == 12 and sum(right) / 12 == pytest.approx(metrics["accuracy_now"], abs=1e-5)


def bag_values(run):
    return (v for v in inputs(run) if v.stamp_ns < ORIGIN_NS + to_ns(run.duration_s))


def test_any_number_of_workers_writes_the_same_files(evaluate, bags, out):
    written = []
    for jobs in (1, 2):
        evaluate(bags, "--jobs", jobs)
        written.append({f.name: f.read_bytes() for f in out.glob("[!.]*")})
    assert written[0] == written[1]
    assert sorted(written[0]) == ["forecasts.csv", "metrics.json", "report.html"]


def test_labels_alone_drive_the_forecaster_and_the_report_says_so(evaluate, table, out):
    result = evaluate(table)
    assert result["metrics"]["accuracy_now"] == result["metrics"]["ok_share"] == 1
    assert result["metrics"]["sure_and_wrong_share"] == 0
    assert "the true labels were given to the model" in (out / "report.html").read_text()
    assert evaluate(table, "--seed", 1)["metrics"]["brier"] != result["metrics"]["brier"]


def test_the_gain_is_over_the_best_baseline_and_a_missing_chain_is_said(evaluate, table, tmp_path):
    result = evaluate(table)
    metrics = result["metrics"]
    best = min(metrics[f"{name}_brier"] for name in ("chain", "hold", "frequencies"))
    assert metrics["brier_gain"] == pytest.approx(best - metrics["brier"], abs=1e-5)
    assert metrics["chain_brier_5s"] < metrics["hold_brier_5s"] and "Markov" in result["verdict"]
    old = evaluate(table, model=Path(__file__).parents[1] / "stored_models/format_1")
    assert "chain_brier" not in old["metrics"] and "brier_gain" in old["metrics"]
    assert "no Markov chain" in old["notes"][-1] and "Markov" not in old["verdict"]


def test_the_report_opens_with_the_threshold(evaluate, table, out):
    result = evaluate(table, "--activity", "pour_milk", "--lead", 5, "--needless-cost", 3)
    metrics = result["metrics"]
    costs = [metrics[f"trigger_{percent}_cost_s"] for percent in range(10, 100, 10)]
    assert costs[round(10 * metrics["recommended_threshold"]) - 1] == min(costs)
    opening = (out / "report.html").read_text().split("</h1>")[1]
    assert Page(opening).text.strip().startswith(result["recommendation"])


def test_the_task_is_scored_untold_even_when_it_is_told(evaluate, bags, table, out):
    untold, told = (evaluate(bags / "run0", *words)["metrics"] for words in ([], ["--tell-task"]))
    names = [name for name in untold if name.startswith("task_")]
    assert "task_accuracy_at_end" in names and all(told[n] == untold[n] for n in names)
    assert told["brier"] < untold["brier"]
    assert "the task is right" in (out / "report.html").read_text()
    assert "no task to tell for one" in evaluate(table, "--tell-task", code=2)


def test_a_split_scores_its_test_recordings_only(evaluate, table):
    (table / "splits").mkdir()
    (table / "splits/train.split1.bundle").write_text("one\n")
    (table / "splits/test.split1.bundle").write_text("two\n")
    assert [r["name"] for r in evaluate(table, "--split", 1)["recordings"]] == ["two"]


def test_a_label_that_the_model_lacks_is_named(evaluate, table):
    (table / "labels.csv").write_text(TABLE.replace("pour_water", "boil_kettle"))
    result = evaluate(table)
    assert "does not know 'boil_kettle'" in result["warnings"][-1]
    assert result["metrics"]["accuracy_now"] == pytest.approx(29 / 36, abs=1e-5)


def test_a_bags_events_are_input_and_its_labels_are_not(evaluate, tmp_path):
    wrong = Event(ORIGIN_NS, EventKind.STARTED, "fry_egg")
    result = evaluate(bag_of(tmp_path / "bag", short_run(), wrong, sensors=False))
    assert result["recordings"][0]["input"] == "events"
    assert {c["recognised"] for c in result["confusions"]} == {"fry_egg"}
    assert result["metrics"]["sure_and_wrong_share"] == 1
    assert result["metrics"]["ok_share"] == 1  # The clock runs on after the last message.


def test_labels_without_their_bag_are_not_mixed_in_with_recognised_ones(evaluate, bags, table):
    shutil.copytree(bags / "run0", table / "one")
    (table / "labels.csv").write_text(TABLE.replace("one,12,20,pour_milk\n", ""))
    result = evaluate(table)
    assert [r["name"] for r in result["recordings"]] == ["one"]
    assert "left out: two" in result["notes"][-1]


def test_a_bag_without_the_segmenters_input_is_refused(evaluate, tmp_path):
    bag = bag_of(tmp_path / "bag", replace(short_run(feature_size=4), images=None, scenes=None))
    assert "has features, but the model's segmenter reads images" in evaluate(bag, code=2)


def test_vectors_of_another_size_are_refused(evaluate, feature_model, tmp_path):
    bag = bag_of(tmp_path / "bag", replace(short_run(feature_size=4), images=None, scenes=None))
    error = evaluate(bag, model=feature_model, code=2)
    assert "bag does not fit the model" in error and "frame_features" in error


def test_one_of_two_cameras_is_chosen_by_remapping(evaluate, tmp_path):
    run = replace(short_run(), scenes=None)
    with write_bag(tmp_path / "bag") as bag:
        bag.write(run)
        for image in bag_values(run):
            bag.write(image, topic="left")
            bag.write(replace(image, data=0 * image.data), topic="covered")
    assert "--remap" in evaluate(tmp_path / "bag", code=2)
    seeing, blind = (
        evaluate(tmp_path / "bag", "--remap", f"/{name}:=camera/image_raw")
        for name in ("left", "covered")
    )
    assert seeing["metrics"]["ok_share"] > 0.9 > 0.1 > blind["metrics"]["ok_share"]
    assert blind["not_ok"][0]["reason"] == "UNFAMILIAR_INPUT"


def test_a_recorder_on_another_clock_changes_no_score(evaluate, bags, tmp_path):
    skewed = evaluate(bag_of(tmp_path / "bag", short_run(), late_s=5000))
    assert "off the recorder's clock" in skewed["notes"][0]
    assert skewed["metrics"] == evaluate(bags / "run0")["metrics"]


@pytest.mark.parametrize(
    ("part", "present", "absent"),
    [("segmenter", "accuracy_now", "brier"), ("interaction", "sub_activity_f1", "accuracy_now")],
)
def test_a_model_of_one_part_is_scored_on_that_part(
    evaluate, bags, tmp_path, part, present, absent
):
    metrics = evaluate(bags / "run0", model=model_of(tmp_path / "model", part))["metrics"]
    assert metrics[present] > 0.4 and absent not in metrics


def test_tracks_that_give_no_outlook_score_nothing_and_the_cause_is_named(evaluate, tmp_path):
    run = replace(short_run(), images=None, activities=())
    with write_bag(tmp_path / "bag") as bag:
        bag.write(run)
        for track in bag_values(run):
            bag.write(nobody(track))
    result = evaluate(tmp_path / "bag")
    assert result["metrics"]["sub_activity_f1"] == result["metrics"]["short_range_ok_share"] == 0
    assert "not OK for 100% of the time" in result["notes"][0] and "nobody" in result["notes"][0]


def test_scoring_a_renamed_training_recording_warns(evaluate, table, tmp_path, capsys):
    assert main(["train", str(table), "--out", str(tmp_path / "model")]) == 0
    capsys.readouterr()
    (table / "labels.csv").write_text(TABLE.replace("one", "renamed").replace("9,16", "9,17"))
    warning = evaluate(table, model=tmp_path / "model")["warnings"][0]
    assert "trained on 1 of the 2 scored recordings (renamed)" in warning


def test_a_data_set_of_features_and_its_converted_bag_score_alike(evaluate, feature_model, table):
    run = short_run(feature_size=FEATURE_SIZE)
    rows = [f"one,{s.start_s:.1f},{s.end_s:.1f},{s.activity}" for s in run.activities]
    (table / "labels.csv").write_text("\n".join([TABLE.split()[0], *rows]))
    np.save(table / "one.npy", [frame.vector for frame in islice(run.features(), 60)])
    direct = evaluate(table, "--fps", 5, model=feature_model)
    write_recording(load_dataset(table, fps=5).recordings[0], table.parent / "bag")
    assert evaluate(table.parent / "bag", model=feature_model)["metrics"] == direct["metrics"]
    assert (
        direct["recordings"][0]["input"] == "features" and direct["metrics"]["accuracy_now"] > 0.5
    )


def test_a_bag_cut_short_is_scored_as_far_as_it_goes_and_says_so(evaluate, bags, tmp_path):
    file = next(shutil.copytree(bags / "run0", tmp_path / "bag").glob("*.mcap"))
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    result = evaluate(tmp_path / "bag")
    assert "cut short" in result["notes"][-1]
    assert result["metrics"]["stale_s"] > 1 and result["metrics"]["ok_share"] > 0.3


def test_a_tracker_on_another_clock_does_not_upset_the_long_range(evaluate, bags, tmp_path):
    run = short_run()
    with write_bag(tmp_path / "bag") as bag:
        bag.write(run)
        for value in bag_values(run):
            ahead_ns = 0 if isinstance(value, api.Image) else to_ns(900)
            bag.write(replace(value, stamp_ns=value.stamp_ns + ahead_ns), value.stamp_ns)
    metrics, usual = evaluate(tmp_path / "bag")["metrics"], evaluate(bags / "run0")["metrics"]
    assert metrics["ok_share"] == 1
    assert metrics["brier"] == pytest.approx(usual["brier"], abs=0.05)


def recorded_bag(path, first="pour_coffee", late_s=0.0, name_of_person=""):
    """Milk follows at 10 s, as foreseen. The node is STALE from 12 s and dead after 13 s."""
    labels = (Segment(first, 0, 10), Segment("pour_milk", 10, 10))
    run = Recording("", name_of_person, ORIGIN_NS, activities=labels)
    forecasts = [
        milk_or_sugar(in_s=max(1, 10 - t), first=first, stamp_ns=ORIGIN_NS + to_ns(t))
        for t in range(14)
    ]
    stale = Health(Status.STALE, Reason.INPUT_STOPPED, f"{first} stopped")
    return bag_of(
        path,
        run,
        *forecasts[:12],
        *(replace(f, health=stale) for f in forecasts[12:]),
        late_s=late_s,
    )


def test_recorded_forecasts_count_from_when_they_arrived(evaluate, tmp_path):
    bag = recorded_bag(tmp_path / "bag", late_s=0.75)
    result = evaluate(bag, "--recorded", "--activity", "pour_milk", "--lead", 5)
    metrics = result["metrics"]
    assert (metrics["stale_s"], metrics["silent_s"], metrics["not_ok_s"]) == (3, 5, 8)
    assert metrics["age_median_s"] == 1.5
    assert metrics["accuracy_now"] == 9 / 20
    assert (metrics["trigger_70_on_time"], metrics["trigger_80_missed"]) == (1, 1)
    assert "not by" in result["warnings"][0]  # Another model made them.


def test_unreadable_tracks_are_counted_and_the_rest_is_scored(evaluate, tmp_path):
    run = short_run()
    with write_bag(tmp_path / "bag") as bag:
        bag.write(run)
        for value in bag_values(run):
            bag.write(value)
        bag.write_raw(HUMAN.name, HUMAN.type, ORIGIN_NS + to_ns(5), b"\0\1\0\0")
    result = evaluate(tmp_path / "bag")
    assert any("1 of 121 messages on human_features were dropped" in n for n in result["notes"])
    assert result["metrics"]["sub_activity_accuracy"] > 0.5


def test_a_recorded_forecast_without_probabilities_is_dropped_and_named(evaluate, tmp_path):
    good = milk_or_sugar(stamp_ns=ORIGIN_NS)
    faulty = replace(good, time_step_s=0), replace(good, probabilities=good.started_by * np.nan)
    bag = bag_of(tmp_path / "bag", short_run(), good, *faulty, sensors=False)
    result = evaluate(bag, "--recorded")
    assert result["metrics"]["forecasts"] == 1 and "2 messages" in result["notes"][0]


def test_recorded_needs_a_bag_with_forecasts(evaluate, bags):
    assert "no bag with future_activities for run0" in evaluate(bags, "--recorded", code=2)


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize(
    "name", ['=1+1,"x"', '"><script>alert(1)</script></style>', r"-$\frac{$ 倒牛奶 {{7*7}}"]
)
def test_names_stay_text_in_the_page_the_json_and_the_table(evaluate, tmp_path, out, name):
    bag = recorded_bag(tmp_path / "@bag", first=name, name_of_person=name)
    result = evaluate(bag, "--recorded", f"--activity={name}", "--lead", 5)
    assert result["confusions"][0]["truth"] == result["recordings"][0]["person"] == name
    page = Page((out / "report.html").read_text(encoding="utf-8"))
    assert "script" not in page.tags and name in page.text and ("title", name) in page.attributes
    links = [value for key, value in page.attributes if key in ("src", "href")]
    assert links and all(link.startswith("data:") for link in links)
    row = rows_of(out)[0]
    assert (row["recording"], row["truth_now"].removeprefix("'")) == ("'@bag", name)
    assert not any(re.match(r"[=+@]|-\D", cell) for row in rows_of(out) for cell in row.values())


def test_bounds_set_the_exit_code_and_the_report_is_still_written(evaluate, table, out):
    error = evaluate(table, "--min", "accuracy_now=1", "--max", "brier_5s=0", code=1)
    assert "Failed: brier_5s is" in error and "Failed: accuracy_now" not in error
    assert (out / "report.html").is_file()
    assert "could not be measured" in evaluate(table, "--min", "sub_activity_f1=0", code=1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--min", "acuracy=0.5"], "did you mean 'accuracy'"),
        (["--min", "trigger_50_late=1"], "without --activity"),
        (["--needless-cost", 5], "both --activity and --lead"),
        (["--lead", 5], "both --activity and --lead"),
        (["--activity", "pour_mlk", "--lead", 5], "did you mean 'pour_milk'"),
        (["--activity", "pour_milk", "--lead", 500], "beyond the forecasts' horizon_s of 120"),
    ],
)
def test_a_mistake_is_one_sentence_and_writes_nothing(evaluate, table, out, options, cause):
    error = evaluate(table, *options, code=2)
    assert cause in error and error.count("\n") == 1 and not out.exists()


def test_only_its_own_untouched_files_are_ever_replaced(evaluate, table, out):
    out.mkdir()
    (out / "notes.txt").write_text("mine")
    (out / "metrics.json").write_text("{}")
    assert "metrics.json was not written by evaluate" in evaluate(table, code=2)
    (out / "metrics.json").unlink()
    evaluate(table)
    evaluate(table, "--seed", 1)
    (out / "forecasts.csv").write_text("edited")
    assert "forecasts.csv" in evaluate(table, code=2)
    assert [(out / n).read_text() for n in ("notes.txt", "forecasts.csv")] == ["mine", "edited"]
