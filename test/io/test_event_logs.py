import pytest
from bags import START_NS, bag_of, features
from hypothesis import given, settings
from hypothesis import strategies as st

from anticipation_ros import api
from anticipation_ros.cli.main import main
from anticipation_ros.core.clock import to_ns
from anticipation_ros.core.errors import InputError
from anticipation_ros.core.observations import Event, EventKind
from anticipation_ros.io.bags import write_bag
from anticipation_ros.io.datasets import load_dataset

KINDS = {
    "+": EventKind.STARTED,
    "-": EventKind.DONE,
    "!": EventKind.RESET,
    "@": EventKind.TASK,
    "~": EventKind.RETRACT,
}


def events(script):
    """In `0 +cup 4 -cup`, a number sets the time, and each sign is one of KINDS."""
    time_s = 0.0
    for word in script.split():
        if word[0] in KINDS:
            yield Event(START_NS + to_ns(time_s), KINDS[word[0]], word[1:])
        else:
            time_s = float(word)


def told(recording):
    steps = " ".join(f"{s.activity}:{s.duration_s:g}" for s in recording.activities)
    return f"{recording.task}: " * bool(recording.task) + steps + " ..." * (not recording.finished)


@pytest.mark.parametrize(
    ("script", "runs"),
    [
        ("0 +cup 4 +tea 9 -tea 12 +stir 15 -stir", ["cup:4 tea:5 idle:3 stir:3"]),
        ("0 +cup 2 +cup 4 +idle 6 +tea 9 -tea", ["cup:4 idle:2 tea:3"]),
        ("0 +cup 2 -fetch 4 +tea 5 -cup 9 -tea", ["cup:4 tea:5"]),
        ("0 +cup 2 +milk 3 ~milk 4 +tea 6 -tea 7 ~tea 9 -tea", ["cup:4 tea:5"]),
        ("0 @soup 1 ~soup 2 @tea 5 +cup 9 -cup 10 ! 11 ~cup", ["tea: cup:4"]),
        ("0 +cup 4 +tea 9 ! 20 +cup 23 +tea 30 !", ["cup:4 tea:5", "cup:3 tea:7"]),
        ("0 @a 1 +cup 5 -cup 8 @b 9 +pot 12 -pot", ["a: cup:4", "b: pot:3"]),
        ("0 @a 1 +cup 5 -cup 4000 +cup 4003 -cup", ["a: cup:4", "cup:3"]),
        ("0 +tin 4 +bake 3000 -bake 3001 +eat 3009 -eat", ["tin:4 bake:2996 idle:1 eat:8"]),
        ("0 +cup 4 +tea 10 ! 20 +cup 24 +tea 300 ! 310 +cup 314 +tea", ["cup:4 tea:6"] * 3),
        ("0 +cup 4 +tea 12 +stir", ["cup:4 tea:8 stir:6"]),
        ("0 ! 3 -cup 8 -tea 5000 -cup 5006 -tea", ["cup:3 tea:5", "cup:3 tea:6"]),
        (
            "0 +a 4 +b 8 +c 12 ! 20 +a 24 +b 28 +c 32 ! 40 +a 44 +b",
            ["a:4 b:4 c:4", "a:4 b:4 c:4", "a:4 b:4 ..."],
        ),
    ],
    ids=[
        "pauses", "a repeat and a stated pause", "the robot's deed", "retracted steps",
        "a retracted task", "resets", "a new task", "a silence", "a long step",
        "a late reset or none", "a length never logged", "only DONE", "a log cut short",
    ],
)  # fmt: skip
def test_a_log_becomes_runs(tmp_path, script, runs):
    data = load_dataset(bag_of(tmp_path / "log", events(script)))
    assert [told(recording) for recording in data.recordings] == runs


@pytest.mark.parametrize(
    ("stamps_s", "run"),
    [
        ([0, 0, 0], "cup:4 tea:6"),
        ([1000, 1002, 0], "cup:2 tea:8"),
        ([9e6, 0, 1010], "cup:4 tea:6"),
        ([9e6, 9e6 + 8, 9e6 + 20], "cup:8 tea:12"),
    ],
    ids=["unset", "dated back", "one on another clock", "all on another clock"],
)
def test_events_are_timed_on_one_clock(tmp_path, stamps_s, run):
    with write_bag(tmp_path / "log") as bag:
        for event, stamp_s in zip(events("0 +cup 4 +tea 10 -tea"), stamps_s, strict=True):
            bag.write(event._replace(stamp_ns=to_ns(stamp_s)), event.stamp_ns)
    assert told(load_dataset(tmp_path / "log").recordings[0]) == run


def test_labels_come_first_and_logs_add_to_them(tmp_path):
    script = "0 +Take_Cup 4 +stir 5 +stri_it 6 ~stri_it 7 +take_cpu 9 -stir"
    bag_of(tmp_path / "labelled", events(script))
    bag_of(tmp_path / "filmed", [*events(script), *features(3)])
    bag_of(tmp_path / "log", events(f"{script} 10 ! 11 +stir 13 -stir"))
    (tmp_path / "labels.csv").write_text("recording,start,end,activity\nlabelled,0,7,take_cup\n")
    (tmp_path / "people.csv").write_text("recording,person,task\nlog,ann,tea\nlabelled,,\n")
    data = load_dataset(tmp_path)
    assert [(r.name, r.person, told(r)) for r in data.recordings] == [
        ("labelled", "", "take_cup:7"),
        ("log#1", "ann", "tea: take_cup:4 stir:5"),
        ("log#2", "ann", "tea: stir:2"),
    ]
    assert "'take_cpu' are left out" in data.notes[0]
    assert data.notes[-1] == "there are no labels for filmed"
    assert len(load_dataset(tmp_path / "labels.csv").recordings) == 1


def test_a_log_is_never_overwritten_by_its_own_run(tmp_path, capsys):
    log = str(bag_of(tmp_path / "log", events("0 +cup 4 -cup 5 ! 6 +cup 9 -cup")))
    assert main(["convert", log, "log#1", "--out", log, "--force"]) != 0
    assert "choose another path" in capsys.readouterr().err


@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(
            st.sampled_from([0, 1, 7, 900]),
            st.sampled_from(list(KINDS)),
            st.sampled_from(["a", "b", "idle"]),
        )
    )
)
def test_any_log_gives_gapless_runs_or_is_refused(tmp_path_factory, items):
    time_s, script = 0, "0 !"
    for wait_s, sign, name in items:
        script += f" {(time_s := time_s + wait_s)} {sign}{name}"
    try:
        data = load_dataset(bag_of(tmp_path_factory.mktemp("logs") / "log", events(script)))
    except InputError as error:
        assert "holds no labels" in str(error)
        return
    for steps in (recording.activities for recording in data.recordings):
        assert all(step.duration_s > 0 for step in steps)
        assert [s.start_s for s in steps] == pytest.approx([0, *(s.end_s for s in steps[:-1])])


def test_a_forecaster_learns_order_and_ending_from_a_log_of_starts_alone(tmp_path):
    script = " ".join(
        f"{3600 * n} +cup {3600 * n + 4 + n % 3} +tea {3600 * n + 14 + n % 4} +stir"
        for n in range(8)
    )
    log = bag_of(tmp_path / "log", events(script))
    assert main(["train", str(log), "--out", str(tmp_path / "model")]) == 0
    forecast = api.load(tmp_path / "model").forecast([("cup", 2.0)], 120)
    heaviest = forecast.timelines[0]
    assert [s.activity for s in heaviest.segments] == ["cup", "tea", "stir"]
    assert sum(t.weight for t in forecast.timelines if t.task_ends) > 0.8
